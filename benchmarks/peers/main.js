// node main.js PEER serve PORT
// node main.js PEER drive PORT TABLES    Prints "ready", then answers each line of input with its count of decisions.
//
// A peer's `table` returns a function that seats a new match, and gives each seat's { begin, over }.
const readline = require("node:readline");

const HOST = "127.0.0.1";
const MOVES = 200;
const OPENING_AT_ONCE = 25;

async function drive(peer, port, count) {
  let decisions = 0;
  const open = async (number) => {
    const seatMatch = peer.table(HOST, port, () => decisions++);
    // First matches differ in length, so that matches end at a steady rate from the start.
    return { seatMatch, first: await seatMatch(Math.ceil((MOVES * number) / count)) };
  };
  const tables = [];
  while (tables.length < count) {
    const length = Math.min(OPENING_AT_ONCE, count - tables.length);
    tables.push(...(await Promise.all(Array.from({ length }, (_, index) => open(tables.length + index + 1)))));
  }
  tables.forEach(async ({ seatMatch, first }) => {
    for (let seats = first; ; seats = await seatMatch(MOVES)) {
      seats.forEach((seat) => seat.begin());
      await Promise.all(seats.map((seat) => seat.over));
    }
  });
  console.log("ready");
  for await (const _ of readline.createInterface({ input: process.stdin })) console.log(decisions);
  process.exit();
}

const [name, role, port, tables] = process.argv.slice(2);
const peer = require(`./${name}`);
if (role === "serve") peer.serve(HOST, Number(port));
else drive(peer, Number(port), Number(tables));
