"""Commands against `botyard serve`."""

import json
import os
import re
import signal
import stat
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

from botyard import Client, Unavailable
from tests.commands.organiser import all_end
from tests.support.manual import code_blocks, read_page
from tests.support.programs import ROOT, need
from tests.support.waiting import until


@pytest.fixture
def client(organiser, monkeypatch):
    _, address = organiser.serve("--house", "--no-site", "--invite", "sesame")
    monkeypatch.setenv("BOTYARD_SERVER", address)
    with Client() as client:
        yield client


def test_new_edit_compare_practise(organiser, client):
    organiser.run("new", "mybot", "--game", "libertalia")
    old = (organiser.path / "mybot.py").read_text(encoding="utf-8")
    organiser.write("old.py", old)
    organiser.write("mybot.py", old.replace("self.rng.choice(turn.legal)", "turn.legal[-1]"))
    organiser.run("compare", "libertalia", "mybot.py", "old.py", "--matches", "1", "--jobs", "1", status=4)
    terms = ["--players", "6", "--clock", "600+10", "--option", "day_order=ascending"]
    said = organiser.run("connect", "mybot.py", "--practice", "libertalia", *terms).stdout
    assert re.search(r"place \d of 6\.", said)
    [match] = until(client.matches)
    assert match.forfeits == [None] * 6
    assert client.record(match.id).options["day_order"] == "ascending"


@pytest.mark.skipif(sys.platform != "linux", reason="the policy is Linux's")
def test_all_of_a_nodes_threads_have_the_batch_policy(organiser):
    server, _ = organiser.serve("--no-site")
    threads = os.listdir(f"/proc/{server.process.pid}/task")
    assert len(threads) > 1
    assert {os.sched_getscheduler(int(thread)) for thread in threads} == {os.SCHED_BATCH}


def test_register_connect_and_fetch(organiser, client):
    need("node", "nodejs")
    assert "not this server's invite code" in organiser.refused("register", "Zoë", "--invite", "guess")
    organiser.run("register", "Zoë", "--invite", "sesame")
    # Neither of its matches can go on until the other has begun, in another process.
    meets = """
        open(f"pid-{os.getpid()}", "w").close()
        while len([name for name in os.listdir() if name.startswith("pid-")]) < 2:
            time.sleep(0.02)
        return turn.legal[0]
    """
    both = ["--concurrency", "2", "--matches", "2"]
    zoe = organiser.start("connect", organiser.bot("zoe.py", meets), "--jobs", "2", *both)
    token = organiser.run("bots", "add", "Node").stdout.strip()
    node = organiser.start("connect", f"cmd:node {ROOT / 'bots' / 'starter.js'}", "--token", token, *both)
    for _ in range(2):
        client.start_match("libertalia", ["Zoë", "Node"], clock="600+10")
    assert zoe.wait().stdout.count(": place ") == node.wait().stdout.count(": place ") == 2
    assert len(organiser.json("replay", "fetch", "--bot", "zoë")["saved"]) == 2
    assert "Saved 0 new records" in organiser.run("replay", "fetch").stdout


def test_import_is_all_or_nothing_and_keeps_its_tokens(organiser, client):
    organiser.write("class.csv", "name,email\n=1+1,a@example.org\nBart,b@example.org\n")
    organiser.run("bots", "import", "class.csv")
    rows = organiser.sheet("class-tokens.csv")
    assert [(row["name"], row["email"]) for row in rows] == [
        ("'=1+1", "a@example.org"),
        ("Bart", "b@example.org"),
    ]
    assert stat.S_IMODE((organiser.path / "class-tokens.csv").stat().st_mode) == 0o600

    organiser.write("class.csv", "name\nCleo\nBART\n")
    assert "class-tokens.csv exists" in organiser.refused("bots", "import", "class.csv")
    assert "'BART' is taken" in organiser.refused("bots", "import", "class.csv", "--tokens", "more.csv")
    assert organiser.sheet("class-tokens.csv") == rows
    assert not (organiser.path / "more.csv").exists()

    token = organiser.json("bots", "revoke", "bart", "--reissue")["token"]
    assert "may have been revoked" in organiser.refused("connect", "random", "--token", rows[1]["token"])
    bart = organiser.start("connect", "random", "--token", token)
    bart.line("Connected to")
    listed = organiser.json("bots", "list")["bots"]
    assert [(bot["name"], bot["connected"]) for bot in listed] == [("=1+1", False), ("Bart", True)]
    bart.process.send_signal(signal.SIGINT)
    bart.wait()


def test_steering_a_ladder_on_a_server(organiser, client):
    organiser.write("class.csv", "name,run,number\nAnne,random,1\nBart,,2\n")
    organiser.cup({}, 'entrants = "class.csv"\nstart = "manual"', 'format = "ladder"')
    hints = organiser.run("tournament", "create", "cup.toml").stderr
    assert "Without a token, so far: Bart." in hints
    run = organiser.start(*hints.splitlines()[-1].split()[1:])
    run.line("Waiting for")
    organiser.run("tournament", "start")
    until(lambda: client.tournament("cup").played, 180)
    organiser.run("tournament", "pause", "--reason", "Lunch")
    assert client.tournament("cup").status == "paused"
    assert "Its token" in organiser.run("tournament", "add", "Cleo", "--reason", "Late").stdout
    assert (
        "has not ended"
        in organiser.run("tournament", "export", "--out", "early", "--columns", "cup.toml").stdout
    )
    assert {row["bot"]: row["number"] for row in organiser.sheet("early/standings.csv")}["Bart"] == "2"
    organiser.run("tournament", "resume", "cup")

    other = client.create_tournament(
        {"name": "Other", "game": "trias", "bots": ["A", "B"], "start": "manual"}
    )
    assert "Say which tournament: other (waiting), cup (running)" in organiser.refused("tournament", "cancel")
    assert "another tournament" in organiser.refused("tournament", "export", other, "--out", "early")
    organiser.run("tournament", "cancel", other)
    organiser.run("tournament", "close")
    run.wait()
    client.create_tournament({"name": "Next", "game": "trias", "bots": ["A", "B"], "start": "manual"})
    disqualify = ["tournament", "withdraw", "A", "--disqualify", "--reason", "Copied"]
    assert "Say which tournament" in organiser.refused(*disqualify)
    assert (organiser.results()["status"], client.tournament(other).status) == ("finished", "cancelled")


def test_the_guide_runs_a_league(organiser, client):
    _, script = code_blocks(read_page("docs/scripts.md"), "python")
    bots = [
        organiser.start("connect", "random", "--token", token)
        for token in client.add_bots(["A", "B"]).values()
    ]
    for bot in bots:
        bot.line("Connected to")
    done = subprocess.run([sys.executable, "-c", script], cwd=organiser.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert sorted(line.split()[-1] for line in done.stdout.splitlines()) == ["A", "B"]
    assert [each.status for each in client.tournaments()] == ["finished"] * 2


def test_the_house_and_the_site_reach_a_listener_with_tls(organiser, monkeypatch):
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "key.pem"]
    command = [need("openssl"), "req", "-x509", *key, *subject, "-out", "cert.pem"]
    subprocess.run(command, cwd=organiser.path, check=True, capture_output=True)
    tls = ["--tls-cert", "cert.pem", "--tls-key", "key.pem"]
    server, address = organiser.serve(*tls, "--seats", "--site", "127.0.0.1:0")
    url = json.loads(server.line('"site"'))["url"]

    def mistake(address):
        with Client(address) as client, pytest.raises(Unavailable) as error:
            client.server()
        return str(error.value)

    # OpenSSL's own reason follows, but only in later versions of gRPC.
    advice = "does not trust. If it is self-signed or from a private authority, set BOTYARD_CA to that PEM"
    assert advice in mistake(address.replace("127.0.0.1", "localhost"))
    monkeypatch.setenv("BOTYARD_CA", str(organiser.path / "cert.pem"))
    assert "a certificate for another host name" in mistake(address)
    assert mistake(address.removeprefix("tls://")).endswith(f"write its address as {address}")
    assert "answers without TLS" in mistake(url.replace("http:", "tls:"))
    with Client(address.replace("127.0.0.1", "localhost")) as client:
        assert len(client.server().house) >= 5
        client.create_tournament(
            {"name": "Sealed Cup", "game": "trias", "bots": ["A", "B"], "start": "manual"}
        )
    assert "Sealed Cup" in build_opener(ProxyHandler({})).open(url).read().decode()
    # The site and the watchdog. No house bot has been needed yet.
    children = server.descendants()
    assert sorted("watchdog" in " ".join(child.cmdline()) for child in children) == [False, True]
    server.process.terminate()
    server.wait()
    all_end(children)


def test_creating_a_tournament_twice_is_pointed_out(organiser):
    _, address = organiser.serve("--no-site")
    create = ("tournament", "create", organiser.cup({"Anne": None, "Bart": None}), "--server", address)
    assert "same name" not in organiser.run(*create).stderr
    assert "not ended: cup. To undo: botyard tournament cancel cup-2" in organiser.run(*create).stderr
