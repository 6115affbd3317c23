// boardgame.io with its in-memory store. The bots send its socket.io messages themselves, to stay cheap.
const { SEATS, anyOf, deal, isOver, playCard, viewOf } = require("./cards");

async function serve(host, port) {
  const { INVALID_MOVE } = require("boardgame.io/core");
  const { Server } = require("boardgame.io/server");
  const game = {
    name: "cards",
    disableUndo: true,
    setup: (_, { length }) => deal(length),
    turn: { minMoves: 1, maxMoves: 1 },
    moves: { play: { client: false, move: ({ G }, card) => (playCard(G, card) ? undefined : INVALID_MOVE) } },
    playerView: ({ G, playerID }) => viewOf(G, Number(playerID)),
    endIf: ({ G }) => isOver(G) || undefined,
  };
  // `port` goes to listen() as it is, which is the only way to name a host.
  await Server({ games: [game], origins: [] }).run({ port: { host, port } });
}

// A table keeps its four sockets from match to match.
function table(host, port, onDecision) {
  const { io } = require("socket.io-client");
  const site = `http://${host}:${port}`;
  const options = { transports: ["websocket"], forceNew: true, reconnection: false, timeout: 120_000 };
  const sockets = Array.from({ length: SEATS }, () => io(`${site}/cards`, options));

  async function lobby(path, body) {
    const headers = { "content-type": "application/json" };
    const request = { method: "POST", headers, body: JSON.stringify(body) };
    return (await fetch(`${site}/games/cards/${path}`, request)).json();
  }

  async function sit(matchID, seat) {
    const [socket, playerID] = [sockets[seat], String(seat)];
    const { playerCredentials } = await lobby(`${matchID}/join`, { playerID, playerName: `bot ${seat}` });
    const act = (state) => {
      if (state.ctx.currentPlayer !== playerID) return;
      const args = [anyOf(state.G.seats[seat].hand)];
      const payload = { type: "play", args, playerID, credentials: playerCredentials };
      socket.emit("update", { type: "MAKE_MOVE", payload }, state._stateID, matchID, playerID);
      onDecision();
    };
    const over = new Promise((resolve) =>
      socket.off("update").on("update", (_, state) => (state.ctx.gameover ? resolve() : act(state))),
    );
    socket.emit("sync", matchID, playerID, playerCredentials, SEATS);
    const first = await new Promise((resolve) => socket.once("sync", (_, { state }) => resolve(state)));
    return { over, begin: () => act(first) };
  }

  return async (length) => {
    const { matchID } = await lobby("create", { numPlayers: SEATS, setupData: { length } });
    const seats = [];
    for (let seat = 0; seat < SEATS; seat++) seats.push(await sit(matchID, seat));
    return seats;
  };
}

module.exports = { serve, table };
