"""Line charts. Lines are told apart as seats are: by colour, and by a shape at the end."""

from collections.abc import Sequence
from math import ceil, floor, log10

from markupsafe import Markup

from botyard.games._svg import SEAT_COLOURS, element, points, seat_marker, text

Line = Sequence[tuple[float, float]]
LEFT, RIGHT, TOP, BOTTOM = 34, 14, 10, 22


def chart(lines: Sequence[Line], label: str, width: int, height: int, band: Line = ()) -> Markup:
    """`band` is an outline to shade. The page's script may move the cursor between the plot's edges."""
    everything = [point for line in (*lines, band) for point in line] or [(0, 0)]
    last = max(1, *(x for x, _ in everything))
    levels = _ticks(min(y for _, y in everything), max(y for _, y in everything))
    right, bottom = width - RIGHT, height - BOTTOM

    def at(x: float, y: float) -> tuple[float, float]:
        share = (y - levels[0]) / (levels[-1] - levels[0])
        return LEFT + (right - LEFT) * x / last, bottom - (bottom - TOP) * share

    parts = []
    for level in levels:
        _, y = at(0, level)
        parts.append(element("line", x1=LEFT, x2=right, y1=y, y2=y))
        parts.append(text(LEFT - 7, y + 4, f"{level:,}", text_anchor="end"))
    for mark in (mark for mark in _ticks(0, last) if mark <= last):
        parts.append(text(at(mark, 0)[0], height - 4, f"{mark:,}", text_anchor="middle"))
    if band:
        outline = points(at(*point) for point in band)
        parts.append(element("polygon", points=outline, fill=SEAT_COLOURS[0], opacity=0.18))
    for index, line in enumerate(lines):
        colour = SEAT_COLOURS[index % len(SEAT_COLOURS)]
        parts.append(element("polyline", points=points(at(*point) for point in line), stroke=colour))
    parts += [seat_marker(index, *at(*line[-1]), 6) for index, line in enumerate(lines) if line]
    plot = element("rect", x=LEFT, y=TOP, width=right - LEFT, height=bottom - TOP, fill="none")
    parts += [plot, element("path", d=f"M{LEFT} {TOP}V{bottom}")]
    return Markup(element("svg", *parts, viewBox=f"0 0 {width} {height}", role="img", aria_label=label))


def _ticks(low: float, high: float) -> list[int]:
    """Two to seven round whole numbers that span the range."""
    rough = max(1, (high - low) / 5)
    unit = 10 ** floor(log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = floor(low / step)
    return [step * index for index in range(first, max(first + 1, ceil(high / step)) + 1)]
