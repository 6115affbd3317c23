"""What all commands share. Keep this and every command's module quick to import: `--help` loads them all."""

from typing import Annotated, Any

import typer

DEFAULT_SERVER = "127.0.0.1:7700"

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document, and nothing else.")]
Server = Annotated[
    str,
    typer.Option(
        envvar="BOTYARD_SERVER",
        metavar="HOST:PORT",
        help="The server. Put tls:// first for TLS, and commas between several nodes.",
    ),
]
Token = Annotated[
    str | None, typer.Option(envvar="BOTYARD_TOKEN", help="By default, the one saved for this server.")
]


def print_json(document: Any) -> None:
    import json

    print(json.dumps(document, indent=2))
