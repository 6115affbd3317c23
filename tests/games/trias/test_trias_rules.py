import pytest

from botyard import IllegalAction
from botyard.games.trias import (
    Cell,
    MeteoriteDrawn,
    Trias,
    herds,
    lakes,
    landmasses,
    majority,
    neighbours,
    scores_now,
)
from tests.games.trias.positions import build, play, random_match, starting, told


def test_herds_are_placed_from_the_last_seat_down_twice_and_seat_0_begins():
    state, order = Trias(3).start("order"), []
    for _ in range(7):
        order += state.to_move
        play(state, state.legal(order[-1])[0])
    assert order == [2, 1, 0, 2, 1, 0, 0]


def test_a_herd_moves_only_to_a_tile_with_room():
    state = build("1,0:Fa 2,0:Mbb 1,1:Mb")
    assert starting(state, "move") == ["move 1,0 1,1"]


def test_parent_and_newborn_may_move_but_not_breed():
    state = play(build("1,0:Fa 2,0:F"), "breed 1,0")
    assert starting(state, "breed") == []
    assert starting(state, "move") == ["move 1,0 2,0 spent"]
    assert herds(play(state, "move 1,0 2,0 spent"), 0) == {(1, 0): 1, (2, 0): 1}
    assert starting(state, "breed") == []


def test_breeding_needs_a_herd_in_reserve():
    full = "1,0:Faaaa 2,0:Faaaa 3,0:Faaaa"
    assert starting(build(f"{full} 4,0:Faa"), "breed") == ["breed 4,0"]
    assert starting(build(f"{full} 4,0:Faaa"), "breed") == []


def test_one_point_pays_for_three_rescues_even_if_it_is_the_last():
    state = play(build("1,0:F 2,0:~aaaa", points=1), *["rescue 2,0 1,0"] * 3)
    assert state.to_move == (1,)
    assert herds(state, 0) == {(1, 0): 3}
    assert "Anne loses 1 herd to the water at 2,0." in told(state)


def test_another_action_ends_the_free_rescues():
    state = play(build("1,0:F 1,1:F 2,0:~aa"), "rescue 2,0 1,0", "move 1,0 1,1", "rescue 2,0 1,0")
    assert state.view(0).points == 1


def test_only_the_mover_loses_swimmers_and_crowded_herds():
    state = play(build("1,0:Maaab 2,0:Mabbb 3,0:~ab 1,1:F"), "end")
    assert herds(state, 0) == {(1, 0): 1}
    assert herds(state, 1) == {(1, 0): 1, (2, 0): 3, (3, 0): 1}
    assert state.view(0).seats[0].reserve == 14


def test_a_seat_lifts_only_where_it_has_a_herd_on_land():
    state = build("1,0:Fa 2,0:F 5,0:Fb 6,0:F 7,0:~a")
    assert starting(state, "lift") == ["lift 1,0"]  # 2,0 has nowhere further out to go.


def test_a_drop_is_further_out_and_beside_the_rest():
    state = play(build("1,0:Fa 2,0:F 3,0:F"), "lift 2,0")
    assert [(len(mass.cells), mass.drifting) for mass in landmasses(state)] == [(2, True), (1, True)]
    assert set(starting(state, "drop")) == {"drop 2,1", "drop 3,-1", "drop 3,1", "drop 4,-1", "drop 4,0"}


LAKE_AT_4_0 = " ".join(f"{cell}:F" for cell in neighbours(Cell(4, 0))) + " 6,0:Fa"


def test_a_lake_is_no_sea_to_lift_from_or_drop_in():
    state = build(f"{LAKE_AT_4_0} 3,-1:F 2,0:F 2,1:F")
    assert lakes(state) == [(4, 0)]
    assert "lift 3,0" not in starting(state, "lift")
    assert "drop 4,0" not in starting(play(state, "lift 2,0"), "drop")


def test_a_lift_opens_a_lake_for_its_own_drop():
    # It is never the only drop: the lake's far shore is further out still, and has sea beyond it.
    state = build(LAKE_AT_4_0)
    assert lakes(state) == [(4, 0)]
    play(state, "lift 3,0")
    assert {"drop 4,0", "drop 7,0"} <= set(starting(state, "drop"))
    assert Cell(4, 0) in landmasses(play(state, "drop 4,0"))[1].cells


def test_a_lift_opens_only_the_lake_that_it_touches():
    second = " ".join(f"{cell}:F" for cell in neighbours(Cell(4, 3)))
    state = build(f"{LAKE_AT_4_0} {second}")
    assert lakes(state) == [(4, 0), (4, 3)]
    assert {"drop 4,0", "drop 4,3"} & set(starting(play(state, "lift 3,0"), "drop")) == {"drop 4,0"}


def test_an_island_in_a_lake_cannot_drift():
    shore = [Cell(6 + q, r) for q in range(-4, 5) for r in range(-4, 5) if Cell(q, r).distance == 4]
    assert starting(build(" ".join(f"{cell}:F" for cell in shore) + " 6,0:Fa 7,0:F"), "lift") == []


def test_a_drop_saves_swimmers_beyond_what_the_tile_supports():
    state = play(build("1,0:M 2,0:Fa 3,0:~bbc"), "lift 1,0", "drop 3,0")
    assert landmasses(state)[1].herds == [1, 2, 1]


def test_a_new_island_scores_two_and_one():
    state = play(build("1,0:F 2,0:Faab"), "lift 1,0", "drop 3,0")
    assert state.scores == [2, 1, 0]
    assert "The new island of 2 tiles at 2,0 scores 2 for Anne, 1 for Bart." in told(state)


@pytest.mark.parametrize(("option", "scores"), [("receiving", [0, 2, 0]), ("all", [2, 2, 0])])
def test_an_island_that_splits_scores_by_the_option(option, scores):
    state = build("2,0:Fa 3,0:F 4,0:Fb", {"new_islands": option})
    assert play(state, "lift 3,0", "drop 5,0").scores == scores


def test_nothing_scores_if_the_tile_stays_with_the_pole():
    assert play(build("1,0:F 2,0:Fa -1,0:Fa"), "lift 1,0", "drop -2,0").scores == [0, 0, 0]


@pytest.mark.parametrize(
    ("counts", "points"),
    [
        ([3, 2, 1], [5, 3, 0]),
        ([2, 2, 1], [5, 5, 0]),
        ([3, 1, 1], [5, 3, 3]),
        ([1, 0, 0], [5, 0, 0]),
        ([0, 0], [0, 0]),
    ],
)
def test_majorities(counts, points):
    assert majority(counts, 5) == points


def test_a_card_that_can_lift_nothing_is_used_up():
    state = play(build("1,0:Sa 2,0:S", phase="card"), "card hand")
    view = state.view(0)
    assert (view.phase, view.points, view.hand) == ("act", 4, "")
    assert told(state) == ["Anne plays a forest card from hand.", "Anne can lift no forest."]
    assert play(state, "end").view(0).hand


@pytest.mark.parametrize(("pole_scores", "scores"), [(False, [0, 3, 2]), (True, [2, 3, 2])])
def test_the_final_scoring(pole_scores, scores):
    state = build("1,0:Fa 3,0:Fbb 4,0:Fc 5,0:F", {"pole_scores": pole_scores}, last_turns=1, points=2)
    assert scores_now(state) == scores_now(state.view(None)) == scores
    assert play(state, "end").is_over
    assert state.scores == scores_now(state) == scores_now(state.view(None)) == scores


def test_the_meteorite_gives_each_seat_one_last_turn():
    beginners = set()
    for seed in range(8):
        *_, state = random_match(seed, players=3)
        [strike] = [n for n, event in enumerate(state.events) if isinstance(event, MeteoriteDrawn)]
        drawer, story = state.events[strike].seat, told(state)
        after_own_turn = getattr(state.events[strike - 1], "seat", None) == drawer
        first = drawer + after_own_turn
        last_turns = [state.events[n].seat for n in range(strike, len(story)) if "turn ends" in story[n]]
        assert last_turns == [(first + step) % 3 for step in range(3)]
        beginners.add(after_own_turn)
    assert beginners == {True, False}


def test_the_board_has_no_edge():
    for far in [*range(5, 25), 80]:
        state = build(f"{far - 3},0:F {far - 2},0:Fa {far - 1},0:Fb")
        play(state, f"lift {far - 3},0", f"drop {far},0", "end")
        assert [tile.q for tile in state.view(0).tiles] == [0, far - 2, far - 1, far]
        assert lakes(state) == []


@pytest.mark.parametrize(
    ("seat", "action"), [(0, "move 1,0 0,0"), (0, "drop 3,0"), (0, "End"), (1, "end"), (9, "end")]
)
def test_an_illegal_action_changes_nothing(seat, action):
    state = build("1,0:Fa 2,0:F")
    before = state.view(0)
    with pytest.raises(IllegalAction, match="not legal"):
        state.apply(seat, action)
    assert state.view(0) == before
