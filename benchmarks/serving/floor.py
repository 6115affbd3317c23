"""The least that a grpc.aio server can do: for each answer, send the same ready decision.

python -m benchmarks.serving.floor HOST:PORT [tuned]
"""

import asyncio
import sys
from typing import Any

import grpc

from botyard.v1.play_pb2 import Decision, PlayRequest, PlayResponse, ServerMessage, Welcome
from botyard_server.local.tuning import run_tuned

WELCOME = PlayResponse(messages=[ServerMessage(welcome=Welcome())]).SerializeToString()
# A frame of 400 bytes. Protobuf reads several of them in a row as one frame with several messages.
DECISION = PlayResponse(
    messages=[
        ServerMessage(decision=Decision(id="floor-s1-r1-h1-m1/0/1", view=bytes(296), legal=["play 10"] * 8))
    ]
).SerializeToString()


async def play(_: object, context: Any) -> None:
    hello = (await context.read()).messages[0].hello
    await context.write(WELCOME)
    await context.write(DECISION * hello.concurrency)
    while (frame := await context.read()) is not grpc.aio.EOF:
        await context.write(DECISION * len(frame.messages))


async def serve(address: str) -> None:
    handlers: dict[str, Any] = {"Play": grpc.stream_stream_rpc_method_handler(play, PlayRequest.FromString)}
    service = grpc.method_handlers_generic_handler("botyard.v1.PlayService", handlers)
    # It must put up with the SDK's pings, as the real server does.
    server = grpc.aio.server(handlers=[service], options=[("grpc.http2.max_ping_strikes", 0)])
    server.add_insecure_port(address)
    await server.start()
    await server.wait_for_termination()


if __name__ == "__main__":
    run = run_tuned if "tuned" in sys.argv else asyncio.run
    run(serve(sys.argv[1]))
