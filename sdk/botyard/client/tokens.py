"""Tokens saved on this machine. Each is filed under its server's address, and is sent nowhere else."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from botyard._errors import InputError
from botyard.client.address import Address

Role = Literal["bot", "organiser"]


def home() -> Path:
    if chosen := os.environ.get("BOTYARD_HOME"):
        return Path(chosen)
    return (
        Path(os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA") or Path.home() / ".config")
        / "botyard"
    )


def token_path(role: Role, address: Address) -> Path:
    host = "localhost" if address.is_loopback or address.host in ("0.0.0.0", "[::]") else address.host
    return home() / f"{role}-{re.sub(r'[^A-Za-z0-9.-]', '_', host)}-{address.port}.token"


def find_token(given: str | None, role: Role, nodes: Sequence[Address]) -> str:
    """The one given, else the environment's, else the saved one, else none."""
    paths = (token_path(role, node) for node in nodes)
    token = given or os.environ.get("BOTYARD_TOKEN") or next(filter(None, map(read_secret, paths)), "")
    if not re.fullmatch(r"[!-~]*", token.strip()):
        raise InputError("That token has characters that no token has. Copy it again.")
    return token.strip()


def read_secret(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8").strip()
    except OSError:
        return None


def write_secret(path: Path, text: str) -> None:
    """Only its owner can read it, from its first byte on."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)
        with open(os.open(partial, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), "wb") as file:
            file.write(text.encode())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
