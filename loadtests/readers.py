"""Locust users that only read, with no token."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

import gevent
from locust import User, task

from botyard import BotyardError, Client
from loadtests import stats
from loadtests.worker import WORKER

WATCH_S = 30.0
PAUSE_S = (1.0, 3.0)


class Reader(User):
    abstract = True

    def on_start(self) -> None:
        self.server = Client(self.environment.host)
        while not WORKER.tournaments:
            gevent.sleep(0.2)

    def on_stop(self) -> None:
        self.server.close()

    def wait_time(self) -> float:
        return random.uniform(*PAUSE_S)

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        except BotyardError as error:
            stats.record(self.environment, name, error=error)
        else:
            stats.record(self.environment, name, time.monotonic() - began)


class MatchWatcher(Reader):
    """Picks a running match, and follows it for a while."""

    abstract = True

    @task
    def watch(self) -> None:
        running = []
        with self.timed("list running matches"):
            running = self.server.matches(
                tournament=random.choice(WORKER.tournaments), running=True, limit=50
            )
        if running:
            try:
                self._follow(random.choice(running).id)
            except BotyardError as error:
                stats.record(self.environment, "watch: update", error=error)

    def _follow(self, match: str) -> None:
        began = time.monotonic()
        for count, _ in enumerate(self.server.watch(match, patience=0)):
            seconds = time.monotonic() - began
            if count == 0:
                stats.record(self.environment, "watch: first view", seconds)
            else:
                stats.record(self.environment, "watch: update")
            if seconds > WATCH_S:
                return


class StandingsReader(Reader):
    """Asks for what a tournament's page shows."""

    abstract = True

    @task
    def read(self) -> None:
        tournament = random.choice(WORKER.tournaments)
        with self.timed("tournament"):
            self.server.tournament(tournament)
        with self.timed("standings"):
            self.server.standings(tournament, limit=100)
        with self.timed("list ended matches"):
            self.server.matches(tournament=tournament, limit=20)
