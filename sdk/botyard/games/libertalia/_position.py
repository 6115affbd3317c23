"""The fields of a match, and the changes that cards make to them. `_state.py` adds the course of play."""

from __future__ import annotations

from typing import Final

from mypy_extensions import mypyc_attr

from botyard.games._chance import Chance
from botyard.games._contract import Game, State
from botyard.games.libertalia._cards import ALL_CARDS, NO_CARD, owner_of, rank_of
from botyard.games.libertalia._crew import Crew
from botyard.games.libertalia._events import Discarded, Earned
from botyard.games.libertalia._tokens import FULL_BAG
from botyard.v1.libertalia_pb2 import LibertaliaView

SUNRISE: Final = "sunrise"
DAY: Final = "day"
DUSK: Final = "dusk"
NIGHT: Final = "night"
OVER: Final = "over"


class Question:
    """Holds no state. Whether it is asked must follow from what is public, or asking would tell a secret."""

    verb = ""

    def choices(self, state: LibertaliaPosition, crew: Crew) -> tuple[str, ...]:
        return ()

    def answer(self, state: LibertaliaPosition, crew: Crew, action: str) -> None:
        raise NotImplementedError


@mypyc_attr(serializable=True)
class LibertaliaPosition(State[LibertaliaView]):
    """The view's fields explain those of the same name."""

    # A part of the last view: see `_view.py`. It is set here because pickles from release 1.0 lack it.
    packed_supply: object = None

    def __init__(self, game: Game[LibertaliaView], chance: Chance, crews: list[Crew]) -> None:
        super().__init__(game)
        self.chance = chance
        self.crews = crews
        self.undealt = ALL_CARDS
        self.bag = FULL_BAG
        self.booty: list[int] = []
        self.campaign = 0
        self.day = 0
        self.phase = SUNRISE
        self.ship: list[int] = []
        self.waiting: list[int] = []
        self.acting = NO_CARD
        self.picks_left = 0
        self.question = ""
        self.choices: tuple[str, ...] = ()
        # What all views share, kept until the next move.
        self.packed = b""

    # What the acting card can do.

    def ask(self, question: Question, crew: Crew) -> None:
        """Skips a question that has no answer, and settles one that has only one."""
        choices = question.choices(self, crew)
        if len(choices) > 1:
            self.question = question.verb
            self.choices = choices
            self.to_move = (crew.seat,)
        elif choices:
            question.answer(self, crew, choices[0])

    def earn(self, crew: Crew, amount: int) -> None:
        crew.doubloons += amount
        if self.events is not None and amount:
            self.events.append(Earned(crew.seat, rank_of(self.acting), amount))

    def pay(self, crew: Crew, amount: int) -> None:
        self.earn(crew, -min(amount, crew.doubloons))

    def board(self, card: int) -> None:
        self.ship = sorted([*self.ship, card])
        self.waiting = sorted([*self.waiting, card])

    def discard_tokens(self, crew: Crew, pile: int) -> None:
        crew.tokens -= pile
        self.bag += pile

    def discard_from_ship(self, card: int) -> None:
        self.ship.remove(card)
        self.crews[owner_of(card)].graveyard |= 1 << rank_of(card)
        self._lose(card, False)

    def discard_from_den(self, owner: Crew, victim: int) -> None:
        owner.discard_from_den(victim)
        self._lose(owner.deck[victim], self.phase == DUSK)

    def _lose(self, card: int, with_saber: bool) -> None:
        """A discarded card loses its turn, and everyone hears of it."""
        if card in self.waiting:
            self.waiting.remove(card)
        if self.events is not None:
            actor = self.acting
            self.events.append(
                Discarded(owner_of(actor), rank_of(actor), owner_of(card), rank_of(card), with_saber)
            )
