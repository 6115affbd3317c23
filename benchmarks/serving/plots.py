"""The plots of docs/performance.md. This needs matplotlib."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.serving.cases import Case
from benchmarks.serving.report import Results

PLOTS = {
    "cpu-per-decision": ("floor", "floor-tuned", "boardgameio", "colyseus", "singly", "floor-many", "many"),
    "cpu-at-scale": ("singly", "trias", "two-nodes", "four-nodes", "many", "tenfold", "history"),
}
COLOURS = {"sqlite": "#2a6fb0", "redis": "#d1722e", "": "#9aa0a6"}


def draw_all(results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, wanted in PLOTS.items():
        if cases := [case for each in wanted for case in results.samples if case.name == each]:
            with rc_context({"axes.spines.top": False, "axes.spines.right": False, "font.size": 9}):
                _draw(results, cases).savefig(folder / f"{name}.png", dpi=110)


def _draw(results: Results, cases: list[Case]) -> Figure:
    figure = Figure(figsize=(7.5, 0.8 + 0.3 * len(cases)), layout="constrained")
    axes = figure.subplots()
    for row, case in enumerate(cases):
        middle, all_cpu = results.median(case).cpu, [sample.cpu for sample in results.samples[case]]
        axes.barh(row, middle, color=COLOURS[case.store])
        axes.plot([min(all_cpu), max(all_cpu)], [row, row], color="black", linewidth=1)
        axes.text(max(all_cpu), row, f"  {middle:,.0f}", verticalalignment="center")
    axes.set_yticks(range(len(cases)), [case.label for case in cases])
    axes.set_xlabel("Server CPU per decision, µs: median and range. Less is better.")
    axes.invert_yaxis()
    axes.margins(x=0.1, y=0.02)
    return figure
