"""The one door by which a state's contents leave it.

Serialised messages merge when they are joined, so a view is put together from parts. Parts that recur are
serialised by protobuf and kept. The seats' parts seldom recur and are spelt out, which is far cheaper.
"""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING, Final

from botyard.games.libertalia._cards import influence_of, owner_of, rank_of, ranks_in, size
from botyard.games.libertalia._crew import Doubt
from botyard.games.libertalia._tokens import KIND_NAMES, count
from botyard.v1.libertalia_pb2 import LibertaliaView

if TYPE_CHECKING:
    from botyard.games.libertalia._state import LibertaliaState

# Enough for some hundreds of live matches, in a few megabytes.
_KEPT: Final = 1 << 13

# What announces a field on the wire: its number, and whether a length follows.
_HAND: Final = LibertaliaView.HAND_FIELD_NUMBER << 3 | 2
_GRAVEYARD: Final = LibertaliaView.GRAVEYARD_FIELD_NUMBER << 3 | 2
_SEATS: Final = LibertaliaView.SEATS_FIELD_NUMBER << 3 | 2
_DEN: Final = LibertaliaView.Seat.DEN_FIELD_NUMBER << 3 | 2
_KNOWN_HAND: Final = LibertaliaView.Seat.KNOWN_HAND_FIELD_NUMBER << 3 | 2
_KNOWN_GRAVEYARD: Final = LibertaliaView.Seat.KNOWN_GRAVEYARD_FIELD_NUMBER << 3 | 2


def pack_view(state: LibertaliaState, seat: int | None) -> bytes:
    parts = [
        _moment(state.campaign, state.day, state.phase, state.question, state.picks_left),
        _stock(state.bag, state.undealt),
        *map(_booty, state.booty),
    ]
    if state.acting:
        parts += [_acting(state.acting), *map(_waiting, state.waiting), *map(_aboard, state.ship)]
    for crew in state.crews:
        parts.append(
            _seat(crew.score, crew.doubloons, crew.tokens, crew.den, crew.hand, crew.graveyard, crew.doubt)
        )
    if seat is not None:
        if not 0 <= seat < len(state.crews):
            raise ValueError(f"There is no seat {seat} at a table of {len(state.crews)}.")
        own = state.crews[seat]
        parts += [_viewer(seat, own.chosen), _ranks(_HAND, own.hand), _ranks(_GRAVEYARD, own.graveyard)]
    return b"".join(parts)


@lru_cache(_KEPT)
def _seat(
    score: int, doubloons: int, tokens: int, den: int, hand: int, graveyard: int, doubt: Doubt
) -> bytes:
    parts = [
        _money(score, doubloons),
        _held(tokens),
        _sizes(size(hand), size(graveyard)),
        _ranks(_DEN, den),
        _ranks(_KNOWN_HAND, hand & ~doubt.cards),
        _ranks(_KNOWN_GRAVEYARD, graveyard & ~doubt.cards),
        _doubtful(doubt) if doubt.cards else b"",
    ]
    body = b"".join(parts)
    return _heading(_SEATS, len(body)) + body


@lru_cache(_KEPT)
def _ranks(field: int, cards: int) -> bytes:
    """A packed list. Its field, its length and each rank fit in a byte."""
    ranks = ranks_in(cards)
    return bytes((field, len(ranks), *ranks)) if ranks else b""


@cache
def _heading(field: int, length: int) -> bytes:
    """Two varints: seven bits to a byte, with the eighth set on all but the last."""
    spelt = bytearray()
    for number in (field, length):
        while number > 127:
            spelt.append(number & 127 | 128)
            number >>= 7
        spelt.append(number)
    return bytes(spelt)


@cache
def _moment(campaign: int, day: int, phase: str, question: str, picks_left: int) -> bytes:
    view = LibertaliaView(campaign=campaign, day=day, phase=phase, question=question, picks_left=picks_left)
    return view.SerializeToString()


@cache
def _viewer(seat: int, chosen: int) -> bytes:
    return LibertaliaView(seat=seat, chosen=chosen).SerializeToString()


@lru_cache(_KEPT)
def _stock(bag: int, undealt: int) -> bytes:
    return LibertaliaView(bag=_tokens(bag), undealt=ranks_in(undealt)).SerializeToString()


@cache
def _booty(pile: int) -> bytes:
    return LibertaliaView(booty=[_tokens(pile)]).SerializeToString()


@cache
def _acting(card: int) -> bytes:
    return LibertaliaView(acting=_card(card)).SerializeToString()


@cache
def _waiting(card: int) -> bytes:
    return LibertaliaView(waiting=[_card(card)]).SerializeToString()


@cache
def _aboard(card: int) -> bytes:
    return LibertaliaView(ship=[_card(card)]).SerializeToString()


@lru_cache(_KEPT)
def _money(score: int, doubloons: int) -> bytes:
    return LibertaliaView.Seat(score=score, doubloons=doubloons).SerializeToString()


@lru_cache(_KEPT)
def _held(pile: int) -> bytes:
    return LibertaliaView.Seat(tokens=_tokens(pile)).SerializeToString()


@cache
def _sizes(hand: int, graveyard: int) -> bytes:
    return LibertaliaView.Seat(hand_size=hand, graveyard_size=graveyard).SerializeToString()


@lru_cache(_KEPT)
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
