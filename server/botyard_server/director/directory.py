"""The director's lane as any node reads it: tokens, bots, and where each match is."""

import zlib
from hashlib import sha256

from botyard import NotFound, Record
from botyard.match.documents import from_json, to_json
from botyard.match.record import summary_of
from botyard.tournament.names import name_key
from botyard.v1.stored_pb2 import Account, Listing
from botyard_server.hosting.journal import RECORDS
from botyard_server.relay.peers import DIRECTOR
from botyard_server.store.port import Store

# Tables. ACCOUNTS and TOURNAMENTS are also the logs that list their keys in order.
ACCOUNTS = "accounts"  # name key: Account
TOKENS = "tokens"  # token hash: the holder's name
SERVER = "server"  # "organiser": the hash of the organiser's token
TOURNAMENTS = "tournaments"  # id: StoredTournament
ACTIVE = "active"  # the ids of tournaments that have not ended
SUMMARIES = "summaries"  # id: the summary of one that has
LISTINGS = "listings"  # match id: Listing
ORDERS = "orders"  # match id: Order, until its result is in
CURSORS = "cursors"  # lane: how many of its results have been read
REPLIES = "replies"  # call id: the response to a call that changed something

ORGANISER = ""  # No bot's name is empty.


def hash_token(token: str) -> str:
    """Tokens are long and random, so a plain hash is enough."""
    return sha256(token.encode(errors="replace")).hexdigest()


def tournament_log(tournament: str) -> str:
    return f"tournament/{tournament}"


def matches_log(tournament: str = "", bot: str = "") -> str:
    """The ids of ended matches: a bot's, else a tournament's, else all."""
    return f"matches/bot/{name_key(bot)}" if bot else f"matches/of/{tournament}" if tournament else "matches"


class Directory:
    def __init__(self, store: Store) -> None:
        self.store = store

    async def holder(self, token_hash: str) -> str | None:
        name = await self.store.get_one(DIRECTOR, TOKENS, token_hash)
        return None if name is None else name.decode()

    async def accounts(self, names: list[str]) -> list[Account | None]:
        found = await self.store.get(DIRECTOR, ACCOUNTS, [name_key(name) for name in names])
        return [Account.FromString(data) if data else None for data in found]

    async def listings(self, match_ids: list[str]) -> list[Listing | None]:
        found = await self.store.get(DIRECTOR, LISTINGS, match_ids)
        return [Listing.FromString(data) if data else None for data in found]

    async def listing(self, match_id: str) -> Listing:
        [listing] = await self.listings([match_id])
        if listing is None:
            raise NotFound(f"There is no match {match_id[:200]!r}.")
        return listing

    async def record(self, match_id: str) -> bytes | None:
        """None until the match has ended."""
        lane = (await self.listing(match_id)).lane
        packed = await self.store.get_one(lane, RECORDS, match_id) if lane else None
        return zlib.decompress(packed) if packed else None

    async def result(self, match_id: str) -> bytes | None:
        """The ended match as JSON. This does not wait for the director to hear of it."""
        try:
            record = await self.record(match_id)
        except NotFound:
            return None
        return to_json(summary_of(from_json(Record, record))) if record else None
