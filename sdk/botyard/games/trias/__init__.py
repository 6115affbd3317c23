"""Trias: herds migrate and breed while a continent drifts apart. docs/trias.md has the rules."""

from botyard.games.trias._actions import (
    Action,
    Breed,
    Drop,
    End,
    Lift,
    Move,
    Place,
    PlayCard,
    Rescue,
    parse_action,
)
from botyard.games.trias._board import majority
from botyard.games.trias._cells import DIRECTIONS, POLE, SUPPORTS, Cell, Phase, Terrain, neighbours
from botyard.games.trias._events import (
    Bred,
    CardPlayed,
    DriftSkipped,
    Dropped,
    HerdsLost,
    Lifted,
    MeteoriteDrawn,
    Moved,
    Placed,
    Rescued,
    Scored,
    TurnEnded,
)
from botyard.games.trias._game import Trias
from botyard.games.trias._survey import Landmass, herds, lakes, landmasses, room, scores_now
from botyard.v1.trias_pb2 import TriasView

__all__ = [
    "DIRECTIONS",
    "POLE",
    "SUPPORTS",
    "Action",
    "Bred",
    "Breed",
    "CardPlayed",
    "Cell",
    "DriftSkipped",
    "Drop",
    "Dropped",
    "End",
    "HerdsLost",
    "Landmass",
    "Lift",
    "Lifted",
    "MeteoriteDrawn",
    "Move",
    "Moved",
    "Phase",
    "Place",
    "Placed",
    "PlayCard",
    "Rescue",
    "Rescued",
    "Scored",
    "Terrain",
    "Trias",
    "TriasView",
    "TurnEnded",
    "herds",
    "lakes",
    "landmasses",
    "majority",
    "neighbours",
    "parse_action",
    "room",
    "scores_now",
]
