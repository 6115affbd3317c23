"""Where the site listens."""

import socket
from contextlib import AbstractContextManager

from botyard.client.address import Address

HOST, USUAL_PORT = "127.0.0.1", 7701


def site_of(server: str, listen: str | None, seats: bool) -> AbstractContextManager[str]:
    """Entering starts its process, and gives its URL."""
    from botyard_server.web.process import run_site

    return run_site(server, listen or free_or_any(Address(HOST, USUAL_PORT)), seats)


def free_or_any(wanted: Address) -> str:
    """That address, or port 0 of its host if it is taken."""
    try:
        socket.create_server((wanted.host, wanted.port)).close()
    except OSError:
        return f"{wanted.host}:0"
    return wanted.target
