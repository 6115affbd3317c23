"""Options that several of the organisers' commands take."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from botyard import InputError

if TYPE_CHECKING:
    from botyard_server.gateway.listener import Tls

MEMORY_MIB = 2048

TournamentPath = Annotated[Path, typer.Argument(metavar="FILE", help="The tournament file.")]
# Unlike the authors' --server, this one can tell what was typed from what the environment says.
Server = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="By default BOTYARD_SERVER, else the server on this machine."),
]
Folder = Annotated[
    Path | None, typer.Option("--out", metavar="FOLDER", help="The folder of a run, instead of a server.")
]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, max=512, help="Matches that launched bots play at once. By default, one per core."),
]
Memory = Annotated[
    int, typer.Option(min=1, max=2**24, metavar="MIB", help="The cap for each bot, in a sandbox.")
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The code page of a list that is not Unicode. By default windows-1252."
    ),
]
NameColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column with the names, if it is not found.")
]
TlsCert = Annotated[Path | None, typer.Option(metavar="FILE", help="The certificate chain, as PEM.")]
TlsKey = Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key, as PEM.")]
SiteAddress = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Implies --site. By default 127.0.0.1:7701, or any free port."),
]
Insecure = Annotated[bool, typer.Option("--insecure", help="Listen beyond loopback without TLS.")]


def group(help: str) -> typer.Typer:
    return typer.Typer(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def read_tls(certificate: Path | None, key: Path | None) -> "Tls | None":
    if certificate is None and key is None:
        return None
    if certificate is None or key is None:
        raise InputError("TLS needs both --tls-cert and --tls-key.")
    from botyard_server.gateway.listener import Tls

    return Tls(certificate, key)


def server_or_store(server: str | None, store: str | None, listens: bool) -> tuple[str | None, str | None]:
    """At most one of them. What was typed wins over the environment."""
    if server and (store or listens):
        raise InputError("With --server no server is started, so --store, --listen and TLS have no use.")
    if not (server or store or listens):
        server = os.environ.get("BOTYARD_SERVER") or None
    return (server, None) if server else (None, store or os.environ.get("BOTYARD_STORE") or None)


def default_out(file: Path) -> Path:
    return file.parent / (file.stem if file.suffix else f"{file.name}-results")


def results_folder(path: Path) -> Path:
    """A tournament's file stands for the folder that its run has by default."""
    return default_out(path) if path.suffix.lower() == ".toml" and path.is_file() else path
