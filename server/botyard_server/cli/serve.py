"""The `serve` command."""

from pathlib import Path
from typing import Annotated

import typer

from botyard import InputError
from botyard.cli.common import DEFAULT_SERVER


def serve(
    store: Annotated[
        str, typer.Option(envvar="BOTYARD_STORE", metavar="FILE|URL", help="An SQLite file, or a Redis URL.")
    ] = "botyard.sqlite",
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Port 0 picks a free one.")
    ] = DEFAULT_SERVER,
    invite: Annotated[
        str | None,
        typer.Option(envvar="BOTYARD_INVITE", metavar="CODE", help="Let people register with this code."),
    ] = None,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The certificate chain, as PEM.")
    ] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key, as PEM.")] = None,
    insecure: Annotated[bool, typer.Option("--insecure", help="Listen beyond loopback without TLS.")] = False,
    metrics: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Serve Prometheus metrics.")
    ] = None,
    max_matches: Annotated[
        int, typer.Option(min=1, max=10**6, help="On this node; further ones wait.")
    ] = 5000,
    allowance: Annotated[
        float,
        typer.Option(min=0, max=60, metavar="SECONDS", help="Taken off each decision, for the network."),
    ] = 0.05,
    no_site: Annotated[bool, typer.Option("--no-site", help="Run no site.")] = False,
) -> None:
    """Run a server. Start it again on the same store, and it goes on where it was."""
    from botyard_server import local
    from botyard_server.gateway.listener import Tls
    from botyard_server.node import NodeSettings

    if (tls_cert is None) != (tls_key is None):
        raise InputError("TLS needs both --tls-cert and --tls-key.")
    settings = NodeSettings(
        store,
        listen,
        tls=Tls(tls_cert, tls_key) if tls_cert and tls_key else None,
        insecure=insecure,
        invite=(invite or "").strip() or None,
        allowance_s=allowance,
        max_matches=max_matches,
    )
    local.serve(settings, metrics)
