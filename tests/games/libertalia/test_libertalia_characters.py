import pytest

from botyard.games.libertalia import fortunes
from tests.games.libertalia.tables import IDLE, SPARE, Day, Seat


@pytest.mark.parametrize(
    ("seat", "doubloons"),
    [
        (Seat("Barkeep"), 11),
        (Seat("Carpenter", doubloons=7), 4),
        (Seat("French Officer", doubloons=8), 13),
        (Seat("French Officer", doubloons=9), 9),
        (Seat("Voodoo Witch", graveyard=["Parrot", "Cook"]), 14),
        (Seat("Freed Slave", den=["Monkey", "Brute", "Cook"]), 12),
        (Seat("Bosun", den=["Monkey", "Cook", "Merchant"]), 14),
        (Seat("Armorer", tokens="saber saber map"), 12),
        (Seat("Gambler", tokens="relic saber officer"), 7),
        (Seat("Gambler", tokens="relic saber officer", doubloons=2), 0),
        (Seat("Quartermaster", tokens="relic saber officer"), 13),
        (Seat("Granny Wata"), 12),
        (Seat("Captain"), 13),
        (Seat("Gunner"), 7),
        (Seat("Mutineer"), 10),
    ],
    ids=lambda value: getattr(value, "plays", value),
)
def test_what_a_character_earns_in_a_day(seat, doubloons):
    assert Day(seat, Seat()).doubloons == [doubloons, 10]


@pytest.mark.parametrize(
    ("den", "tokens", "other_den", "fortune"),
    [
        ([], "chest jewel goods relic saber officer", [], 16),
        ([], "map map", [], 10),
        ([], "map map map map map map map", [], 34),
        (["Preacher"], "", [], 15),
        (["Carpenter"], "", [], 20),
        (["Topman"], "", ["Monkey", "Beggar"], 15),
        (["Topman"], "", ["Monkey"], 10),
        (["Treasurer"], "chest jewel goods map", [], 22),
        (["Gambler"], "", [], 18),
        (["Governor's Daughter"], "", [], 16),
        (["Governor's Daughter"], "", ["Governor's Daughter"], 7),
        (["Quartermaster"], "", [], 2),
        (["First Mate", "Monkey"], "", [], 12),
        (["Captain"], "relic", [], 4),
        (["Captain"], "relic relic", [], 0),
    ],
)
def test_what_a_den_and_tokens_score(den, tokens, other_den, fortune):
    day = Day(Seat("Cook", den=den, tokens=tokens), Seat("Cook", den=other_den), day=6)
    cooks = 1 if "First Mate" in den else 0
    assert day.state.scores[0] == fortune + cooks


def test_a_fortune_leaves_out_cards_on_the_ship():
    day = Day(Seat("Carpenter", den=["Preacher"]), Seat("Gambler"), booty="chest relic")
    assert fortunes(day.state) == fortunes(day.state.view(None)) == [10, 10]
    assert fortunes(day.then("take chest").state) == [17, 23]


def test_a_tie_goes_to_the_last_fortune_and_is_then_shared():
    seats = [Seat(score=5, doubloons=15), Seat(score=10), Seat(score=10)]
    state = Day(*seats, campaign=3, day=6).state
    assert (state.scores, state.ranks) == ([20, 20, 20], [1, 2, 2])


def test_the_parrots_replacement_still_acts():
    day = Day(Seat("Parrot", hand=["Beggar", "Cook"]), Seat("Captain"))
    assert day.asked == (0, {"play 3", "play 18"})
    day.then("play 3")
    assert (day.graveyard(0), day.den(0), day.doubloons) == (["Parrot"], ["Beggar"], [13, 10])


def test_the_monkey_gives_relics_to_the_left():
    day = Day(Seat(), Seat(), Seat("Monkey", tokens="map relic relic"))
    assert [day.tokens(seat) for seat in range(3)] == ["relic relic", "", "map"]


def test_of_two_monkeys_the_lower_ends_up_with_the_relics():
    day = Day(Seat("Monkey", tokens="relic"), Seat("Monkey", tokens="relic"))
    assert (day.tokens(0), day.tokens(1)) == ("relic relic", "")


def test_the_beggar_gets_only_what_the_top_cards_owner_has():
    assert Day(Seat("Beggar"), Seat("Cook"), Seat(doubloons=2)).doubloons == [12, 10, 0]


def test_a_beggar_on_top_pays_the_other_and_gets_nothing():
    assert Day(Seat("Beggar"), Seat("Beggar")).doubloons == [13, 7]


def test_the_recruiter_takes_back_a_character_but_not_himself():
    day = Day(Seat("Recruiter", den=["Monkey", "Cook"]), Seat())
    assert day.asked == (0, {"recruit 2", "recruit 18"})
    assert day.then("recruit 18").hand(0) == ["Cook", SPARE]


def test_the_cabin_boy_leaves_the_booty():
    day = Day(Seat("Cabin Boy"), Seat("Monkey"), booty="relic relic")
    assert (day.tokens(0), day.tokens(1), day.den(0)) == ("", "relic", ["Cabin Boy"])


def test_the_preacher_keeps_one_token_even_of_a_pair():
    day = Day(Seat("Preacher", tokens="chest chest relic"), Seat()).then("keep chest")
    assert day.tokens(0) == "chest"
    assert day.state.view(None).bag.chest == 3


@pytest.mark.parametrize(
    ("action", "tokens", "doubloons"), [("pass", "map map", 10), ("sell map 1", "map", 13)]
)
def test_the_waitress_may_sell_one_map(action, tokens, doubloons):
    day = Day(Seat("Waitress", tokens="map map"), Seat()).then(action)
    assert (day.tokens(0), day.doubloons[0], day.state.view(0).day) == (tokens, doubloons, 2)


def test_the_mutineer_discards_the_barkeep_before_he_earns():
    day = Day(Seat("Mutineer", den=["Barkeep", "Cook"]), Seat())
    assert (day.graveyard(0), day.doubloons[0]) == (["Barkeep"], 12)


def test_the_armorer_earns_before_the_mutineer_discards_him():
    day = Day(Seat("Mutineer", den=["Armorer"], tokens="saber"), Seat())
    assert (day.graveyard(0), day.doubloons[0]) == (["Armorer"], 13)


def test_the_brute_discards_the_captain_before_he_acts():
    day = Day(Seat("Brute"), Seat("Captain"))
    assert day.told == [
        "On day 1, Anne's Brute and Bart's Captain board the ship.",
        "Anne's Brute discards Bart's Captain.",
    ]
    assert day.doubloons == [10, 10]


def test_in_descending_order_the_captain_acts_before_the_brute_discards_him():
    day = Day(Seat("Brute"), Seat("Captain"), day_order="descending")
    assert (day.graveyard(1), day.doubloons) == (["Captain"], [10, 13])


def test_a_brute_on_top_discards_himself():
    assert Day(Seat("Brute"), Seat("Monkey")).graveyard(0) == ["Brute"]


def test_of_two_brutes_the_lower_survives():
    day = Day(Seat("Brute"), Seat("Brute"))
    assert (day.graveyard(0), day.den(1)) == (["Brute"], ["Brute"])


def test_a_poor_gunner_still_fires_at_any_den():
    day = Day(Seat("Gunner", den=["Monkey"], doubloons=1), Seat(), Seat(den=["Cook"]), Seat())
    assert day.asked == (0, {"kill 0 2", "kill 2 18"})
    assert (day.then("kill 2 18").graveyard(2), day.doubloons[0]) == (["Cook"], 0)


def test_the_spy_swaps_officers_and_what_he_draws_does_nothing():
    everything_else = "chest " * 4 + "jewel " * 6 + "goods " * 10 + "map " * 8 + "relic " * 10
    day = Day(Seat("Spanish Spy", tokens="officer " * 6), Seat(den=["Cook"], tokens=everything_else))
    drawn = day.tokens(0).split()
    assert (len(drawn), set(drawn)) == (6, {"saber", "officer"})
    assert (day.den(0), day.den(1)) == (["Spanish Spy"], ["Cook", IDLE])


def test_the_cook_takes_his_second_token_after_an_officer():
    day = Day(Seat("Cook"), Seat("Monkey"), booty="officer chest").then("take officer")
    assert (day.tokens(0), day.graveyard(0)) == ("chest officer", ["Cook"])
    assert (day.tokens(1), day.den(1)) == ("", ["Monkey"])


def test_the_merchant_must_sell_a_pair_or_three():
    day = Day(Seat("Merchant", tokens="chest chest relic relic relic map"), Seat())
    assert day.asked == (0, {"sell chest 2", "sell relic 2", "sell relic 3"})
    assert (day.then("sell relic 3").tokens(0), day.doubloons[0]) == ("chest chest map", 15)


def test_a_forced_sale_is_not_asked_but_is_told():
    day = Day(Seat("Merchant", tokens="chest chest"), Seat())
    assert day.told[1:] == ["Anne's Merchant sells 2 chests for 3 doubloons."]


def test_the_surgeon_returns_a_character_in_secret():
    day = Day(Seat("Surgeon", graveyard=["Parrot", "Cook"]), Seat())
    assert day.state.mask(0, "revive 18") == "revive ?"
    assert day.then("revive 18").hand(0) == ["Cook", SPARE]
    shown = day.state.view(1).seats[0]
    assert (shown.hand_size, shown.known_hand, shown.maybe_in_hand) == (2, [28], [1, 18])
    assert (shown.graveyard_size, shown.known_graveyard, shown.maybe_in_graveyard) == (1, [], [1, 18])


def test_two_grannies_are_both_discarded_and_earn_nothing():
    day = Day(Seat("Granny Wata"), Seat(den=["Granny Wata"]))
    assert (day.graveyard(0), day.graveyard(1), day.doubloons) == (["Granny Wata"], ["Granny Wata"], [10, 10])


def test_the_spanish_governor_empties_his_own_den():
    day = Day(Seat("Spanish Governor", den=["Monkey", "Cook"]), Seat(den=["Cook"]))
    assert (day.den(0), day.graveyard(0), day.graveyard(1)) == (["Spanish Governor"], ["Monkey", "Cook"], [])


def test_a_saber_reaches_only_the_neighbours():
    others = [Seat("Cabin Boy", den=["Monkey"]) for _ in range(3)]
    assert Day(Seat(den=["Monkey"]), *others, booty="saber").asked == (0, {"kill 1 2", "kill 3 2"})


@pytest.mark.parametrize(("den_entry", "graveyard"), [("own_pick", ["Captain"]), ("after_dusk", [])])
def test_whether_a_saber_reaches_a_card_that_has_just_picked(den_entry, graveyard):
    day = Day(Seat("Captain"), Seat(), booty="chest saber", den_entry=den_entry).then("take chest")
    assert day.graveyard(0) == graveyard
