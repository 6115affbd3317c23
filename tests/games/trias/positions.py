"""Trias positions that are built by hand or reached at random."""

from random import Random

from botyard.games.trias import Cell, Trias, TriasView

TERRAINS = {"M": "mountain", "S": "steppe", "F": "forest", "P": "pole", "~": ""}
NAMES = ["Anne", "Bart", "Cleo", "Dara", "Emil"]


def cell(text):
    return Cell(*map(int, text.split(",")))


def build(board, options=None, players=3, **fields):
    """Seat 0 to act with 4 points. The board is written like "1,0:Faab 2,0:~c", and the pole is added."""
    view = TriasView(**{"seat": 0, "hand": "forest", "mover": 0, "phase": "act", "points": 4} | fields)
    places = {cell(where): what for where, what in (entry.split(":") for entry in f"0,0:P {board}".split())}
    for (q, r), what in sorted(places.items()):
        herds = [what[1:].count(letter) for letter in "abcde"[:players]]
        (view.swimmers if what[0] == "~" else view.tiles).add(
            q=q, r=r, terrain=TERRAINS[what[0]], herds=herds
        )
    for _ in range(players):
        view.seats.add(hand_deck=1)
    view.decks.add(cards_left=30 - players)
    view.decks.add(cards_left=9)
    state = Trias(players, options).sample(view, Random(0))
    state.events = []
    return state


def play(state, *actions):
    for action in actions:
        state.apply(state.to_move[0], action)
    return state


def starting(state, verb):
    return [action for action in state.legal(state.to_move[0]) if action.startswith(verb)]


def told(state):
    return [event.tell(NAMES) for event in state.events]


def random_match(seed, players=4, options=None):
    """Yields one state at each of its decisions and at its end. It prefers to keep its herds alive."""
    rng = Random(seed)
    state = Trias(players, options).start(str(seed))
    state.events = []
    while state.to_move:
        yield state
        legal = state.legal(state.to_move[0])
        kind = rng.choice(sorted({action.split()[0] for action in legal} - {"end"}))
        play(state, rng.choice(starting(state, kind) if rng.random() < 0.8 else legal))
    yield state
