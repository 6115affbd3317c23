"""The pictures of the tokens and the ship."""

from botyard.games._svg import INK, element

SEA, DEEP, PANEL = "#14405a", "#0d2c40", "#1d516e"
PAPER, WOOD, DARK_WOOD = "#f7edd5", "#8a5630", "#5e3820"
GOLD, MIST, RED = "#ffcf4d", "#bcd6e4", "#b5352b"


def _shape(path: str, fill: str = "none", stroke: str = INK, width: float = 1.2) -> str:
    return element("path", d=path, fill=fill, stroke=stroke, stroke_width=width)


# Each fits a disc of radius 20 around the origin: the disc's colour, and what is on it.
_TOKENS = {
    "chest": (
        "#ffdf80",
        _shape("M-13 10V-3Q-13-11-5-11H5Q13-11 13-3V10Z", WOOD)
        + _shape("M-13-1H13M-7-10V10M7-10V10")
        + _shape("M-3-4H3V4H-3Z", GOLD),
    ),
    "jewel": (
        "#d5f5f2",
        _shape("M-8-10H8L14-3L0 14L-14-3Z", "#1fb5a8")
        + _shape("M-14-3H14M-3-10L-6-3L0 14L6-3L3-10", width=0.9),
    ),
    "goods": (
        "#eadcc0",
        _shape("M-8-13H8Q14 0 8 13H-8Q-14 0-8-13Z", "#b9814a") + _shape("M-10-6H10M-10 6H10", width=2.2),
    ),
    "map": (
        "#cfe8b8",
        _shape("M-13-9L-4-11L4-9L13-11V9L4 11L-4 9L-13 11Z", "#fffaea")
        + _shape("M-10 6Q-8-4-4 1T1-1", stroke=DARK_WOOD)
        + _shape("M3-6L10 1M10-6L3 1", stroke=RED, width=2.4),
    ),
    "relic": (
        "#6b3d8f",
        _shape("M-6 13V7C-17 2-12-13 0-13S17 2 6 7V13Z", "#f3eefa")
        + _shape("M-8-2a3 3 0 1 0 6 0a3 3 0 1 0-6 0M2-2a3 3 0 1 0 6 0a3 3 0 1 0-6 0", INK)
        + _shape("M-2 8V13M2 8V13"),
    ),
    "saber": (
        "#56677a",
        _shape("M-7 4Q6-4 11-14Q14 0-3 9Z", "#ffffff")
        + _shape("M-10 1L0 12M-6 7L-12 12", stroke=GOLD, width=3),
    ),
    "officer": (
        RED,
        _shape("M-7 1V7Q0 18 7 7V1Z", "#f3cfa8")
        + _shape("M-16 3Q-9-1-7-9Q0-15 7-9Q9-1 16 3Q0 6-16 3Z", INK, GOLD)
        + _shape("M0-7L2-4L0-1L-2-4Z", GOLD, GOLD),
    ),
}


def token(kind: str, x: float, y: float, radius: float) -> str:
    colour, picture = _TOKENS[kind]
    return element(
        "g",
        element("circle", r=20, fill=colour, stroke=DEEP, stroke_width=1.5),
        picture,
        transform=f"translate({x:g} {y:g}) scale({radius / 20:g})",
        stroke_linejoin="round",
        stroke_linecap="round",
    )


def ship(width: int, deck: int, keel: int) -> str:
    """Seen from the side. Cards stand on the deck, in front of the sails."""
    masts = [_mast(width * share, deck, height) for share, height in ((0.27, 132), (0.5, 152), (0.73, 132))]
    bow = width - 14
    rail = f"M14 {deck - 26}H52L60 {deck}H{bow - 56}L{bow} {deck - 22}"
    hull = f"{rail}Q{bow - 20} {keel} {bow - 90} {keel}H70Q24 {keel} 14 {deck - 26}Z"
    ports = [
        element("circle", cx=x, cy=deck + 17, r=5, fill=DEEP, stroke=GOLD) for x in range(120, bow - 90, 80)
    ]
    waves = f"M0 {keel - 4}" + "q10-9 20 0t20 0" * (width // 40) + "v16H0Z"
    return "".join([*masts, _shape(hull, WOOD, DARK_WOOD, 3), *ports, _shape(waves, SEA, "none")])


def _mast(x: float, deck: int, height: int) -> str:
    top, drop = deck - height, height - 42
    sail = f"M{x - 58:g} {top + 22}h116q14 {drop // 2} 6 {drop}q-64-14-128 0q14-44 6-{drop}Z"
    return (
        _shape(f"M{x:g} {deck}V{top}", stroke=DARK_WOOD, width=5)
        + _shape(sail, "#8fb0c2", "none")
        + _shape(f"M{x + 2:g} {top}l30 7l-30 8Z", RED, "none")
    )
