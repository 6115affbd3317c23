"""Turns to test a bot on."""

import json
import os
from dataclasses import replace
from typing import Any

from botyard._errors import InputError
from botyard.games import State
from botyard.games._contract import V, seat_names
from botyard.match.record import Record, replay
from botyard.match.turn import Turn, TurnMaker
from botyard.v1 import play_pb2


def turn_from(
    state: State[V], seat: int | None = None, *, time_left: float | None = None, seed: str = ""
) -> Turn[V]:
    """What a bot in this seat would be given, by default the first that is to move. It has no history.

    `seed` is for the bot's own randomness, and `time_left` is in seconds.
    """
    if state.is_over:
        raise InputError("The match is over, so nobody has a turn.")
    seat = state.to_move[0] if seat is None else seat
    if seat not in state.to_move:
        raise InputError(f"Seat {seat} is not to move. These are: {list(state.to_move)}.")
    game = state.game
    start = play_pb2.Start(
        game=game.name,
        game_version=game.version,
        options_json=json.dumps(game.options),
        seat=seat,
        bots=seat_names(game.players),
        clock="none" if time_left is None else f"{time_left:g}+0",
        bot_seed=seed,
    )
    decision = play_pb2.Decision(
        match_id="test",
        start=start,
        view=state.packed_view(seat),
        legal=state.legal(seat),
        time_left_ms=None if time_left is None else round(time_left * 1000),
    )
    return TurnMaker(decision).turn(decision)


def turn_at(record: Record | str | os.PathLike[str], move: int) -> Turn[Any]:
    """The turn in which `record.moves[move]` was chosen.

    After a forfeit, the seat's next move is the turn that its bot failed on.
    """
    if not isinstance(record, Record):
        record = Record.load(record)
    if not -len(record.moves) <= move < len(record.moves):
        raise InputError(f"This match has {len(record.moves)} moves, counted from 0, so no move {move}.")
    if record.moves[move].stand_in:
        # As if bots had made all the moves, so that the referee asks for this one too.
        moves = [replace(each, stand_in=False) for each in record.moves]
        record = replace(record, moves=moves, incidents=[], no_shows=[])
    wanted = record.moves[move]
    for referee, coming in replay(record):
        if coming is wanted:
            decision = referee.decision(wanted.seat, whole=True)
            return TurnMaker(decision).turn(decision)
    raise InputError(f"The match is over before move {move}.")
