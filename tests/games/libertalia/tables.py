"""Built positions and random matches of Libertalia."""

from collections import Counter
from dataclasses import dataclass, field
from random import Random

from botyard.games.libertalia import CARD_NAMES, Libertalia, LibertaliaView

NAMES = ["Anne", "Bart", "Cleo", "Dara", "Egil", "Finn"]
RANKS = {name: rank for rank, name in CARD_NAMES.items()}
FULL_BAG = Counter(chest=4, jewel=6, goods=10, map=8, relic=10, saber=6, officer=6)
# Neither does anything before the campaign's end.
IDLE, SPARE = "Treasurer", "First Mate"


@dataclass
class Seat:
    plays: str = IDLE
    hand: list[str] = field(default_factory=lambda: [SPARE])
    den: list[str] = field(default_factory=list)
    graveyard: list[str] = field(default_factory=list)
    tokens: str = ""
    doubloons: int = 10
    score: int = 0


def ranks(*names):
    return sorted(RANKS[name] for name in names)


def counts(tokens):
    return Counter({kind.name: count for kind, count in tokens.ListFields()})


class Day:
    """A day on which the seats have played their cards, run as far as its first real choice."""

    def __init__(self, *seats, booty="", day=1, campaign=1, **options):
        piles = [Counter(booty.split() if each == day else ()) for each in range(1, 7)]
        held = [Counter(seat.tokens.split()) for seat in seats]
        view = LibertaliaView(campaign=campaign, day=day, phase="sunrise", question="play", booty=piles)
        view.bag.CopyFrom(LibertaliaView.Tokens(**FULL_BAG - sum(piles + held, Counter())))
        used = {name for seat in seats for name in (seat.plays, *seat.hand, *seat.den, *seat.graveyard)}
        view.undealt.extend(ranks(*RANKS.keys() - used))
        for seat, tokens in zip(seats, held, strict=True):
            shown = view.seats.add(tokens=tokens, doubloons=seat.doubloons, score=seat.score)
            shown.known_hand.extend(ranks(seat.plays, *seat.hand))
            shown.den.extend(ranks(*seat.den))
            shown.known_graveyard.extend(ranks(*seat.graveyard))
        self.state = Libertalia(len(seats), options).sample(view, Random(0))
        self.state.events = []
        for number, seat in enumerate(seats):
            self.state.apply(number, f"play {RANKS[seat.plays]}")

    def then(self, *actions):
        for action in actions:
            self.state.apply(self.state.to_move[0], action)
        return self

    @property
    def asked(self):
        (seat,) = self.state.to_move
        return seat, set(self.state.legal(seat))

    @property
    def told(self):
        return [event.tell(NAMES) for event in self.state.events]

    @property
    def doubloons(self):
        return [seat.doubloons for seat in self.state.view(None).seats]

    def tokens(self, seat):
        return " ".join(counts(self.state.view(None).seats[seat].tokens).elements())

    def den(self, seat):
        return [CARD_NAMES[rank] for rank in self.state.view(None).seats[seat].den]

    def hand(self, seat):
        return [CARD_NAMES[rank] for rank in self.state.view(seat).hand]

    def graveyard(self, seat):
        return [CARD_NAMES[rank] for rank in self.state.view(seat).graveyard]


def positions(players, seed):
    """One state, at each point of a random match with random options. It collects events."""
    rng = Random(seed)
    options = {option.name: rng.choice(option.values) for option in Libertalia.known_options}
    state = Libertalia(players, options).start(f"deal {seed}")
    state.events = []
    while not state.is_over:
        yield state
        seat = rng.choice(state.to_move)
        state.apply(seat, rng.choice(state.legal(seat)))
    yield state
