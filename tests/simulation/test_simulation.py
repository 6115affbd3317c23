"""A few seconds of the simulation, and that it repeats itself and can fail."""

import asyncio
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.simulation.loop import Violation
from tests.simulation.network import PING_S
from tests.simulation.planted import BUGS, CONTEST_BUGS, RARE_BUGS
from tests.simulation.run import is_contest, simulate
from tests.simulation.scripted import on_virtual_time
from tests.simulation.search import search_here

ROOT = Path(__file__).parents[2]


def command(*arguments, hash_seed="random"):
    return subprocess.run(
        [sys.executable, "-m", "tests.simulation", *arguments],
        cwd=ROOT,
        env=os.environ | {"PYTHONHASHSEED": hash_seed},
        capture_output=True,
        text=True,
        check=True,
    ).stdout


def test_a_cluster_survives_a_few_seconds_of_it():
    output = command("--seconds", "4", "--jobs", "1", "--first-seed", "0")
    assert re.search(r"^[1-9][\d,]* crashes and freezes$", output, re.M) and "Every seed passed" in output


@pytest.mark.parametrize("seed", [3, 6], ids=["a tournament", "a contest"])
def test_a_seed_repeats_exactly_in_other_processes_with_other_hashes(seed):
    trace = command("--seed", str(seed), hash_seed="1")
    assert trace == command("--seed", str(seed), hash_seed="2") and "FAULT" in trace
    other, same = simulate(4)[1], simulate(seed)[1]  # Neither the trace nor an earlier run changes it.
    assert same in trace and other not in trace


@pytest.mark.parametrize(
    "plant",
    [pytest.param(plant, marks=[pytest.mark.long] * (plant in RARE_BUGS)) for plant in BUGS | CONTEST_BUGS],
    ids=lambda plant: plant.__name__,
)
def test_a_planted_bug_is_found(plant, monkeypatch):
    """No seed is pinned, since any change to the server gives each seed another run."""
    plant(monkeypatch.setattr)
    for seed in (seed for seed in range(200) if is_contest(seed) == (plant in CONTEST_BUGS)):
        try:
            simulate(seed)
        except Violation as violation:
            if re.search((BUGS | CONTEST_BUGS)[plant], str(violation)):
                return
    pytest.fail("No seed finds it.")


def test_a_failure_prints_a_seed_that_repeats_it(monkeypatch, capsys):
    next(iter(BUGS))(monkeypatch.setattr)
    _, failures, _ = search_here(first_seed=0, step=1, seconds=200, max_failures=1)
    [(seed, error)] = failures.items()
    assert f"Seed {seed} fails. {error}" in capsys.readouterr().out
    with pytest.raises(Violation) as again:
        simulate(seed)
    assert error == f"Violation: {again.value}"


@on_virtual_time
async def test_only_an_unbroken_silence_breaks_a_stream(cluster):
    await cluster.connect("anne")
    node = cluster.nodes[0]
    for _ in range(10):
        node.freeze()
        await asyncio.sleep(1)
        node.thaw()
        await asyncio.sleep(0.3)
    assert len(node.calls) == 1
    node.freeze()
    await asyncio.sleep(max(PING_S) + 1)
    assert not node.calls
