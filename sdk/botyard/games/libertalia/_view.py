"""Builds views, which are all that a bot or a spectator learns of a state.

A view is joined from serialised parts, most of which recur and are kept.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Final

from mypy_extensions import mypyc_attr

from botyard.games._wire import delimited, number
from botyard.games.libertalia._cards import influence_of, owner_of, rank_of, ranks_as_bytes, ranks_in, size
from botyard.games.libertalia._crew import NO_DOUBT, Crew, Doubt
from botyard.games.libertalia._position import LibertaliaPosition
from botyard.games.libertalia._tokens import KIND_NAMES, MAP, count
from botyard.v1.libertalia_pb2 import LibertaliaView

_HAND: Final = LibertaliaView.HAND_FIELD_NUMBER
_GRAVEYARD: Final = LibertaliaView.GRAVEYARD_FIELD_NUMBER
_BAG: Final = LibertaliaView.BAG_FIELD_NUMBER
_UNDEALT: Final = LibertaliaView.UNDEALT_FIELD_NUMBER
_SEATS: Final = LibertaliaView.SEATS_FIELD_NUMBER
_SCORE: Final = LibertaliaView.Seat.SCORE_FIELD_NUMBER
_DOUBLOONS: Final = LibertaliaView.Seat.DOUBLOONS_FIELD_NUMBER
_TOKENS: Final = LibertaliaView.Seat.TOKENS_FIELD_NUMBER
_DEN: Final = LibertaliaView.Seat.DEN_FIELD_NUMBER
_HAND_SIZE: Final = LibertaliaView.Seat.HAND_SIZE_FIELD_NUMBER
_GRAVEYARD_SIZE: Final = LibertaliaView.Seat.GRAVEYARD_SIZE_FIELD_NUMBER
_KNOWN_HAND: Final = LibertaliaView.Seat.KNOWN_HAND_FIELD_NUMBER
_KNOWN_GRAVEYARD: Final = LibertaliaView.Seat.KNOWN_GRAVEYARD_FIELD_NUMBER


class _PackedParts:
    """Serialises each number's part once. Compiled, it is much cheaper to call than `functools.cache`."""

    def __init__(self, make: Callable[[int], LibertaliaView | LibertaliaView.Tokens]) -> None:
        self._make = make
        self._known: dict[int, bytes] = {}

    def of(self, key: int) -> bytes:
        packed = self._known.get(key)
        if packed is None:
            packed = self._known[key] = self._make(key).SerializeToString()
        return packed


_SOME_COUNTS: Final = _PackedParts(lambda pile: _tokens(pile))
_BOOTY: Final = _PackedParts(lambda pile: LibertaliaView(booty=[_tokens(pile)]))
_ACTING: Final = _PackedParts(lambda card: LibertaliaView(acting=_card(card)))
_WAITING: Final = _PackedParts(lambda card: LibertaliaView(waiting=[_card(card)]))
_ABOARD: Final = _PackedParts(lambda card: LibertaliaView(ship=[_card(card)]))
_VIEWER: Final = _PackedParts(lambda seat: LibertaliaView(seat=seat))
_CHOSEN: Final = _PackedParts(lambda rank: LibertaliaView(chosen=rank))


def pack_view(state: LibertaliaPosition, seat: int | None) -> bytes:
    public = state.packed = state.packed or _public(state)
    if seat is None:
        return public
    if not 0 <= seat < len(state.crews):
        raise ValueError(f"There is no seat {seat} at a table of {len(state.crews)}.")
    own = state.crews[seat]
    viewer = _VIEWER.of(seat) + _CHOSEN.of(own.chosen) if own.chosen else _VIEWER.of(seat)
    packed = _repack(own)
    packed.secret_cards = packed.secret_cards or _ranks(_HAND, own.hand) + _ranks(_GRAVEYARD, own.graveyard)
    return public + (viewer + packed.secret_cards)


def _public(state: LibertaliaPosition) -> bytes:
    supply = state.packed_supply
    if not isinstance(supply, _PackedSupply):
        supply = state.packed_supply = _PackedSupply()
    supply.update(state)
    parts = [
        _moment(state.campaign, state.day, state.phase, state.question, state.picks_left),
        supply.before_today,
        _BOOTY.of(state.booty[state.day - 1]),
        supply.after_today,
    ]
    if state.acting:
        parts.append(_ACTING.of(state.acting))
        for card in state.waiting:
            parts.append(_WAITING.of(card))
        for card in state.ship:
            parts.append(_ABOARD.of(card))
    for crew in state.crews:
        _repack(crew)
        parts.append(crew.packed)
    return b"".join(parts)


@mypyc_attr(serializable=True)
class _PackedSupply:
    """The bag, the undealt cards and the booty, but for today's: a day's moves change no other pile."""

    def __init__(self) -> None:
        self.before_today = self.after_today = b""
        self._made_from = (-1, -1, -1)

    def update(self, state: LibertaliaPosition) -> None:
        now = (state.undealt, state.day, state.bag)
        if now != self._made_from:
            self._made_from = now
            piles = [_BOOTY.of(pile) for pile in state.booty]
            unused = delimited(_BAG, _counts(state.bag)) + _ranks(_UNDEALT, state.undealt)
            self.before_today = unused + b"".join(piles[: state.day - 1])
            self.after_today = b"".join(piles[state.day :])


@mypyc_attr(serializable=True)
class _PackedCrew:
    """A crew's parts of a view, and what they were made from. Most moves change one part of one crew."""

    def __init__(self) -> None:
        self.secret_cards = b""
        self._public_cards = b""
        self._cards = self._wealth = (-1, -1, -1)
        self._doubt = NO_DOUBT

    def update(self, crew: Crew) -> None:
        cards, wealth = (crew.den, crew.hand, crew.graveyard), (crew.score, crew.doubloons, crew.tokens)
        if cards != self._cards or crew.doubt is not self._doubt:
            self._cards, self._doubt, self._public_cards = cards, crew.doubt, _public_cards(crew)
            self.secret_cards = b""
        elif wealth == self._wealth:
            return
        self._wealth = wealth
        money = number(_SCORE, crew.score) + number(_DOUBLOONS, crew.doubloons)
        crew.packed = delimited(_SEATS, money + delimited(_TOKENS, _counts(crew.tokens)) + self._public_cards)


def _repack(crew: Crew) -> _PackedCrew:
    packed = crew.packed_from
    if not isinstance(packed, _PackedCrew):
        packed = crew.packed_from = _PackedCrew()
    packed.update(crew)
    return packed


def _public_cards(crew: Crew) -> bytes:
    doubt = crew.doubt
    parts = [
        _ranks(_DEN, crew.den),
        number(_HAND_SIZE, size(crew.hand)),
        number(_GRAVEYARD_SIZE, size(crew.graveyard)),
        _ranks(_KNOWN_HAND, crew.hand & ~doubt.cards),
        _ranks(_KNOWN_GRAVEYARD, crew.graveyard & ~doubt.cards),
        _doubtful(doubt) if doubt.cards else b"",
    ]
    return b"".join(parts)


def _ranks(field: int, cards: int) -> bytes:
    return delimited(field, ranks_as_bytes(cards)) if cards else b""


def _counts(pile: int) -> bytes:
    """In two halves, each of which has few enough values to keep them all."""
    treasure = pile % MAP
    return _SOME_COUNTS.of(treasure) + _SOME_COUNTS.of(pile - treasure)


@cache
def _moment(campaign: int, day: int, phase: str, question: str, picks_left: int) -> bytes:
    view = LibertaliaView(campaign=campaign, day=day, phase=phase, question=question, picks_left=picks_left)
    return view.SerializeToString()


@lru_cache(4096)
def _doubtful(doubt: Doubt) -> bytes:
    return LibertaliaView.Seat(
        maybe_in_hand=ranks_in(doubt.cards),
        maybe_in_graveyard=ranks_in(doubt.buried),
        possible_returns=[LibertaliaView.Ranks(ranks=ranks_in(cards)) for cards in doubt.returns],
    ).SerializeToString()


def _card(card: int) -> LibertaliaView.Card:
    return LibertaliaView.Card(seat=owner_of(card), rank=rank_of(card), influence=influence_of(card))


def _tokens(pile: int) -> LibertaliaView.Tokens:
    return LibertaliaView.Tokens(**{name: count(pile, kind) for kind, name in KIND_NAMES.items()})
