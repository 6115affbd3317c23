// Colyseus at its cheapest: plain messages and no synchronised schema, and only the mover is told.
const { SEATS, anyOf, deal, isOver, playCard, toMove, viewOf } = require("./cards");

async function serve(host, port) {
  const { Room, Server } = require("@colyseus/core");
  const { WebSocketTransport } = require("@colyseus/ws-transport");

  class Cards extends Room {
    maxClients = SEATS;

    onCreate({ length }) {
      const state = deal(length);
      const ask = () => {
        const seat = toMove(state);
        const legal = state.seats[seat].hand.map((card) => `play card ${card}`);
        this.clients[seat].send("decision", { view: viewOf(state, seat), legal });
      };
      this.onMessage("begin", ask);
      this.onMessage("play", (client, card) => {
        if (client !== this.clients[toMove(state)] || !playCard(state, card)) throw new Error("Illegal move.");
        if (isOver(state)) this.broadcast("over");
        else ask();
      });
    }
  }

  // A comparison freezes the driver for seconds at a time, and its idle connections must outlast that.
  const http = require("node:http").createServer({ keepAliveTimeout: 0 });
  const transport = new WebSocketTransport({ server: http, pingInterval: 0 });
  const server = new Server({ transport, greet: false, gracefullyShutdown: false });
  server.define("cards", Cards);
  await server.listen(port, host);
}

// Colyseus ties a socket to a room, so each match has new ones.
function table(host, port, onDecision) {
  const client = new (require("colyseus.js").Client)(`ws://${host}:${port}`);

  function sit(room, seat) {
    room.onMessage("decision", ({ legal }) => {
      room.send("play", Number(anyOf(legal).split(" ")[2]));
      onDecision();
    });
    const over = new Promise((resolve) => room.onMessage("over", resolve)).then(() => room.leave());
    return { over, begin: () => seat === 0 && room.send("begin") };
  }

  return async (length) => {
    const rooms = [await client.create("cards", { length })];
    while (rooms.length < SEATS) rooms.push(await client.joinById(rooms[0].roomId));
    return rooms.map(sit);
  };
}

module.exports = { serve, table };
