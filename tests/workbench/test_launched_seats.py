"""What a launched bot's last match may cost its next one: nothing."""

import asyncio
import json
from contextlib import closing

import pytest

from botyard.bot import session
from botyard.bot.players import open_player
from botyard.client.seats import Seats
from botyard.v1.play_pb2 import Finish
from tests.workbench.driving import first_decision, referee

BOT = """
import os, time
from botyard import Bot

class Mine(Bot):
    def act(self, turn):
        if turn.match.id == "hangs-in-act":
            time.sleep(300)
        return str(os.getpid())

    def finish(self, result):
        time.sleep(300)
"""


def finish_of(match_id):
    judge = referee(match_id)
    while judge.asked:
        judge.answer(0, "take 0")
        judge.answer(1, "take 1")
    return Finish(match_id=match_id, match_json=json.dumps(vars(judge.result())))


@pytest.mark.parametrize("last", ["hangs-in-act", "hangs-in-finish"])
async def test_a_match_does_not_begin_in_a_process_that_is_about_to_be_stopped(last, tmp_path, monkeypatch):
    monkeypatch.setattr(session, "FINISH_SECONDS", 0.5)
    (tmp_path / "mine.py").write_text(BOT)
    said = asyncio.Queue()

    async def answering_process(decision):
        seats.ask(decision)
        while not (message := await said.get()).HasField("answer"):
            assert message.HasField("ready")
        return message.answer.action

    with closing(open_player(str(tmp_path / "mine.py"), isolated=True, log=tmp_path / "log")) as player:
        seats = Seats([player], said.put_nowait, says_ready=True)
        first = await answering_process(first_decision("hangs-in-finish"))
        if last == "hangs-in-act":
            seats.ask(first_decision(last, clock="0.01"))
        seats.finish(finish_of(last))
        assert await answering_process(first_decision("next")) != first
        seats.abandon()
