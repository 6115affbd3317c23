"""Records: what they replay to, and what is refused."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botyard import BotyardError, InputError, Record
from botyard.match.documents import to_data
from botyard.match.record import BadRecord, record_of
from botyard.match.turn import TurnMaker
from tests.match.playing import play_out, refereed


def eventful():
    referee = refereed(players=3)
    referee.answer(2, "nonsense", 30)
    referee.forfeit(1, "crash", "ZeroDivisionError")
    return record_of(play_out(referee))


def edited(edit):
    data = to_data(eventful())
    edit(data)
    return Record.from_json(json.dumps(data))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_record_loads_and_verifies(tmp_path, encoding):
    eventful().save(path := tmp_path / "m.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"new_field": 1}), encoding=encoding)
    assert Record.load(path) == eventful()
    Record.load(path).verify()


@pytest.mark.parametrize("game", ["libertalia", "trias"])
def test_turns_are_those_that_the_bot_was_given(game):
    referee, maker, given = refereed(game, 3), None, []
    while not referee.is_over:
        seat = max(referee.asked)
        if seat == 1:
            maker = maker or TurnMaker(referee.decision(1))
            given.append((maker.turn(referee.decision(1)), referee.asked[1][-1]))
        referee.answer(seat, referee.asked[seat][-1], 7)

    def plain(turns):
        return [(str(turn), turn.history, turn.time_left, action) for turn, action in turns]

    assert plain(record_of(referee).turns(1)) == plain(given)


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda d: d.update(seed="other"), "not legal"),
        (lambda d: d["scores"].__setitem__(0, 999), "scores should be"),
        (lambda d: d["ranks"].reverse() or d["ranks"].__setitem__(1, 1), "ranks should be"),
        (lambda d: d.update(forfeits=[None] * 3), "forfeits should be"),
        (lambda d: d["moves"][0].update(action="play 31"), "Move 0, 'play 31' by seat 0, is not legal"),
        (lambda d: d["moves"][0].update(elapsed_ms=10_001), "took 10001 ms"),
        (lambda d: d["moves"][1].update(action="play 31"), "Move 1 should be"),
        (lambda d: d["moves"].append(d["moves"][0]), "ends after"),
        (lambda d: d.update(moves=d["moves"][:9]), "not over"),
        (lambda d: d.update(incidents=[]), "should be by the bot in seat 1"),
        (lambda d: d["incidents"].append(d["incidents"][0] | {"move": 9999}), "incidents"),
        (lambda d: d.update(digest="0" * 64), "digest"),
        (lambda d: d.update(status="aborted"), "scores should be"),
    ],
)
def test_a_changed_record_is_rejected(edit, complaint):
    with pytest.raises(BadRecord, match=complaint):
        edited(edit).verify()


def test_a_game_or_version_that_is_not_installed_is_refused_by_name():
    with pytest.raises(InputError, match="Version 7 of libertalia is not installed"):
        edited(lambda d: d.update(game_version=7)).verify()
    with pytest.raises(InputError, match="'chess' is not installed"):
        edited(lambda d: d.update(game="chess")).verify()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "not a record"),
        ('{"record_version": 2}', "Upgrade botyard"),
        ('{"record_version": 1}', "id: Field required"),
    ],
    ids=range(5),
)
def test_what_is_not_a_record_is_named(tmp_path, text, complaint):
    (tmp_path / "m.json").write_text(text)
    with pytest.raises(InputError, match=f"m.json: .*{complaint}"):
        Record.load(tmp_path / "m.json")


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=7) | st.dictionaries(st.text(max_size=5), inner, max_size=2),
    max_leaves=8,
)


@given(st.data(), JUNK)
def test_a_damaged_record_is_refused_or_still_has_the_true_result(data, junk):
    def damage(document):
        part = data.draw(st.sampled_from([document, document["moves"][3], *document["incidents"]]))
        part[data.draw(st.sampled_from(sorted(part)))] = junk

    with suppress(BotyardError):
        record = edited(damage)
        record.verify()
        assert record.scores == eventful().scores
