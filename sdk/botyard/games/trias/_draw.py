"""A view as a picture: the seats above the map, and the cards and buttons below it."""

from collections.abc import Sequence

from botyard.games._svg import INK, element, picture, shorten, text, tooltip
from botyard.games.trias._art import ACCENT, MUTED, PANEL, PAPER, SEA, SHALLOWS, definitions, placed, use
from botyard.games.trias._cards import SUITS
from botyard.games.trias._cells import SUPPORTS, Phase
from botyard.games.trias._describe import status
from botyard.games.trias._draw_map import draw_map
from botyard.games.trias._events import counted
from botyard.games.trias._survey import scores_now
from botyard.v1.trias_pb2 import TriasView

WIDTH, HEIGHT = 960, 900
GAP = 10
SEATS_HEIGHT = 88
FOOT_HEIGHT = 112
FOOT_TOP = HEIGHT - FOOT_HEIGHT - GAP
CARD_WIDTH = 88


def draw(view: TriasView, names: Sequence[str], legal: Sequence[str]) -> str:
    map_top = SEATS_HEIGHT + GAP
    now = scores_now(view)
    return picture(
        WIDTH,
        HEIGHT,
        f"Trias. {status(view, names)}",
        SEA,
        definitions(len(view.seats)),
        draw_map(view, names, legal, (0, map_top, WIDTH, FOOT_TOP - map_top)),
        *(_seat(view, seat, names[seat], now) for seat in range(len(view.seats))),
        element("g", *_foot(view, names, legal), transform=placed(GAP, FOOT_TOP)),
    )


def _seat(view: TriasView, seat: int, name: str, now: list[int]) -> str:
    width = (WIDTH - GAP) / len(view.seats) - GAP
    shown, over = view.seats[seat], view.phase == Phase.OVER
    stands_out = now[seat] == max(now) if over else view.mover == seat
    outline = ACCENT if stands_out else None
    notes = (
        ["winner" if stands_out else ""]
        if over
        else [f"{now[seat]} if it ends", f"{shown.reserve} in reserve"]
    )
    return element(
        "g",
        tooltip(name),
        element("rect", width=width, height=SEATS_HEIGHT, rx=9, fill=PANEL, stroke=outline, stroke_width=3),
        use(f"seat{seat}", 23, 23, 0.65),
        text(44, 30, shorten(name, int((width - 54) / 13)), font_size=20, font_weight=600, fill=PAPER),
        text(12, 76, shown.score, font_size=36, font_weight=700, fill=ACCENT if stands_out else PAPER),
        *(
            text(width - 10, 58 + 19 * line, note, font_size=15, fill=MUTED, text_anchor="end")
            for line, note in enumerate(notes)
        ),
        transform=placed(GAP + seat * (width + GAP), GAP),
    )


def _foot(view: TriasView, names: Sequence[str], legal: Sequence[str]) -> list[str]:
    width = WIDTH - 2 * GAP
    parts = [
        element("rect", width=width, height=FOOT_HEIGHT, rx=9, fill=PANEL),
        text(16, 36, status(view, [shorten(name, 16) for name in names]), font_size=23, fill=PAPER),
        *(_buttons(legal) if "end" in legal else _legend()),
        _card(width - CARD_WIDTH - 8, *_deck(view), "card deck" if "card deck" in legal else None),
    ]
    if view.hand:
        face = use(view.hand, CARD_WIDTH / 2, 39, 0.66)
        action = "card hand" if "card hand" in legal else None
        parts.append(_card(width - 2 * (CARD_WIDTH + 8), face, "hand", f"Your card: {view.hand}", action))
    return parts


def _legend() -> list[str]:
    parts = []
    for place, terrain in enumerate(SUITS):
        x = 38 + 235 * place
        parts.append(use(terrain, x, 78, 0.46))
        parts.append(text(x + 28, 84, f"{terrain} holds {SUPPORTS[terrain]}", font_size=18, fill=MUTED))
    return parts


def _buttons(legal: Sequence[str]) -> list[str]:
    """Breeding and lifting begin on a tile, as moving does, so their buttons take the second click."""
    parts = [_button(0, "End turn", data_actions="end")]
    for place, verb in enumerate(["breed", "lift"], 1):
        if actions := [action for action in legal if action.startswith(verb)]:
            parts.append(_button(place, f"Tile, then {verb}", data_then="|".join(actions)))
    return parts


def _button(place: int, label: str, **click: str) -> str:
    return element(
        "g",
        element("rect", width=200, height=52, rx=9, fill=SHALLOWS if place else ACCENT),
        text(
            100, 33, label, font_size=20, font_weight=600, fill=PAPER if place else INK, text_anchor="middle"
        ),
        transform=placed(16 + 212 * place, 50),
        **click,
    )


def _deck(view: TriasView) -> tuple[str, str, str]:
    """Its face, its caption and its tooltip."""
    if view.last_turns or view.phase == Phase.OVER:
        caption = counted(view.last_turns, "turn") if view.last_turns else "the end"
        return use("meteorite", CARD_WIDTH / 2 - 6, 46, 0.9), caption, "The meteorite has struck"
    first, second = (deck.cards_left for deck in view.decks)
    face = text(CARD_WIDTH / 2, 52, f"{first}+{second}", font_size=26, font_weight=700, fill=INK)
    return face, "deck", f"{first} cards, then {second} with the meteorite among them"


def _card(x: float, face: str, caption: str, hint: str, action: str | None) -> str:
    outline = ACCENT if action else None
    return element(
        "g",
        tooltip(hint),
        element("rect", width=CARD_WIDTH, height=96, rx=8, fill=PAPER, stroke=outline, stroke_width=6),
        face,
        text(CARD_WIDTH / 2, 88, caption, font_size=17, fill=INK),
        transform=placed(x, 8),
        text_anchor="middle",
        data_actions=action,
    )
