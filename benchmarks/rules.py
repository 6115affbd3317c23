"""What the rules cost, plain and compiled, beside OpenSpiel.

    python -m benchmarks.rules

It builds a wheel and installs it, with OpenSpiel, in a temporary environment. One worker there runs the wheel
and another runs this source tree, and they take turns, so that all figures see the same machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from botyard.games import Event, State, load_game
from botyard.games._build import is_compiled

ROOT = Path(__file__).parent.parent
GAMES = ("libertalia", "trias")
BUILDS = ("plain", "compiled")
PLAYERS = 4
ROUNDS = 9
SLICE_SECONDS = 0.15
NAMES = ["Anne", "Bart", "Cleo", "Dara"]
TIC_TAC_TOE, HEARTS = "python_tic_tac_toe", "hearts"
# A hand of hearts is 53 chance steps and 52 cards played, and in three hands of four 12 cards are passed.
# Our figures charge the deal to the decisions, so its figure must too.
HEARTS_STEPS_PER_DECISION = (53 + 52 + 9) / (52 + 9)

Job = tuple[str, str, str]  # The build, the measure and the game.
Batch = Callable[[], int]  # Does some work, and says how many units it was.


def decisions(name: str, rng: Random) -> Batch:
    """Whole matches at random, the deal included."""
    game, random = load_game(name, PLAYERS), rng.random

    def batch() -> int:
        state, made = game.start(str(random())), 0
        while to_move := state.to_move:
            legal = state.legal(to_move[0])
            state.apply(to_move[0], legal[int(random() * len(legal))])
            made += 1
        return made

    return batch


def peer_decisions(name: str, rng: Random) -> Batch:
    """The same loop. It counts steps, since asking which of them are chance would slow the peer down."""
    import open_spiel.python.games.tic_tac_toe  # noqa: F401 (it registers the game)
    import pyspiel

    game, random = pyspiel.load_game(name), rng.random

    def batch() -> int:
        state, made = game.new_initial_state(), 0
        while not state.is_terminal():
            legal = state.legal_actions()
            state.apply_action(legal[int(random() * len(legal))])
            made += 1
        return made

    return batch


def hosted(name: str, rng: Random) -> Batch:
    """All that a server asks of the rules: a view, the legal actions, the masked move and the events."""
    game, random = load_game(name, PLAYERS), rng.random

    def batch() -> int:
        state, made = game.start(str(random())), 0
        events: list[Event] = []
        state.events = events
        while to_move := state.to_move:
            seat = to_move[0]
            state.packed_view(seat)
            legal = state.legal(seat)
            action = legal[int(random() * len(legal))]
            state.mask(seat, action)
            state.apply(seat, action)
            for event in events:
                event.tell(NAMES)
            events.clear()
            made += 1
        return made

    return batch


def positions(name: str, rng: Random) -> list[State[Any]]:
    state, found = load_game(name, PLAYERS).start(str(rng.random())), []
    while state.to_move:
        found.append(state.clone())
        state.apply(state.to_move[0], rng.choice(state.legal(state.to_move[0])))
    return found


def clones(name: str, rng: Random) -> Batch:
    states = positions(name, rng)

    def batch() -> int:
        for state in states:
            state.clone()
        return len(states)

    return batch


def samples(name: str, rng: Random) -> Batch:
    game = load_game(name, PLAYERS)
    views = [state.view(state.to_move[0]) for state in positions(name, rng)]

    def batch() -> int:
        for view in views:
            game.sample(view, rng)
        return len(views)

    return batch


MEASURES = {
    "decision": decisions,
    "clone": clones,
    "sample": samples,
    "hosted": hosted,
    "peer": peer_decisions,
}


def work(build: str) -> None:
    """Answers each line of input with the CPU microseconds that one unit of that work takes."""
    if is_compiled() != (build == "compiled"):
        sys.exit(f"The {build} worker got the other build. Is there a C compiler?")
    rng = Random(0)
    for line in sys.stdin:
        measure, game = line.split()
        batch, units = MEASURES[measure](game, rng), 0
        start = time.process_time()
        while (spent := time.process_time() - start) < SLICE_SECONDS:
            units += batch()
        print(spent / units * 1e6, flush=True)


def install(folder: Path) -> Path:
    uv, python = [sys.executable, "-m", "uv", "--quiet"], folder / "bin" / "python"
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, "--refresh", ROOT, "open_spiel"], check=True)
    return python


def start_worker(python: Path, build: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [python, "-m", "benchmarks.rules", "--worker", build],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(ROOT / "sdk") if build == "plain" else ""},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )


def ask(worker: subprocess.Popen[str], measure: str, game: str) -> float:
    assert worker.stdin and worker.stdout
    print(measure, game, file=worker.stdin, flush=True)
    return float(worker.stdout.readline() or sys.exit("A worker has stopped."))


def measure_all(python: Path) -> dict[Job, float]:
    jobs = [(build, measure, game) for game in GAMES for build in BUILDS for measure in list(MEASURES)[:-1]]
    jobs += [("plain", "peer", TIC_TAC_TOE), ("plain", "peer", HEARTS)]
    with start_worker(python, "plain") as plain, start_worker(python, "compiled") as compiled:
        workers = {"plain": plain, "compiled": compiled}
        rounds = [[ask(workers[job[0]], *job[1:]) for job in jobs] for _ in range(ROUNDS)]
    return {job: median(costs) for job, costs in zip(jobs, zip(*rounds, strict=True), strict=True)}


def report(cost: dict[Job, float]) -> None:
    tic_tac_toe, hearts_step = cost["plain", "peer", TIC_TAC_TOE], cost["plain", "peer", HEARTS]
    hearts = hearts_step * HEARTS_STEPS_PER_DECISION
    print("| CPU µs, four players | Decision | Clone | Sample | Hosted decision |\n|---|---|---|---|---|")
    for game in GAMES:
        for build in BUILDS:
            cells = " | ".join(f"{cost[build, measure, game]:.1f}" for measure in list(MEASURES)[:-1])
            print(f"| {game}, {build} | {cells} |")
    print(f"| OpenSpiel tic-tac-toe, Python | {tic_tac_toe:.1f} | | | |")
    print(f"| OpenSpiel hearts, C++ | {hearts:.1f} | | | |")
    print(f"| The same, with each card dealt counted as a decision | {hearts_step:.1f} | | | |")

    print("\n| Ratio of costs | Measured | Target | Met |\n|---|---|---|---|")
    for game, of_tic_tac_toe, of_hearts in (("libertalia", 0.25, 1.0), ("trias", 0.5, 2.5)):
        plain, compiled = cost["plain", "decision", game], cost["compiled", "decision", game]
        for label, ratio, target in (
            ("plain decision / tic-tac-toe", plain / tic_tac_toe, of_tic_tac_toe),
            ("plain clone / plain decision", cost["plain", "clone", game] / plain, 1.0),
            ("compiled decision / hearts", compiled / hearts, of_hearts),
            ("compiled clone / compiled decision", cost["compiled", "clone", game] / compiled, 1.0),
        ):
            met = "yes" if ratio <= target else "no"
            print(f"| {game}: {label} | {ratio:.2f} | at most {target:g} | {met} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", type=Path, help="use this environment, which has the wheel and OpenSpiel")
    parser.add_argument("--worker", choices=BUILDS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.worker:
        work(arguments.worker)
        return
    with tempfile.TemporaryDirectory() as folder:
        report(measure_all(arguments.python or install(Path(folder))))


if __name__ == "__main__":
    main()
