"""A node, a launcher and the site together."""

import asyncio
import os
import signal
from contextlib import suppress

import structlog

from botyard_server import metrics
from botyard_server.logs import configure_logs
from botyard_server.node import Node, NodeSettings

log = structlog.get_logger()


def serve(settings: NodeSettings, metrics_address: str | None) -> None:
    configure_logs()
    if metrics_address:
        metrics.serve(metrics_address)
    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(_serve(settings))


async def _serve(settings: NodeSettings) -> None:
    task = asyncio.current_task()
    assert task is not None
    with suppress(NotImplementedError):  # Windows has no SIGTERM to handle.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    async with Node(settings) as node:
        await node.settle_organiser_token(os.environ.get("BOTYARD_ORGANISER_TOKEN"))
        log.info("listening", address=str(node.address))
        await node.watch()
