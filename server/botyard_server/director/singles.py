"""Matches outside any tournament: those that the organiser starts, and guests' practice."""

import json
import secrets
from collections.abc import Iterable
from dataclasses import replace
from random import SystemRandom

from botyard import InputError, load_game
from botyard.match.clock import DEFAULT_CLOCK, MAX_SECONDS, Clock
from botyard.match.documents import from_json, to_json
from botyard.match.seeds import new_seed
from botyard.match.summary import Setup
from botyard.v1.organise_pb2 import StartMatchRequest
from botyard.v1.play_pb2 import Practice
from botyard.v1.stored_pb2 import Order
from botyard_server.director.accounts import Accounts
from botyard_server.director.attendance import Attendance
from botyard_server.director.directory import ORDERS, Directory
from botyard_server.director.dispatch import Dispatcher
from botyard_server.director.ledger import Ledger
from botyard_server.director.scheduler import plays
from botyard_server.relay import players
from botyard_server.relay.network import Network

MAX_WAITING = 10_000
MAX_PRACTICE = 64
PRACTICE_CLOCK = Clock(1800_000, 120_000)
GRACE_S, GUEST_GRACE_S = 120.0, 15.0


class Singles:
    def __init__(
        self,
        ledger: Ledger,
        directory: Directory,
        accounts: Accounts,
        dispatcher: Dispatcher,
        network: Network,
    ) -> None:
        self._waiting: dict[str, tuple[Order, list[str]]] = {}
        self._ledger = ledger
        self._directory = directory
        self._accounts = accounts
        self._dispatcher = dispatcher
        self._house = network.roster.house
        self._attendance = Attendance(network)

    def load(self, orders: Iterable[Order]) -> None:
        self._waiting = {order.match_id: (order, list(order.players)) for order in orders}

    def advance(self) -> None:
        dispatcher = self._dispatcher
        for id, (order, seats) in list(self._waiting.items()):
            absent = self._attendance.absent(id, seats, order.grace_s)
            if absent is None or not all(dispatcher.is_free(player) or player in absent for player in seats):
                continue
            if lane := dispatcher.place(seats):
                del self._waiting[id]
                dispatcher.start(from_json(Setup, order.setup_json), seats, lane, absent, order.grace_s)
        self._attendance.keep_only(set(self._waiting))

    async def start_match(self, request: StartMatchRequest) -> str:
        grace_s = request.grace_s if request.HasField("grace_s") else GRACE_S
        if not 0 <= grace_s <= MAX_SECONDS:
            raise InputError(f"The grace must be from 0 to {MAX_SECONDS:,} seconds, not {grace_s}.")
        if len(self._waiting) >= MAX_WAITING:
            raise InputError(f"{MAX_WAITING:,} matches are already waiting for their bots.")
        setup = _setup(f"match-{secrets.token_hex(8)}", request, len(request.bots))
        bots = [(await self._accounts.find(name)).name for name in request.bots]
        if len(set(bots)) < len(bots):
            raise InputError("A bot cannot have two seats in one match.")
        setup = replace(setup, bots=bots, seed=request.seed if request.HasField("seed") else setup.seed)
        self._queue(setup, [players.account(bot) for bot in bots], grace_s)
        return setup.id

    async def practise(self, request: Practice) -> None:
        """The gateway has made `key` the match's id, and `name` the guest's."""
        if await self._directory.listings([request.key]) != [None]:
            return  # The guest is coming back to it.
        setup = _setup(request.key, request, request.players or None)
        clock = Clock.parse(setup.clock)
        if (
            not clock
            or clock.bank_ms > PRACTICE_CLOCK.bank_ms
            or clock.increment_ms > PRACTICE_CLOCK.increment_ms
        ):
            raise InputError(f"A practice match needs a clock of at most {PRACTICE_CLOCK}.")
        house = [
            (session.name, player) for player, session in self._house.items() if plays(session, setup.game)
        ]
        if len(house) < len(setup.bots) - 1:
            raise InputError(
                f"This practice needs {len(setup.bots) - 1} house bots, and the server has {len(house)}. "
                "Its organiser can start it with --house."
            )
        if (
            sum(id.startswith("practice-") for id in [*self._dispatcher.running, *self._waiting])
            >= MAX_PRACTICE
        ):
            raise InputError(f"The house is already playing {MAX_PRACTICE} guests. Try again soon.")
        rng = SystemRandom()
        seats = rng.sample(house, len(setup.bots) - 1)
        seats.insert(rng.randrange(len(setup.bots)), (request.name, players.guest(setup.id)))
        self._queue(
            replace(setup, bots=[name for name, _ in seats]), [player for _, player in seats], GUEST_GRACE_S
        )

    def _queue(self, setup: Setup, seats: list[str], grace_s: float) -> None:
        order = Order(match_id=setup.id, setup_json=to_json(setup), players=seats, grace_s=grace_s)
        self._waiting[setup.id] = (order, seats)
        self._ledger.put(ORDERS, setup.id, order.SerializeToString())
        self._dispatcher.announce(replace(setup.running(), status="waiting"))


def _setup(id: str, request: StartMatchRequest | Practice, seats: int | None) -> Setup:
    """With the seats still empty."""
    try:
        options = json.loads(request.options_json or "{}")
    except (ValueError, RecursionError):
        options = None
    if not isinstance(options, dict):
        raise InputError("The options must be a JSON object.")
    game = load_game(request.game[:100], seats, options)
    return Setup(
        id=id,
        game=request.game,
        bots=[""] * game.players,
        seed=new_seed(),
        game_version=game.version,
        options=game.options,
        clock=str(Clock.parse(request.clock or DEFAULT_CLOCK) or "none"),
    )
