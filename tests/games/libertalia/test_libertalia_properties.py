import copy
import pickle
from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from botyard import IllegalAction
from botyard.games import Event, libertalia
from botyard.games.libertalia import Libertalia, influence, parse_action
from tests.games.libertalia.tables import FULL_BAG, NAMES, Day, Seat, counts, positions

matches = given(players=st.integers(2, 6), seed=st.integers(0, 10**6))
few = settings(max_examples=15)


@few
@matches
def test_tokens_are_conserved(players, seed):
    for state in positions(players, seed):
        view = state.view(None)
        piles = [view.bag, *view.booty, *(seat.tokens for seat in view.seats)]
        assert sum(map(counts, piles), Counter()) == FULL_BAG


@few
@matches
def test_cards_are_conserved(players, seed):
    campaign, owned, undealt = 0, [[] for _ in range(players)], set(range(1, 31))
    for state in positions(players, seed):
        views = [state.view(seat) for seat in range(players)]
        if views[0].campaign != campaign:
            campaign, dealt, undealt = (
                views[0].campaign,
                undealt - set(views[0].undealt),
                set(views[0].undealt),
            )
            assert len(dealt) == (9 if campaign == 1 else 6)
            assert all(dealt <= set(view.hand) <= dealt | set(owned[view.seat]) for view in views)
            owned = [list(view.hand) for view in views]
        for view in views:
            aboard = [card.rank for card in view.ship if card.seat == view.seat]
            assert (
                sorted([*view.hand, *view.graveyard, *view.seats[view.seat].den, *aboard]) == owned[view.seat]
            )


@few
@matches
def test_only_real_choices_are_asked_and_each_has_a_typed_form(players, seed):
    for state in positions(players, seed):
        for seat in state.to_move:
            legal = state.legal(seat)
            assert len(legal) > 1
            assert [str(parse_action(text)) for text in legal] == list(legal)
            assert {text.split()[0] for text in legal} - {"pass"} == {state.view(seat).question}


@few
@matches
def test_a_sample_is_the_true_state_but_for_secrets(players, seed):
    """Up to the next draw or revival, it plays on as the true one does."""
    rng = Random(seed)
    for state in positions(players, seed):
        if state.view(None).phase in ("day", "dusk", "night"):
            (seat,) = state.to_move
            before, action = state.view(seat), rng.choice(state.legal(seat))
            truth, sample = state.clone(), state.game.sample(before, rng)
            for each in (truth, sample):
                each.apply(seat, action)
            after = truth.view(seat)
            spy_about = action == "play 17" or any(card.rank == 17 for card in before.ship)
            if after.campaign == before.campaign and not spy_about:
                assert (sample.view(seat), sample.to_move) == (after, truth.to_move)


def test_samples_draw_the_future_afresh():
    view = Day(Seat(), Seat(), day=5).state.view(0)
    deals = set()
    for luck in range(10):
        state = Libertalia(2).sample(view, rng := Random(luck))
        while state.view(0).campaign == 1:
            state.apply(state.to_move[0], rng.choice(state.legal(state.to_move[0])))
        deals.add(tuple(state.view(0).undealt))
    assert len(deals) == 10


def test_a_view_shows_the_middle_of_a_dusk():
    day = Day(
        Seat("Cook", den=["Monkey"], tokens="map", score=200), Seat("Barkeep"), booty="chest relic", day=2
    )
    view = day.state.view(1)
    assert (view.seat, view.campaign, view.day, view.phase, view.question) == (1, 1, 2, "dusk", "take")
    assert [(card.seat, card.rank, card.influence) for card in view.ship] == [(1, 7, 3), (0, 18, 4)]
    assert (view.acting, view.picks_left, list(view.waiting)) == (view.ship[1], 1, [view.ship[0]])
    assert (view.hand, view.booty[1].chest, view.bag.map) == ([28], 1, 7)
    shown = view.seats[0]
    assert (shown.score, shown.doubloons, shown.den, shown.tokens.map) == (200, 10, [2], 1)
    assert not day.state.view(None).HasField("seat")
    assert not day.state.view(None).hand


@pytest.mark.parametrize("seat", [-1, 2])
def test_a_seat_that_is_not_at_the_table_can_neither_look_nor_move(seat):
    state = Libertalia(2).start("any")
    with pytest.raises(ValueError, match=f"no seat {seat}"):
        state.view(seat)
    with pytest.raises(IllegalAction, match="not to move"):
        state.apply(seat, state.legal(0)[0])


def test_text_that_is_no_action_is_refused():
    with pytest.raises(IllegalAction, match="'play 31' is not an action"):
        parse_action("play 31")


def test_neighbouring_colours_split_ties_25_to_5_and_opposite_ones_evenly():
    def wins(players):
        return sum(influence(rank, 1, players) > influence(rank, 0, players) for rank in range(1, 31))

    assert (wins(6), wins(2)) == (25, 15)


def test_every_kind_of_event_happens_and_is_a_sentence():
    events = [event for seed in range(12) for event in list(positions(4, seed))[-1].events]
    exported = [getattr(libertalia, name) for name in libertalia.__all__]
    assert set(map(type, events)) == {
        each for each in exported if isinstance(each, type) and issubclass(each, Event)
    }
    assert all(event.tell(NAMES)[0].isupper() and event.tell(NAMES).endswith(".") for event in events)
    assert pickle.loads(pickle.dumps(events)) == events


def test_a_sample_with_a_doubt_survives_deepcopy_and_pickle():
    state = Day(Seat("Surgeon", graveyard=["Parrot", "Cook"]), Seat()).then("revive 18").state
    for twin in (copy.deepcopy(state), pickle.loads(pickle.dumps(state))):
        assert [twin.view(seat) for seat in (0, 1)] == [state.view(seat) for seat in (0, 1)]


@few
@matches
def test_a_view_from_kept_parts_is_the_one_that_a_new_state_gives(players, seed):
    rng = Random(seed)
    for state in positions(players, seed):
        if rng.random() < 0.5:  # The parts may be many moves old.
            seat = rng.randrange(players)
            assert state.packed_view(seat) == state.clone().packed_view(seat)
