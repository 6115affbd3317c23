"""The sending half of one bot's stream."""

import asyncio

from botyard.v1.play_pb2 import PlayResponse
from botyard.v1.relay_pb2 import Session
from botyard_server.gateway import limits
from botyard_server.gateway.edge import Code, Refused

# What a bot may try again after. Anything else would fail again, or push out a newer connection.
PASSING = (Code.UNAVAILABLE, Code.RESOURCE_EXHAUSTED, Code.INTERNAL, Code.DEADLINE_EXCEEDED)


class Link:
    """Whatever is added before the writer next runs goes in one frame."""

    def __init__(self, player: str, session: Session, launched: bool) -> None:
        self.player = player
        self.session = session
        self.token = session.token
        # Its bot loads when it is needed, and says when it is ready.
        self.launched = launched
        self.ended: Refused | None = None
        self._frame: PlayResponse | None = None
        self._writer: asyncio.Future[None] | None = None

    def frame(self) -> PlayResponse:
        """The next frame, to add to."""
        frame = self._frame
        if frame is None:
            frame = self._frame = PlayResponse()
            if self._writer and not self._writer.done():
                self._writer.set_result(None)
        elif len(frame.messages) >= limits.UNSENT_MESSAGES:
            frame.Clear()
            self.end(
                Refused(Code.RESOURCE_EXHAUSTED, "This stream was dropped because it was not being read.")
            )
        return frame

    async def next_frame(self) -> PlayResponse:
        if self._frame is None:
            self._writer = asyncio.get_running_loop().create_future()
            await self._writer
        frame, self._frame = self._frame, None
        assert frame is not None
        return frame

    def end(self, why: Refused) -> None:
        if self.ended is None:
            self.ended = why
            self.frame()


def goodbye(frame: PlayResponse, why: Refused) -> PlayResponse:
    """The reason goes in a message as well as the status, which a race with a write can hide."""
    frame.messages.add(goodbye={"reason": str(why), "reconnect": why.code in PASSING})
    return frame
