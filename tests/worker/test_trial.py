"""The build and the trial match, unconfined, as `submit --check` has them."""

import re
from types import SimpleNamespace

import pytest

from botyard.archives import Limits
from botyard.arena import submission_trial
from botyard.arena.submission_trial import check_submission
from botyard.match.clock import Clock
from tests.support.programs import need
from tests.worker.bots import BROKEN_C, python, zipped


@pytest.fixture
def check(tmp_path, monkeypatch):
    # The deal decides how long a match is, and so where the restart falls.
    monkeypatch.setattr(submission_trial, "secrets", SimpleNamespace(token_hex=lambda size: "00" * size))

    def check(files, clock="60"):
        return check_submission(zipped(tmp_path / "bot.zip", files), "libertalia", {}, clock, 2, Limits())

    return check


@pytest.mark.parametrize(
    "files",
    [
        {"test_1.py": python("print(os.getpid())")},
        {
            "mine/bot.py": python("print(os.getpid())", "import helper"),
            "mine/helper.py": "",
            "__MACOSX/._a": "",
        },
    ],
    ids=["a lone file", "a wrapped folder"],
)
def test_a_sound_bot_plays_a_whole_match_in_two_processes(check, files):
    verdict = check(files)
    assert (verdict.accepted, verdict.warnings) == (True, ())
    assert len({line for line in verdict.log.splitlines() if line.isdigit()}) == 2
    verdict.record.verify()
    assert verdict.record.forfeits == [None, None]


def test_a_bot_that_only_a_restart_breaks_is_accepted_with_a_warning(check):
    verdict = check({"bot.py": python("if len(turn.history) < 2: self.plan = 1\nself.plan")})
    [warning] = verdict.warnings
    assert verdict.accepted and "restarted in mid-match" in warning and "no attribute 'plan'" in warning


def test_a_crash_after_the_restart_that_would_have_come_anyway_rejects(check):
    verdict = check({"bot.py": python("if (turn.view.campaign, turn.view.day) == (3, 6): 1 / 0")})
    assert "ZeroDivisionError" in verdict.reason and "played again without one" in verdict.log


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"bot.py": python(top="import nowhere")}, ["does not load", "No module named 'nowhere'"]),
        ({"bot.py": python("raise KeyError('mine')")}, ["At decision 1", "KeyError: 'mine' (bot.py:7)"]),
        ({"bot.py": python("return 'dance'")}, ["3 illegal actions", "dance"]),
        ({"bot.py": python() + "    games = ['trias']"}, ["plays trias, not libertalia"]),
        ({"notes.txt": ""}, ["The submission has no bot.py"]),
        ({"bot.c": BROKEN_C}, ["Its build failed", "stdoot"]),
    ],
)
def test_a_rejection_gives_the_bots_or_the_compilers_own_error(check, files, words):
    need("gcc")
    verdict = check(files)
    assert not verdict.accepted and all(word in verdict.reason for word in words), verdict.reason
    assert "botyard-" not in verdict.reason + verdict.log
    assert "loading.py" not in verdict.log  # A traceback has only the bot's own frames.


@pytest.mark.parametrize(
    ("top", "place"),
    [
        ("import botyard; botyard.load_game('none')", 'File "botyard/games/_registry.py"'),
        ("from botyard import Bott", "from 'botyard' (botyard/__init__.py)"),
        ("import json; json.loads('')", 'File "json/decoder.py"'),
        ("import networkx; networkx.Graph().remove_node(1)", 'File "networkx/classes/graph.py"'),
    ],
)
def test_an_error_in_a_library_does_not_show_where_that_is_installed(check, top, place):
    verdict = check({"bot.py": python(top=top)})
    assert place in verdict.log
    assert not re.search('["(]/', verdict.reason + verdict.log)


def test_running_out_of_time_rejects_only_on_the_contests_own_clock(check, monkeypatch):
    slow = {"bot.py": python("time.sleep(0.1)")}
    assert "ms left" in check(slow, "0.05").reason
    monkeypatch.setattr(submission_trial, "LONGEST_CLOCK", Clock(50, 0))
    verdict = check(slow, "600")
    assert verdict.accepted and "may be stuck" in verdict.warnings[0]
