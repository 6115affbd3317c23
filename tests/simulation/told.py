"""What the cluster has told anyone. It must never take that back."""

from collections import Counter, defaultdict

from tests.simulation.loop import Violation


class Told:
    def __init__(self):
        # By match, and by index in it: the seat and the action.
        self.moves = defaultdict(dict)
        self.results = {}
        # The tournament's log, by position.
        self.entries = {}
        # By their reasons, which differ: True if accepted, False if refused, None if no answer came.
        self.rulings = {}
        self.has_ended = False
        # In a contest. The deadline as it was last set or extended, and every upload that was sent.
        self.deadline = None
        # When an extension last came after the deadline. An upload under way may be refused already.
        self.reopened_at = -1.0
        self.uploads = []
        # By assignment's number: the worker's process that was given it.
        self.assignments = {}
        # By the match, the move's index, the bot and the action: the times with which workers answered so.
        self.answers = defaultdict(list)
        # By digest: how many workers were killed or frozen while they had it.
        self.losses = Counter()

    def add_moves(self, match_id, first, moves):
        for index, move in enumerate(moves, first):
            _agree(self.moves[match_id], index, (move.seat, move.action), f"A told move of {match_id}")

    def add_result(self, match):
        _agree(self.results, match.id, match, "A told result")

    def add_assignment(self, number, instance):
        _agree(self.assignments, number, instance, "A told assignment")

    def add_entries(self, first, entries):
        for position, entry in enumerate(entries, first):
            _agree(self.entries, position, entry, "A told entry of the log")


def _agree(known, key, value, what):
    if known.setdefault(key, value) != value:
        raise Violation(f"{what} was lost: {key} was {known[key]}, and is now {value}.")
