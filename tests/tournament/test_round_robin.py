from collections import Counter
from itertools import combinations

import pytest

from botyard.tournament.plan import plan
from tests.tournament.driving import drive, names

ONCE = {"format": "round_robin", "matches": 1}


def meetings(driver):
    met = Counter(
        frozenset(pair) for h in driver.heats() for pair in combinations([s.bot for s in h.slots], 2)
    )
    return [met[frozenset(pair)] for pair in combinations(names(len(driver.tournament.entrants)), 2)]


@pytest.mark.parametrize(
    ("field", "rounds"),
    [
        (4, "1-4 2-3 / 4-3 1-2 / 2-4 3-1"),
        (6, "1-6 2-5 3-4 / 6-4 5-3 1-2 / 2-6 3-1 4-5 / 6-5 1-4 2-3 / 3-6 4-2 5-1"),
        (3, "1 2-3 / 3 1-2 / 2 3-1"),
    ],
)
def test_tables_of_two_follow_berger(field, rounds):
    """From trebor74hr/round-robin-pairs, tests/test_all.py, after the FIDE Handbook."""
    driver = drive(field, 2, ONCE)
    assert " / ".join(driver.tables(round) for round in range(1, rounds.count("/") + 2)) == rounds


@pytest.mark.parametrize("field", [2, 5, 12, 17])
def test_at_tables_of_two_all_meet_once_with_balanced_seats(field):
    driver = drive(field, 2, ONCE)
    firsts = Counter(heat.slots[0].bot for heat in driver.heats() if heat.status != "bye")
    assert set(meetings(driver)) == {1}
    assert {firsts[bot] for bot in names(field)} <= {(field - 1) // 2, field // 2}


@pytest.mark.parametrize(("table", "rounds", "pairs"), [(3, 4, 36), (4, 5, 120), (5, 6, 300)])
def test_perfect_schedules(table, rounds, pairs):
    """From sagemath/sage, src/sage/combinat/designs/resolvable_bibd.py."""
    driver = drive(table**2, table, ONCE)
    assert meetings(driver) == [1] * pairs
    assert driver.heats()[-1].round == plan(driver.tournament.settings).stages[0].rounds == rounds


@pytest.mark.parametrize(("field", "table"), [(5, 4), (7, 3), (10, 4), (13, 4), (14, 6), (22, 5)])
def test_at_larger_tables_all_meet_about_equally_often(field, table):
    driver = drive(field, table, ONCE)
    met = meetings(driver)
    assert min(met) >= 1
    assert max(met) - min(met) <= 2
    assert driver.heats()[-1].round == plan(driver.tournament.settings).stages[0].rounds


def test_rounds_cut_or_extend_the_schedule():
    assert Counter(meetings(drive(8, 2, ONCE | {"rounds": 3}))) == {1: 12, 0: 16}
    assert set(meetings(drive(9, 3, ONCE | {"rounds": 8}))) == {2}
    assert max(meetings(drive(20, 4, ONCE | {"rounds": 3}))) == 1
    assert min(meetings(drive(10, 4, ONCE | {"rounds": 7}))) >= 1
    twice = drive(4, 2, ONCE | {"rounds": 6})
    assert (twice.tables(1), twice.tables(4)) == ("1-4 2-3", "4-1 3-2")


def test_groups_are_snaked_and_their_winners_rank_first():
    driver = drive(13, 2, ONCE | {"groups": 4, "advance": 4}, "knockout").play()
    rows = driver.rows(stage=1)
    groups = [sorted(int(bot) for bot in rows if rows[bot].group == group) for group in range(1, 5)]
    assert groups == [[1, 8, 9], [2, 7, 10], [3, 6, 11], [4, 5, 12, 13]]
    assert driver.tables(1, stage=2) == "1-4 2-3"
    assert [row.tiebreaks["place"] for row in rows.values()] == [1] * 4 + [2] * 4 + [3] * 4 + [4]


def test_a_heat_waits_only_for_its_own_bots():
    driver = drive(6, 2, ONCE)
    driver.play_heat("s1r1h1")
    driver.play_heat("s1r1h2")
    assert [(heat.id, heat.bots) for heat in driver.tournament.due()] == [
        ("s1r1h3", ["3", "4"]),
        ("s1r2h3", ["1", "2"]),
    ]


@pytest.mark.parametrize("table", [2, 3])
def test_a_long_schedule_is_paired_in_parts(table, monkeypatch):
    monkeypatch.setattr("botyard.tournament.formats.round_robin._PART", 60)
    driver = drive(66, table, ONCE | {"rounds": 12})
    assert len(driver.heats()) < driver.tournament.summary().planned == 12 * 66 // table
    assert max(meetings(driver.play())) == 1
    assert driver.tournament.summary().played == 12 * 66 // table
