// The game that both peers host: four seats take turns to swap a card. It has next to no rules.
const SEATS = 4;

const cards = (count, from) => [...Array(count).keys()].map((index) => (from + 5 * index) % 52);

function deal(length) {
  const seat = (number) => ({
    score: 0,
    hand: cards(10, 11 * number),
    played: cards(6, 3 * number),
    tokens: cards(4, number),
  });
  return { length, moves: 0, pot: 0, deck: cards(12, 17), seats: [...Array(SEATS).keys()].map(seat) };
}

const toMove = (state) => state.moves % SEATS;

const isOver = (state) => state.moves >= state.length;

function viewOf(state, viewer) {
  const seats = state.seats.map((seat, number) =>
    number === viewer ? seat : { ...seat, hand: seat.hand.length },
  );
  return { moves: state.moves, pot: state.pot, deck: state.deck.length, seats };
}

// Returns whether the card was the mover's to play.
function playCard(state, card) {
  const seat = state.seats[toMove(state)];
  const place = seat.hand.indexOf(card);
  if (place === -1) return false;
  seat.hand[place] = state.deck[state.moves % state.deck.length];
  seat.played[state.moves % seat.played.length] = card;
  seat.score += card % 3;
  state.pot++;
  state.moves++;
  return true;
}

const anyOf = (items) => items[Math.floor(Math.random() * items.length)];

module.exports = { SEATS, anyOf, deal, isOver, playCard, toMove, viewOf };
