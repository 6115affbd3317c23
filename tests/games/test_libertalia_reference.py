import json
from pathlib import Path

import pytest

from botyard import load_game

LINES = (Path(__file__).parent / "reference" / "libertalia.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("match", [json.loads(line) for line in LINES], ids=lambda match: match["seed"])
def test_reference_game_replays_exactly(match):
    state = load_game("libertalia", match["players"], match["options"]).start(match["seed"])
    for seat, action, choices in match["moves"]:
        assert len(set(state.legal(seat))) == len(state.legal(seat)) == choices
        state.apply(seat, action)
    assert state.is_over
    assert (state.scores, state.ranks) == (match["scores"], match["ranks"])
