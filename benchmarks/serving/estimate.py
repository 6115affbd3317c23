"""What 100,000 bots would need, worked out from the measured costs on Redis."""

import math
from dataclasses import dataclass
from random import Random
from statistics import fmean

from benchmarks.serving.cases import SEATS, Sample
from benchmarks.serving.history import new_referee
from benchmarks.serving.report import Results, table

BOTS = 100_000
THINK_S = (10.0, 1.0)
# The share of a core that a part should be planned to use.
HEADROOM = 0.6
NEEDS = ("crowd", "singly", "two-nodes")


@dataclass(frozen=True)
class Costs:
    """CPU is in µs."""

    decisions_per_think: float  # By each bot: most of the time it waits for the others.
    node_cpu: float
    write_cpu: float
    idle_cpu: float
    idle_kib: float
    kib: float
    # Per relayed decision, when each write carries only one.
    most_writes: float


def estimate(results: Results) -> str:
    found = results.on("redis")
    if not all(name in found for name in NEEDS):
        return ""
    (case, crowd), local, remote = (found["crowd"], found["singly"][1], found["two-nodes"][1])
    costs = Costs(
        decisions_per_think=_share_thinking(case.game),
        node_cpu=_node_cpu(remote),
        write_cpu=crowd.redis_cpu / crowd.redis_writes,
        idle_cpu=crowd.idle_cpu,
        idle_kib=crowd.idle_kib,
        kib=crowd.rss_mib * 1024 / case.bots,
        # A commit, and a parcel each way.
        most_writes=crowd.redis_writes + 2,
    )
    measured = [
        ["A decision, on the nodes: local; relayed", f"{_node_cpu(local):.0f} µs; {costs.node_cpu:.0f} µs"],
        ["An idle connection, with its pings", f"{costs.idle_cpu:.0f} µs a second, {costs.idle_kib:.0f} KiB"],
        ["A bot in a match", f"{costs.kib:.0f} KiB"],
        ["A small write, in Redis", f"{costs.write_cpu:.0f} µs"],
        ["A relayed decision in Redis, from busy nodes", f"{remote.redis_cpu:.1f} µs"],
        ["Decisions by each bot in each think time", f"{costs.decisions_per_think:.2f}"],
    ]
    columns = [_needs(costs, remote, think_s) for think_s in THINK_S]
    head = [f"Estimate for {BOTS:,} bots", *(f"Thinking {think_s:g} s" for think_s in THINK_S)]
    needs = ([name, *(column[name] for column in columns)] for name in columns[0])
    return f"{table(['Measured', 'Cost'], measured)}\n\n{table(head, needs)}\n\n{_first_limit(costs, remote)}"


def _share_thinking(game: str) -> float:
    """The mean share of a table's seats that are to move, in random play."""
    rng, shares = Random(0), []
    for number in range(20):
        referee = new_referee(game, number)
        while asked := list(referee.asked.items()):
            shares.append(len(asked) / SEATS)
            for seat, legal in asked:
                referee.answer(seat, rng.choice(legal))
    return fmean(shares)


def _node_cpu(sample: Sample) -> float:
    return sample.cpu - sample.redis_cpu


def _needs(costs: Costs, remote: Sample, think_s: float) -> dict[str, str]:
    rate = BOTS * costs.decisions_per_think / think_s
    playing, idle = rate * costs.node_cpu / 1e6, BOTS * costs.idle_cpu / 1e6
    least, most = rate * remote.redis_cpu / 1e6, rate * costs.most_writes * costs.write_cpu / 1e6
    return {
        "Decisions a second": f"{rate:,.0f}",
        "Cores for decisions, all relayed": f"{playing:.1f}",
        "Cores for connections": f"{idle:.1f}",
        f"Nodes, each {HEADROOM:.0%} of a core": f"{math.ceil((playing + idle) / HEADROOM)}",
        "Memory of all nodes": f"{BOTS * costs.kib / 2**20:.1f} GiB",
        "Cores for Redis: writes well batched; not at all": f"{least:.2f}; {most:.2f}",
    }


def _first_limit(costs: Costs, remote: Sample) -> str:
    """In bots that think for the longer time."""
    rate = costs.decisions_per_think / THINK_S[0]
    node = 1e6 / (rate * costs.node_cpu + costs.idle_cpu)
    unbatched, batched = 1e6 / (rate * costs.most_writes * costs.write_cpu), 1e6 / (rate * remote.redis_cpu)
    first = "a node's core" if node < unbatched else "Redis's core"
    return (
        f"With bots that think {THINK_S[0]:g} s, **{first} gives out first**. A node's is full at about "
        f"{round(node, -3):,.0f} bots. One Redis master's is full at between {round(unbatched, -3):,.0f} "
        f"and {round(batched, -3):,.0f}, by how well writes batch; more nodes mean smaller batches."
    )
