"""From what the user typed to an adapter."""

from pathlib import Path

from botyard_server.store.port import Store


def make_store(location: str) -> Store:
    """A file's path, or a Redis URL. Only the adapter that is needed is imported."""
    if "://" in location:
        from botyard_server.store.redis import RedisStore

        return RedisStore(location)
    from botyard_server.store.sqlite import SqliteStore

    return SqliteStore(Path(location).expanduser())
