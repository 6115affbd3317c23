"""The one door by which a state's contents leave it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from botyard.games.libertalia._cards import influence_of, owner_of, rank_of, ranks_in, size
from botyard.games.libertalia._crew import Crew
from botyard.games.libertalia._tokens import KIND_NAMES, count
from botyard.v1.libertalia_pb2 import LibertaliaView

if TYPE_CHECKING:
    from botyard.games.libertalia._state import LibertaliaState


def view_of(state: LibertaliaState, seat: int | None) -> LibertaliaView:
    view = LibertaliaView(
        campaign=state.campaign,
        day=state.day,
        phase=state.phase,
        question=state.question,
        acting=_card(state.acting) if state.acting else None,
        picks_left=state.picks_left,
        waiting=[_card(card) for card in state.waiting],
        ship=[_card(card) for card in state.ship],
        booty=[_tokens(pile) for pile in state.booty],
        bag=_tokens(state.bag),
        undealt=ranks_in(state.undealt),
        seats=[_seat(crew) for crew in state.crews],
    )
    if seat is not None:
        own = state.crews[seat]
        view.seat = seat
        view.hand.extend(ranks_in(own.hand))
        view.graveyard.extend(ranks_in(own.graveyard))
        view.chosen = own.chosen
    return view


def _card(card: int) -> LibertaliaView.Card:
    return LibertaliaView.Card(seat=owner_of(card), rank=rank_of(card), influence=influence_of(card))


def _tokens(pile: int) -> LibertaliaView.Tokens:
    return LibertaliaView.Tokens(**{name: count(pile, kind) for kind, name in KIND_NAMES.items()})


def _seat(crew: Crew) -> LibertaliaView.Seat:
    doubt = crew.doubt
    return LibertaliaView.Seat(
        score=crew.score,
        doubloons=crew.doubloons,
        tokens=_tokens(crew.tokens),
        den=ranks_in(crew.den),
        hand_size=size(crew.hand),
        graveyard_size=size(crew.graveyard),
        known_hand=ranks_in(crew.hand & ~doubt.cards),
        known_graveyard=ranks_in(crew.graveyard & ~doubt.cards),
        maybe_in_hand=ranks_in(doubt.cards),
        maybe_in_graveyard=ranks_in(doubt.buried),
        possible_returns=[LibertaliaView.Ranks(ranks=ranks_in(cards)) for cards in doubt.returns if cards],
    )
