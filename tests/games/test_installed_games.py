"""What every game must pass. scripts/check-compiled.sh runs this against the compiled engines too."""

import json
from pathlib import Path

import pytest

from botyard.games import game_names, game_type, load_game
from botyard.testing import check_game

REFERENCE = Path(__file__).parent / "reference"


@pytest.mark.parametrize("name", game_names())
def test_the_game_passes_the_kit_at_a_table_of_three(name, monkeypatch):
    monkeypatch.setattr(game_type(name), "min_players", 3)
    monkeypatch.setattr(game_type(name), "max_players", 3)
    check_game(name, moves=1)


@pytest.mark.long
@pytest.mark.timeout(900)  # Trias takes three minutes on an idle core.
@pytest.mark.parametrize("name", game_names())
def test_the_game_passes_the_kit_at_length(name):
    check_game(name, moves=1000, seed="long")


@pytest.mark.parametrize("name", game_names())
def test_reference_games_replay_exactly(name):
    lines = (REFERENCE / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    assert lines
    for match in map(json.loads, lines):
        state = load_game(name, match["players"], match["options"]).start(match["seed"])
        for number, (seat, action, choices) in enumerate(match["moves"]):
            assert len(state.legal(seat)) == choices, f"{match['seed']}, move {number}"
            state.apply(seat, action)
        assert state.is_over, match["seed"]
        assert (state.scores, state.ranks) == (match["scores"], match["ranks"]), match["seed"]
