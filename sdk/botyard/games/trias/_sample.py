"""From a view back to a state."""

from random import Random

from botyard.games._chance import QuickChance
from botyard.games._contract import Game
from botyard.games.trias._board import Board, empty_board
from botyard.games.trias._cards import METEORITE, Cards, unplayed
from botyard.games.trias._cells import Cell, Phase
from botyard.games.trias._state import TriasState
from botyard.v1.trias_pb2 import TriasView


def sample(game: Game[TriasView], view: TriasView, rng: Random) -> TriasState:
    state = TriasState(game, board_of(view), _deal(view, rng), [seat.score for seat in view.seats])
    state.mover = view.mover
    state.phase = Phase(view.phase).value
    state.card = view.card
    state.points = view.points
    state.free_rescues = view.free_rescues
    state.last_turns = view.last_turns
    state.lifted = Cell.of(view.lifted)
    if view.HasField("last_drift"):
        last = view.last_drift
        state.last_drift = (
            last.seat,
            last.terrain,
            Cell(last.from_q, last.from_r),
            Cell(last.to_q, last.to_r),
        )
    state.settle()
    return state


def board_of(view: TriasView) -> Board:
    """A lifted tile is back in its cell, as a state has it until the drop."""
    tiles = {Cell.of(tile): tile.terrain for tile in view.tiles}
    if view.HasField("lifted"):
        tiles[Cell.of(view.lifted)] = view.lifted.terrain
    board = empty_board(tiles, len(view.seats))
    for place in [*view.tiles, *view.swimmers]:
        for seat, count in enumerate(place.herds):
            if count:
                board.add(seat, Cell.of(place), count)
        if place.spent:
            board.spent[Cell.of(place)] = place.spent
    return board


def _deal(view: TriasView, rng: Random) -> Cards:
    """Each unseen hand card is one of its own deck's unseen cards, and never the meteorite."""
    played = [
        n for deck in view.decks for n in (deck.mountains_played, deck.steppes_played, deck.forests_played)
    ]
    decks = unplayed(played)
    if view.hand:
        decks[view.seats[view.seat].hand_deck - 1].remove(view.hand)
    hands = []
    for number, seat in enumerate(view.seats):
        if view.hand and number == view.seat:
            card = view.hand
        elif seat.hand_deck:
            deck = decks[seat.hand_deck - 1]
            card = deck.pop(rng.randrange(len(deck)))
        else:
            card = ""
        hands.append((card, seat.hand_deck))
    if len(decks[1]) < view.decks[1].cards_left:
        decks[1].append(METEORITE)
    return Cards(QuickChance(rng.getrandbits(31)), decks, played, hands)
