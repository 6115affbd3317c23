"""Placing the parts of the drawing."""

from collections.abc import Sequence
from math import ceil

from botyard.games._svg import element, text
from botyard.games.libertalia._artwork import PAPER

GAP = 8
# Markup that starts at the origin, and its height.
Block = tuple[str, int]


def at(x: float, y: float, markup: str) -> str:
    return element("g", markup, transform=f"translate({x:g} {y:g})")


def grid(cells: Sequence[str], across: int, width: int, height: int) -> Block:
    placed = [
        at(i % across * (width + GAP), i // across * (height + GAP), cell) for i, cell in enumerate(cells)
    ]
    return "".join(placed), ceil(len(cells) / across) * (height + GAP) - GAP


def frame(width: int, height: int, **attributes: str | float | None) -> str:
    return element("rect", width=width, height=height, rx=8, **attributes)


def heading(title: str) -> Block:
    return text(0, 16, title, fill=PAPER, font_size=16, font_weight=600), 16


def fitted(x: float, y: float, content: str, size: int, room: int, **attributes: str | float | None) -> str:
    """Text that is squeezed if it might overflow. The reader's font is unknown, so the guess is generous."""
    width = size * (0.64 if "font_weight" in attributes else 0.54)
    if sum(width if character < "\u2e80" else size for character in content) > room:
        attributes |= {"textLength": room, "lengthAdjust": "spacingAndGlyphs"}
    return text(x, y, content, font_size=size, **attributes)
