import pytest

from botyard import InputError
from botyard.games import game_type
from botyard.tournament.plan import plan
from tests.tournament.driving import settings_for


def test_rounds_matches_and_the_longest_time():
    stages = {"format": "swiss", "rounds": 5, "advance": 8}, {"format": "knockout", "matches": 8}
    found = plan(settings_for(50, 4, *stages, clock="10+1", grace=60))
    assert [(s.entrants, s.rounds, s.heats, s.matches) for s in found.stages] == [
        (50, 5, 65, 250),
        (8, 2, 3, 24),
    ]
    match = 4 * (10 + game_type("libertalia").max_decisions)
    assert found.longest_seconds == 5 * (60 + 4 * match) + 2 * (60 + 8 * match)
    assert found.longest_serial_seconds > 10 * found.longest_seconds / 2


def test_what_has_no_limit():
    assert plan(settings_for(4, 4, "knockout", clock="none")).longest_seconds is None
    assert plan(settings_for(0, 4, "ladder")).matches is None
    assert (
        plan(settings_for(0, 4, {"format": "ladder", "until": 100, "advance": 4}, "knockout")).matches == 104
    )


def test_over_a_million_matches_are_refused():
    assert plan(settings_for(1000, 2, "round_robin")).matches == 999_000
    with pytest.raises(InputError, match="1,001,000 matches; the limit is 1,000,000"):
        settings_for(1001, 2, "round_robin")
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        settings_for(20_000, 6, "round_robin")
