"""The program in a Python bot's own process. It speaks the play stream's messages over its pipes."""

import json
import os
import sys
import threading
from queue import SimpleQueue

from botyard.bot.driver import InProcess
from botyard.bot.loading import Target
from botyard.bot.log import Log
from botyard.bot.pipes import frame, read_frames, take_pipes
from botyard.bot.player import BotCrash, BotTimeout
from botyard.v1.play_pb2 import Answer, BotMessage, Crash, Hello, Ready, ServerMessage


class Child:
    """Decides on the main thread, and starts more threads only while several matches are asking at once."""

    def __init__(self, name: str, target: Target) -> None:
        self._incoming, self._outgoing = take_pipes()
        self._player = InProcess(target, Log())
        self._player.name = name
        self._inbox: SimpleQueue[ServerMessage | None] = SimpleQueue()
        self._idle = threading.Semaphore(1)
        self._sending = threading.Lock()

    def run(self) -> None:
        try:
            self._player.prepare()
        except BotCrash as crash:
            print(crash.details or crash)
            self._send(BotMessage(crash=Crash(message=_clean(crash))))
            return
        self._send(BotMessage(hello=Hello(bot_version=self._player.version[:200], games=self._player.games)))
        threading.Thread(target=self._listen, daemon=True).start()
        self._work()

    def _listen(self) -> None:
        for data in read_frames(self._incoming):
            if not self._idle.acquire(blocking=False):
                threading.Thread(target=self._work, daemon=True).start()
            self._inbox.put(ServerMessage.FromString(data))
        self._inbox.put(None)

    def _work(self) -> None:
        while (message := self._inbox.get()) is not None:
            reply = self._handle(message)
            self._idle.release()
            self._send(reply)
        self._inbox.put(None)

    def _handle(self, message: ServerMessage) -> BotMessage:
        is_finish = message.HasField("finish")
        key = message.finish.match_id if is_finish else message.decision.id
        try:
            if is_finish:
                self._player.finish(message.finish)
                return BotMessage(ready=Ready(id=key))
            return BotMessage(answer=Answer(id=key, action=self._player.decide(message.decision)))
        except BotTimeout:  # The parent has given up on it, or is about to.
            return BotMessage()
        except (BotCrash, KeyboardInterrupt) as crash:
            return BotMessage(crash=Crash(id=key, message=_clean(crash)))

    def _send(self, message: BotMessage) -> None:
        with self._sending:
            try:
                self._outgoing.write(frame(message.SerializeToString()))
                self._outgoing.flush()
            except OSError:  # The parent is gone.
                os._exit(1)


def _clean(crash: BaseException) -> str:
    return (str(crash) or type(crash).__name__)[:1000].encode(errors="replace").decode()


if __name__ == "__main__":
    name, target = json.loads(sys.argv.pop())
    Child(name, Target(*target)).run()
