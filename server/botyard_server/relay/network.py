"""What every part of a node shares."""

from botyard_server.relay.calls import Calls
from botyard_server.relay.peers import Peers
from botyard_server.relay.relay import Relay
from botyard_server.relay.roster import Roster
from botyard_server.relay.steady import SteadyTime
from botyard_server.store.port import Store
from botyard_server.tasks import Tasks


class Network:
    def __init__(self, store: Store, tasks: Tasks, reconnect_s: float) -> None:
        self.store = store
        self.tasks = tasks
        self.time = SteadyTime(reconnect_s)
        self.peers = Peers(store, self.time)
        self.node = self.peers.node
        self.roster = Roster(store, self.time, self.peers, tasks)
        self.relay = Relay(store, self.time, self.node)
        self.calls = Calls(self.relay, self.peers, tasks)

    async def start(self) -> None:
        self.tasks.start(self.time.run())
        await self.roster.start()
        for work in (self.peers.run(), self.relay.run_sending(), self.relay.run_receiving()):
            self.tasks.start(work)
