"""`botyard worker` and `serve --workers`, as real processes."""

import os
import signal
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from botyard import Client
from loadtests.processes import free_port
from tests.support.programs import BOTYARD
from tests.support.waiting import until
from tests.support.workers import WorkerProcess, descendants, have_ended
from tests.worker.bots import FIRST_OF_LADDER, contest, pausing, python

LADDER = {"format": "ladder", "matches_per_day": 1}


class Venue:
    def __init__(self, group, *flags):
        self.group, self.folder = group, group.folder
        self.node = group.node(group.folder / "store.sqlite", *flags)
        self.client = group.enter_context(Client(str(self.node.address), self.node.token))

    def worker(self, name):
        log, token = self.folder / f"{name}.log", self.client.add_worker(name)
        return self.group.enter_context(WorkerProcess(log, self.node.address, token))

    def begin_ladder(self, pause_s):
        """Returns while Ann is asleep in its one match, or nearly."""
        self.client.create_tournament(contest(LADDER, settle=1))
        for name, code in (("ann", pausing(pause_s, FIRST_OF_LADDER)), ("ben", python())):
            (file := self.folder / f"{name}.py").write_text(code)
            self.client.add_bot(name)
            assert self.client.submit(file, bot=name).status == "accepted"
        # In some deals only Ben's first answer and her own two come before she sleeps.
        until(lambda: self.node.metrics()["botyard_decisions_total"] >= 3, what="the match to begin")

    def result(self):
        until(lambda: self.client.match(FIRST_OF_LADDER).status != "running", 90, "the match to end")
        record = self.client.record(FIRST_OF_LADDER)
        assert (record.status, record.forfeits) == ("finished", [None, None])
        return record


def is_worker(pid):
    with suppress(OSError):
        return b"--end-with-parent" in Path(f"/proc/{pid}/cmdline").read_bytes()


def broken_bubblewrap(folder):
    (folder / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions to make a namespace' >&2\nexit 1\n")
    (folder / "bwrap").chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


@pytest.mark.parametrize(
    "command", [["worker", "--token", "any", "--server"], ["serve", "--workers", "1", "--listen"]]
)
def test_it_refuses_to_start_where_it_cannot_confine(tmp_path, command):
    done = subprocess.run(
        [BOTYARD, *command, f"127.0.0.1:{free_port()}"],
        env=os.environ | broken_bubblewrap(tmp_path),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "cannot confine bots here" in done.stderr and "No permissions to make a namespace" in done.stderr


def test_workers_on_one_machine_never_share_a_core_and_wait_for_their_server(group):
    cores = sorted(os.sched_getaffinity(0))[-2:]
    if len(cores) < 2:
        pytest.skip("needs two cores")
    venue = Venue(group)
    token = venue.client.add_worker("shared")
    venue.node.stop()

    def start(name):
        return group.enter_context(WorkerProcess(group.folder / name, venue.node.address, token))

    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores)
        workers = [start("one"), start("two")]
        until(lambda: all("trying again" in each.output() for each in workers))
        third = start("three")
    venue.node.start()
    assert sorted(each.wait_until_connected() for each in workers) == [[core] for core in cores]
    assert third.process.wait(60) == 2 and "never share a core" in third.output()


def test_a_frozen_worker_that_wakes_after_another_finished_its_match_is_ignored(group):
    venue = Venue(group)
    frozen = venue.worker("frozen")
    venue.begin_ladder(pause_s=8)
    frozen.freeze()
    bots = descendants(frozen.process.pid)
    other = venue.worker("other")
    record = venue.result()
    assert len(venue.node.events("worker lost")) == 1
    assert "moved here" in venue.client.match_log(record.id, bot="ann")
    other.kill()

    frozen.wake()
    until(lambda: have_ended(bots), what="its bots to be ended")
    until(
        lambda: (
            "connected" in [each.state for each in venue.client.workers().workers if each.name == "frozen"]
        )
    )
    frozen.process.terminate()
    assert frozen.process.wait(60) == 0  # So it has said all that it had to say.
    assert venue.client.record(record.id) == record
    assert "moved here" in venue.client.match_log(record.id, bot="ann")
    assert [match.id for match in venue.client.matches(tournament="cup")] == [record.id]
    assert len(venue.client.ratings("cup", "ann")) == 1


def test_sigterm_hands_a_long_match_back_and_a_revoked_worker_stops_and_says_so(group):
    venue = Venue(group)
    stopped = venue.worker("stopped")
    venue.begin_ladder(pause_s=600)
    bots = descendants(stopped.process.pid)
    stopped.process.terminate()
    revoked = venue.worker("revoked")
    assert stopped.process.wait(60) == 0 and have_ended(bots), stopped.output()
    venue.result()
    assert not venue.node.events("worker lost")

    venue.client.revoke_worker("revoked")
    assert revoked.process.wait(60) == 1
    assert "has been revoked" in revoked.output() and "Traceback" not in revoked.output()


@pytest.mark.long
def test_a_nodes_own_worker_ends_with_it_and_its_match_goes_on_after_a_restart(group):
    venue = Venue(group, "--workers", "1")
    venue.begin_ladder(pause_s=600)
    family = descendants(venue.node.process.pid)
    assert venue.node.stop() == 0
    until(lambda: have_ended(family), 10)
    venue.node.start()
    venue.result()
    assert not venue.node.events("worker lost")
    [worker] = [pid for pid in descendants(venue.node.process.pid) if is_worker(pid)]
    environment = Path(f"/proc/{worker}/environ").read_text()
    assert venue.node.token not in environment and "BOTYARD_STORE" not in environment
    os.kill(worker, signal.SIGKILL)
    until(lambda: len(venue.node.events("worker connected")) == 3, what="another worker")
    family = descendants(venue.node.process.pid)
    venue.node.kill()
    until(lambda: have_ended(family), 30)
