"""A person's seat."""

import asyncio
import re
from contextlib import ExitStack
from random import Random

import pytest
from playwright.async_api import expect

from botyard_server.web import limits
from botyard_server.web.browser_players import BrowserPlayers
from botyard_server.web.live import LivePages
from botyard_server.web.shared_values import Busy
from tests.site.visiting import HOSTILE, site_of
from tests.support.nodes import serving
from tests.support.waiting import eventually

OPEN = '#seat:not([data-decision=""])'


async def click_one(page, selector, rng):
    """With the real mouse, on a point of the element that nothing else covers."""
    x, y = await page.evaluate(
        """([selector, luck]) => {
          const all = document.querySelectorAll(selector);
          const element = all[Math.floor(luck * all.length)];
          element.scrollIntoView({block: "center"});
          const box = element.getBoundingClientRect();
          return [0.5, 0.7, 0.3].map((share) => [box.x + box.width / 2, box.y + box.height * share])
            .find((point) => document.elementFromPoint(...point).closest(selector) === element);
        }""",
        [selector, rng.random()],
    )
    await page.mouse.click(x, y)


@pytest.mark.parametrize("game", ["libertalia", "trias"])
async def test_a_person_plays_a_whole_match_by_clicking_the_board(harness, site, page, game):
    await harness.house(3)
    sent, rng = [], Random(1)
    page.on("request", lambda r: r.url.endswith("/seat/move") and sent.append(r.post_data_json["action"]))
    await page.goto(f"{site.url}/play")
    await page.fill(f"#{game} [name=name]", HOSTILE[0])
    await page.click(f"#{game} button")
    while await (await page.wait_for_selector(f"{OPEN}, #replay")).get_attribute("id") == "seat":
        if len(sent) == 3:
            decision = await page.get_attribute("#seat", "data-decision")
            await page.reload()
            await expect(page.locator("#seat")).to_have_attribute("data-decision", decision)
        await click_one(page, "[data-actions]", rng)
        if await page.locator(f"{OPEN} .next").count():
            await click_one(page, ".next", rng)

    [match] = await eventually(harness.client.matches)
    record = await harness.client.record(match.id)
    seat = record.bots.index(f"{HOSTILE[0]} (guest)")
    assert [move.action for move in record.moves if move.seat == seat] == sent
    assert (record.incidents, len(sent) > 10) == ([], True)
    await expect(page.locator("#eye")).to_have_value(str(seat))


async def test_a_seat_outlives_the_site_and_can_be_played_by_keyboard_and_left(harness, page):
    await harness.house(1)
    with site_of(harness) as site:
        await page.goto(f"{site.url}/rules/libertalia")
        await expect(page.locator("h1")).to_contain_text("Libertalia")
        await page.goto(f"{site.url}/play")
        await page.click("#libertalia button")
        for number in range(1, 5):
            await page.wait_for_selector(f'#seat[data-decision$="/{number}"]')
            if number < 4:
                await page.locator(".board [role=button]").first.press("Enter")
        decision = await page.get_attribute(OPEN, "data-decision")
        log = await page.locator(".log li").all_text_contents()
        await page.goto("about:blank")
    with site_of(harness) as site:
        await page.goto(f"{site.url}/play")
        await page.click("text=Return to your seat")
        await expect(page.locator("#seat")).to_have_attribute("data-decision", decision)
        await expect(page.locator(".log li")).to_have_text(log)
        page.once("dialog", lambda dialog: dialog.dismiss())
        await page.click("text=Leave the table")
        await page.locator(".board [role=button]").first.press("Enter")
        await expect(page.locator(OPEN)).to_have_attribute("data-decision", decision[:-1] + "5")
        page.once("dialog", lambda dialog: dialog.accept())
        await page.click("text=Leave the table")
        [match] = await eventually(harness.client.matches)
        assert ("absent", "The person left the table.") in zip(
            match.forfeits, match.forfeit_reasons, strict=True
        )


async def test_a_new_seat_ends_the_match_of_one_from_before_a_restart(harness, site):
    await harness.house(1)
    live = LivePages(str(harness.address))
    seats = BrowserPlayers(live)
    key = await seats.take("libertalia", 2, "")
    seat = seats.held(key)
    await eventually(lambda: seat.open_decision)
    seat.task.cancel()
    live.client.close()
    await site.post("/play", {"game": "trias", "players": 2}, origin=site.url, cookie=f"botyard-seat={key}")
    [match] = await eventually(harness.client.matches)
    assert "The person took a seat at another table." in match.forfeit_reasons


async def test_a_phone_can_read_the_table_and_no_slip_plays_a_move(each_browser, harness, site):
    page = each_browser
    await harness.house(1)
    await page.set_viewport_size({"width": 375, "height": 700})
    await page.goto(f"{site.url}/play")
    await page.click("#libertalia button")
    decision = await page.get_attribute(OPEN, "data-decision")
    await expect(page.locator("#question")).to_contain_text("5 minutes")
    await expect(page.locator(".choices button").first).to_have_text(re.compile(r"Play the .+ \(\d+\) \w+:"))
    sizes = "all => all.map((text) => text.getAttribute('font-size') * text.getScreenCTM().a)"
    assert min(await page.locator(".board text").evaluate_all(sizes)) > 10
    assert await page.locator("html").evaluate("root => root.scrollWidth - root.clientWidth") == 0

    await page.evaluate("() => { const real = fetch; fetch = () => ((fetch = real), Promise.reject()) }")
    await page.locator(".board [role=button]").first.press("Enter")
    await expect(page.locator("#hint")).to_contain_text("did not arrive")
    await expect(page.locator(".choices button[hidden]")).to_have_count(0)

    # The second half of the double click comes once the next decision is there, as does a key's repeat.
    await page.click(".choices button >> nth=0")
    await expect(page.locator("#seat")).to_have_attribute("data-decision", decision[:-1] + "2")
    still_open = await page.evaluate(
        """() => {
          const card = document.querySelector(".board [role=button]");
          card.dispatchEvent(new MouseEvent("click", {bubbles: true, detail: 2}));
          card.dispatchEvent(new KeyboardEvent("keydown", {bubbles: true, key: "Enter", repeat: true}));
          return document.getElementById("seat").dataset.decision;
        }"""
    )
    assert still_open == decision[:-1] + "2"


@pytest.mark.long
async def test_a_person_plays_a_game_of_open_spiel_from_its_text(harness, site, page):
    await harness.house(1)
    await page.goto(f"{site.url}/play")
    await page.select_option("#open-spiel select", "open_spiel:tic_tac_toe")
    await page.click("#open-spiel button")
    await expect(page.locator(".observation samp").first).to_have_css("font-family", re.compile("monospace"))
    while await (await page.wait_for_selector(f"{OPEN}, #replay")).get_attribute("id") == "seat":
        await page.locator(".choices button").first.press("Enter")
    [match] = await eventually(harness.client.matches)
    assert match.forfeits == [None, None]
    await expect(page.locator(".result b")).to_have_text([re.compile("^(1|0|-1)$")] * 2)


async def test_a_seat_waits_out_a_restart_of_the_server(tmp_path, page):
    with ExitStack() as stack:
        async with serving(tmp_path / "store") as harness:
            await harness.house(1)
            await page.goto(f"{stack.enter_context(site_of(harness)).url}/play")
            await page.click("#libertalia button")
            decision = await page.get_attribute(OPEN, "data-decision")
        await expect(page.locator("#away")).to_be_visible()
        async with serving(tmp_path / "store", str(harness.address)) as harness:
            await harness.house(1)
            await expect(page.locator("#away")).to_be_hidden()
            await page.click(".choices button >> nth=0")
            await expect(page.locator(OPEN)).to_have_attribute("data-decision", decision[:-1] + "2")
            await page.goto("about:blank")


async def test_only_the_sites_own_pages_can_move_and_only_in_their_own_seat(harness, site):
    await harness.house(1)
    form = {"game": "libertalia", "players": 2}
    strangers = [
        {},
        {"origin": "http://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": site.url, "sec_fetch_site": "same-site"},
        {"origin": "http://other.example", "host": "other.example"},
    ]
    for headers in strangers:
        assert (await site.post("/play", form, **headers)).status == 403
    taken = await site.post("/play", form, origin=site.url)
    cookie, *flags = taken.headers["set-cookie"].lower().split("; ")
    assert {"httponly", "samesite=lax"} <= set(flags)

    async def question():
        text = (await site.get("/seat", cookie=cookie)).text
        return re.search(r'data-decision="([^"]+)".*?<button type="button" value="([^"]+)"', text, re.S)

    decision, action = (await eventually(question)).groups()
    move, own = {"decision": decision, "action": action}, {"cookie": cookie, "origin": site.url}
    for headers in strangers:
        for path in ("/seat/move", "/seat/leave"):
            assert (await site.post(path, move, cookie=cookie, **headers)).status == 403
    for other in ("", "botyard-seat=" + "0" * 32):
        assert (await site.post("/seat/move", move, cookie=other, origin=site.url)).status == 404
    assert (await site.post("/seat/move", move | {"action": "dance"}, **own)).status == 409
    assert (await site.post("/seat/move", move | {"action": "x" * limits.FORM_BYTES}, **own)).status == 413
    assert [(await site.post("/seat/move", move, **own)).status for _ in range(2)] == [204, 409]
    assert len(await harness.client.matches(running=True)) == 1

    for mistake, words in [({"game": "chess"}, "not installed"), ({"players": 4}, "needs 3 house bots")]:
        reply = await site.post("/play", form | mistake, **own)
        assert (reply.status, words in reply.text) == (400, True)


async def test_a_seat_is_not_away_while_its_page_is_closed_but_is_while_the_site_is(harness, monkeypatch):
    monkeypatch.setattr("botyard_server.gateway.limits.GUEST_ABSENCE_S", 0.1)
    await harness.house(1)
    live = LivePages(str(harness.address))
    seats = BrowserPlayers(live)
    key = await seats.take("libertalia", 2, "")
    seat = seats.held(key)
    await eventually(lambda: seat.open_decision)
    await asyncio.sleep(1)
    assert await harness.client.matches() == []
    seat.task.cancel()
    [match] = await eventually(harness.client.matches)
    assert "absent" in match.forfeits
    back = await BrowserPlayers(live).find(key)  # The page leads to the replay.
    await eventually(lambda: back.is_over)
    assert back.connection.match_id == match.id
    live.client.close()


async def test_seats_are_off_unless_asked_for(harness):
    with site_of(harness, seats=False) as site:
        assert 'href="/play"' not in (await site.get("/")).text
        assert (await site.post("/play", {"game": "trias", "players": 2}, origin=site.url)).status == 404


async def test_seats_are_limited_and_an_abandoned_one_is_freed(harness, monkeypatch):
    monkeypatch.setattr(limits, "SEATS", 1)
    monkeypatch.setattr("botyard_server.web.browser_players.GOODBYE_S", 0.5)
    await harness.house(1)
    live = LivePages(str(harness.address))
    seats = BrowserPlayers(live)
    key = await seats.take("libertalia", 2, "")
    with pytest.raises(Busy):
        await seats.take("libertalia", 2, "")
    await eventually(lambda: seats.held(key).open_decision)
    monkeypatch.setattr(limits, "SEAT_IDLE_S", 0)
    await eventually(lambda: seats.held(key) is None)
    [match] = await eventually(harness.client.matches)
    assert "absent" in match.forfeits
    live.client.close()


async def test_only_a_guest_can_call_its_crash_an_absence(harness):
    anne = await harness.scripted_bot("Anne")
    await harness.bot("Bart")
    id = await harness.client.start_match("libertalia", ["Anne", "Bart"], clock="600")
    await anne.send(crash={"id": (await anne.expect("decision")).id, "left": True})
    assert (await harness.client.wait_for_match(id)).forfeits == ["crash", None]
