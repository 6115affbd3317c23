"""A tiny game of sealed bids, as a botyard plug-in."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct

from botyard.games import Chance, Event, Game, IllegalAction, Option, State

ROUNDS = 5


@dataclass
class Won(Event):
    seat: int
    prize: int

    def tell(self, names: Sequence[str]) -> str:
        return f"{names[self.seat]} wins a prize of {self.prize}."


class PlunderState(State[Struct]):
    def __init__(self, game: Game[Struct], seed: str) -> None:
        super().__init__(game)
        self.chance = Chance(seed)
        self.hands = [list(range(1, ROUNDS + 2)) for _ in range(game.players)]
        self.points = [0] * game.players
        self.bids: dict[int, int] = {}  # Secret until all are in.
        self.prize = 0
        self.next_round()

    @property
    def scores(self) -> list[int]:
        return self.points.copy()

    def legal(self, seat: int) -> list[str]:
        return [f"bid {card}" for card in self.hands[seat]] if seat in self.to_move else []

    def apply(self, seat: int, action: str) -> None:
        if action not in self.legal(seat):
            raise IllegalAction(f"Seat {seat} cannot {action!r}.")
        self.bids[seat] = int(action.removeprefix("bid "))
        self.to_move = tuple(other for other in self.to_move if other != seat)
        if not self.to_move:
            self.settle()
            self.next_round()

    def mask(self, seat: int, action: str) -> str:
        return action  # Nobody hears of a bid until all are in, and then it is public.

    def view(self, seat: int | None) -> Struct:
        shown = Struct()
        shown.update({"seat": seat, "prize": self.prize, "hands": self.hands, "points": self.points})
        shown["bid"] = None if seat is None else self.bids.get(seat)
        return shown

    def settle(self) -> None:
        cards = list(self.bids.values())
        best = max((card for card in cards if cards.count(card) == 1), default=None)
        for seat, card in self.bids.items():
            self.hands[seat].remove(card)
            if card == best:
                self.points[seat] += self.prize
                if self.events is not None:
                    self.events.append(Won(seat, self.prize))
        if best is not None or not self.game.options["carry_over"]:
            self.prize = 0
        self.bids = {}

    def next_round(self) -> None:
        playing = len(self.hands[0]) > 1
        self.prize = self.prize + 1 + self.chance.index("prize", 10) if playing else 0
        self.to_move = tuple(range(self.game.players)) if playing else ()


class Plunder(Game[Struct]):
    name = "plunder"
    min_players = 2
    max_players = 4
    view_type = Struct
    known_options = (Option("carry_over", (False, True), "Whether a prize that nobody wins joins the next."),)
    rules = (
        "Everyone holds the cards 1 to 6. In each of five rounds a prize of 1 to 10 is drawn, and all bid "
        "a card in secret. The highest card that nobody else bid wins the prize."
    )
    action_forms = (("bid CARD", "Spend a card on this round's prize."),)
    max_decisions = ROUNDS

    def start(self, seed: str) -> PlunderState:
        return PlunderState(self, seed)

    def sample(self, view: Struct, rng: Random) -> PlunderState:
        shown = MessageToDict(view)  # A Struct's numbers may come back as floats.
        state = self.start(str(rng.random()))
        state.hands = [[int(card) for card in hand] for hand in shown["hands"]]
        state.points = [int(points) for points in shown["points"]]
        state.prize = int(shown["prize"])
        if shown["bid"] is not None:
            state.bids = {int(shown["seat"]): int(shown["bid"])}
        state.to_move = tuple(seat for seat in range(self.players) if state.prize and seat not in state.bids)
        return state
