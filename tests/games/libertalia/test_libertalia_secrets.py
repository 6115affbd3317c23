"""The Surgeon's secret, checked against every match that an onlooker cannot tell from the true one."""

from random import Random

import pytest

from botyard.games.libertalia import Libertalia
from tests.games.libertalia.tables import Day, Seat

# With these in hand the Surgeon operates again and again.
FAVOURITES = ("play 22", "recruit 22", "revive 4", "play 4", "kill 0 4")


def after(state, seat, action):
    twin = state.clone()
    twin.events = []
    twin.apply(seat, action)
    return twin


def lookalikes(seed):
    """At each point of a match, the true state and then all that differ only in what seat 0 revived."""
    rng = Random(seed)
    hand = ["Parrot", "Recruiter", "Brute", "Gunner", "Cook", "Bosun", "Captain", "Spanish Governor"]
    anne = Seat(hand=["Surgeon", *hand], graveyard=["Monkey", "Beggar", "Barkeep"])
    states = [Day(anne, Seat(hand=hand), day=rng.randint(1, 3)).state]
    while not states[0].is_over:
        seat = states[0].to_move[0]
        legal = states[0].legal(seat)
        liked = [action for action in FAVOURITES if action in legal and rng.random() < 0.8]
        action = liked[0] if liked else rng.choice(legal)
        if seat == 0 and action.startswith("revive"):
            others = [after(state, 0, other) for state in states for other in state.legal(0)]
        else:
            others = [after(state, seat, action) for state in states[1:] if action in state.legal(seat)]
        states = [after(states[0], seat, action), *others]
        yield states


def own_cards(state):
    view = state.view(0)
    return tuple(view.hand), tuple(view.graveyard)


@pytest.mark.parametrize("seed", range(20))
def test_lookalikes_look_alike(seed):
    for truth, *others in lookalikes(seed):
        for other in others:
            assert other.packed_view(1) == truth.packed_view(1)
            assert other.packed_view(None) == truth.packed_view(None)
            assert (other.to_move, other.events) == (truth.to_move, truth.events)


def test_views_and_samples_allow_exactly_the_hands_that_are_possible():
    most, outlasted = 0, False
    for seed in range(20):
        for states in lookalikes(seed):
            if states[0].view(0).chosen:  # It has thinned the lookalikes, but an onlooker has not seen it.
                continue
            possible, view = {own_cards(state) for state in states}, states[0].view(1)
            shown = view.seats[0]
            returns = [cards.ranks for cards in shown.possible_returns] or [[]]
            hands = {tuple(sorted([*shown.known_hand, *cards])) for cards in returns}
            assert hands == {hand for hand, _ in possible}
            assert set(shown.known_hand) == set.intersection(*(set(hand) for hand, _ in possible))
            assert set(shown.known_graveyard) == set.intersection(*(set(cards) for _, cards in possible))
            rng = Random(seed)
            if view.phase == "sunrise":
                samples = [Libertalia(2).sample(view, rng) for _ in range(20 * len(possible) - 19)]
                assert {own_cards(sample) for sample in samples} == possible
            most = max(most, len(returns[0]))
            outlasted |= len(shown.maybe_in_hand) > len(shown.maybe_in_graveyard)
    assert most >= 2, "No match had two revivals in doubt at once."
    assert outlasted, "No doubt outlasted its campaign."


def test_a_forced_revival_is_no_secret():
    shown = Day(Seat("Surgeon", graveyard=["Cook"]), Seat()).state.view(1).seats[0]
    assert (shown.known_hand, shown.maybe_in_hand) == ([18, 28], [])


def test_choosing_the_revived_card_settles_the_doubt_only_when_it_is_shown():
    state = Day(Seat("Surgeon", graveyard=["Parrot", "Cook"]), Seat()).then("revive 18").state
    state.apply(0, "play 18")
    assert state.view(0).chosen == 18
    assert state.view(1).seats[0].maybe_in_hand == [1, 18]
    state.apply(1, "play 28")
    shown = state.view(1).seats[0]
    assert (shown.maybe_in_hand, shown.known_graveyard) == ([], [1])
