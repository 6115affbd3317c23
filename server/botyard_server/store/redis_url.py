"""Reads the URL of a single Redis, a Sentinel group or a Cluster."""

from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from botyard import InputError
from botyard._errors import nearest

Address = tuple[str, int]
SCHEMES = ("redis", "rediss", "redis+sentinel", "rediss+sentinel")
TLS_SETTINGS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
SETTINGS = (*TLS_SETTINGS, "sentinel_password")


@dataclass(frozen=True)
class RedisUrl:
    addresses: list[Address]
    # The name that the sentinels know the master by. None without Sentinel.
    service: str | None
    # Arguments for a connection to Redis, and to a sentinel.
    connection: dict[str, Any] = field(repr=False)
    sentinel_connection: dict[str, Any] = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        """Its errors never repeat the URL, which may hold a password."""
        scheme, _, rest = url.partition("://")
        if scheme not in SCHEMES:
            raise InputError(f"A store's URL cannot start with {scheme}://. {nearest(scheme, SCHEMES)}")
        sentinel = scheme.endswith("+sentinel")
        rest, _, query = rest.partition("?")
        user, _, rest = rest.rpartition("@")
        hosts, _, path = rest.partition("/")
        service, _, database = path.partition("/") if sentinel else (None, "", path)
        if sentinel and not service:
            raise InputError(f"The store's URL needs the master's name: {scheme}://HOST:PORT,HOST:PORT/NAME.")
        try:
            parts = [urlsplit(f"//{host}") for host in hosts.split(",")]
            addresses = [
                (each.hostname or "localhost", each.port or (26379 if sentinel else 6379)) for each in parts
            ]
            number = int(database or 0)
        except ValueError:
            raise InputError("The store's URL should be like redis://:PASSWORD@HOST:PORT/0.") from None
        settings = dict(parse_qsl(query))
        for name in settings:
            if name not in SETTINGS:
                raise InputError(f"The store's URL has no setting {name!r}. {nearest(name, SETTINGS)}")
        tls: dict[str, Any] = {name: settings[name] for name in TLS_SETTINGS if name in settings}
        tls = {"ssl": True, **tls} if scheme.startswith("rediss") else {}
        username, _, password = user.partition(":")
        login = {"username": unquote(username) or None, "password": unquote(password) or None, "db": number}
        return cls(addresses, service, tls | login, tls | {"password": settings.get("sentinel_password")})

    def __str__(self) -> str:
        return "Redis at " + ",".join(f"{host}:{port}" for host, port in self.addresses)
