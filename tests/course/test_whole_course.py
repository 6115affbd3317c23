"""From a messy download, or a contest, to grades and feedback, with botyard's commands alone."""

import base64
import html
import json
import os
import re
import urllib.request
import zipfile
from pathlib import Path

import pytest

from botyard import Client
from botyard.tournament_io.course.pseudonyms import Pseudonyms
from tests.commands.organiser import Organiser
from tests.course.made_up import (
    CLASS,
    canvas,
    canvas_gradebook,
    canvas_name,
    gradescope,
    gradescope_roster,
    moodle,
    moodle_worksheet,
    python_bot,
    read_csv,
    shell_bot,
    write_files,
    zipped,
)
from tests.entering.terminal import Terminal
from tests.support.processes import NodeProcess
from tests.support.waiting import until

HELPED, CRASHES, ILLEGAL, REPORT, TWO, ABSENT = CLASS[:6]
CUP = """
name = "Cup"
game = "pips"
table = 5
clock = "600+10"
seed = "s"
{keys}
[[bots]]
name = "Baseline"
run = "random"
reference = true
[[stages]]
{stage}
"""
SWISS = 'format = "swiss"\nrounds = 1\nmatches = 2'


@pytest.fixture(autouse=True)
def fixed_pseudonyms(tmp_path):
    """They decide the tables. With these, the race leaves a bot that only forfeited above two that played."""
    Pseudonyms(f"{1:064x}").save(tmp_path)


def messy_entries():
    """Each bot that has words of its own names its author in them."""
    entries = {
        pupil: {"task.zip": zipped(shell_bot(at % 3)), "report.pdf": ""} for at, pupil in enumerate(CLASS)
    }
    entries[HELPED] = {
        "bot.py": "not Python",
        "bot (1).py": python_bot("return helper.BEST", "import helper", f"version = {HELPED.name!r}"),
        "helper.py": "BEST = 'take 2'\nprint('a secret of mine')",
    }
    entries[CRASHES] = {
        f"{CRASHES.last}.py": python_bot(f"raise ValueError('<b>{CRASHES.first}{CRASHES.id}')")
    }
    entries[ILLEGAL] = shell_bot(0) | {
        "bot.sh": shell_bot(0)["bot.sh"].replace("take 0", f"by{ILLEGAL.first}")
    }
    entries[REPORT] = {"report.pdf": ""}
    entries[TWO] = {"alpha.py": python_bot(), "beta.py": python_bot()}
    del entries[ABSENT]
    return entries


def hold(teacher, download, roster, keys="", stage=SWISS):
    text = CUP.format(keys=f'entrants = "download.zip"\n{keys}', stage=stage)
    write_files(".", {"download.zip": zipped(download), "roster.csv": roster, "cup.toml": text})
    printed = teacher.run("tournament", "run", "cup.toml").err
    assert re.search(r"2 of \d+ launched bots cannot play", printed)
    assert "No program was handed in, only report.pdf." in printed
    assert "several bots: alpha.py, beta.py" in printed
    return printed


def grade(teacher, *words, folder="cup"):
    return teacher.json(
        "tournament", "grades", folder, "--roster", "roster.csv", "--out", "marks.csv", *words
    )


def check_marks(report, column):
    """By rank, from 2 to 10."""
    lines = read_csv("marks.csv")
    marks = [line[column] for line in (lines[2:-1] if "Student" in lines[0] else lines)]
    marks = dict(zip(CLASS, marks, strict=True))
    assert [marks[each] for each in (CRASHES, ILLEGAL, REPORT, TWO, ABSENT)] == ["2", "2", "2", "2", ""]
    standings = read_csv("cup/standings.csv")
    ranks = {each["bot"]: int(each["rank"]) for each in standings}
    # A bot that only forfeited has the lowest mark, even where a short race leaves it above others.
    forfeited = {each["bot"] for each in standings if each["forfeits"] == each["matches"]}
    ranked = sorted(report["marks"], key=lambda each: ranks[each["bot"]])
    assert [each["mark"] for each in ranked if each["bot"] in forfeited] == [2] * 4
    in_order = [each["mark"] for each in ranked if each["bot"] not in forfeited]
    assert (len(in_order), in_order[0], in_order[-1]) == (25, 10, 2)
    assert in_order == sorted(in_order, reverse=True)
    assert (len(report["without_bot"]), report["not_in_roster"]) == (1, [])
    return marks


def check_feedback(files, is_of):
    """`files` are by path, and `is_of` tells whether a path is a pupil's."""

    def page(pupil):
        return next(text for path, text in files.items() if is_of(path, pupil) and "feedback.html" in path)

    assert f"ValueError: &lt;b&gt;{CRASHES.first}" in page(CRASHES)
    assert f"by{ILLEGAL.first}" in page(ILLEGAL)
    assert "only report.pdf" in page(REPORT)
    assert "alpha.py, beta.py" in page(TWO)
    assert {is_of(path, HELPED) for path, text in files.items() if "a secret of mine" in text} == {True}
    links = [
        f"{Path(path).parent}/{urllib.request.url2pathname(link)}"
        for path, text in files.items()
        for link in re.findall(r'href="([^":]+\.(?:html|txt))"', text)
    ]
    assert len(links) > 20
    assert set(links) <= set(files)


def texts_in(*places):
    files = [file for place in map(Path, places) for file in (place, *place.rglob("*")) if file.is_file()]
    return {file.as_posix(): file.read_text("utf-8") for file in files}


def private_words_in(texts):
    """Also in the record that a replay carries, and however JSON or HTML has escaped them."""
    words = {word.lower() for each in CLASS for word in (each.first, each.last, str(each.id))}
    words |= {str(Path.cwd()).lower(), "assignsubmission", os.environ["BOTYARD_HOME"]}
    found = set()
    for path, text in texts.items():
        inside = [base64.b64decode(each).decode() for each in re.findall(r"json;base64,([\w+/=]+)", text)]
        whole = html.unescape(" ".join([path, re.sub(r"[A-Za-z0-9+/]{200,}", "", text), *inside]))
        whole = re.sub(r"\\u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), whole).lower()
        # A time or a digest may hold the digits of an id by chance.
        whole = re.sub(r"\b\d{10}\.\d+|\b[0-9a-f]{12,}\b", "", whole)
        found |= {(path, word) for word in words if word in whole}
    return found


def crawl(address):
    pages, waiting = {}, ["/"]
    for path in waiting:
        with urllib.request.urlopen(address + path) as response:
            pages[path] = response.read().decode()
        links = map(html.unescape, re.findall(r'href="(/[^"#]*)', pages[path]))
        waiting += sorted(set(links) - set(waiting))
    return pages


def test_moodle_with_pseudonyms_publishes_nothing_of_anyone(teacher, tmp_path):
    download = moodle(messy_entries()) | {
        f"{TWO.name}_{TWO.id}_assignsubmission_onlinetext/onlinetext.html": ""
    }
    assert f"({REPORT.name})" in hold(teacher, download, moodle_worksheet(CLASS), "pseudonyms = true")
    check_marks(grade(teacher, "--marks", "2..10", folder="cup.toml"), "Grade")
    teacher.run("tournament", "feedback", "cup.toml", "--out", "back.zip", "--replays", "1")
    with zipfile.ZipFile("back.zip") as back:
        files = {name: back.read(name).decode() for name in back.namelist() if name[-1] != "/"}
    check_feedback(files, lambda path, pupil: f"_{pupil.id}_assignsubmission_file/" in path)
    for path, text in files.items():
        own = next(each for each in CLASS if path.split("_")[1] == str(each.id))
        others = {word for _, word in private_words_in({"": text})}
        assert others <= {own.first.lower(), own.last.lower(), str(own.id)}

    teacher.run("tournament", "export", "cup", "--out", "public", "--site")
    teacher.run("replay", "verify", "public")
    Path("pseudonyms.key").unlink()  # The run has its own copy.
    organiser = Organiser(tmp_path)
    try:
        line = organiser.start("tournament", "run", "cup.toml", "--site").line("The site stays up")
        live = crawl(re.search(r"http://[\d.:]+", line)[0])
    finally:
        organiser.close()
    published = texts_in("public", "cup/records", "cup/results.json", "cup/standings.csv") | live
    assert len(live) > 40
    assert "It crashed, and its log says how." in published["cup/results.json"]
    assert private_words_in(published) == set()
    assert len(private_words_in(texts_in("cup/students.csv"))) > 30


def test_canvas_in_a_sandbox(teacher):
    entries = messy_entries()
    entries[HELPED] = {name.replace(" (1)", "-1"): text for name, text in entries[HELPED].items()}
    download = canvas(entries, late=[CLASS[9]]) | {f"{canvas_name(TWO)}_{TWO.id}_text.html": ""}
    assert "Handed in late" in hold(teacher, download, canvas_gradebook(CLASS), "sandbox = true")
    report = grade(teacher, "--column", "Bot", "--marks", "2..10")
    check_marks(report, "Bot (77)")
    assert [each["student"] for each in report["marks"] if each["late"]] == ["Wyczynski, Björn"]
    assert re.sub(rb"(4\.50,)[\d.]*", rb"\1", Path("marks.csv").read_bytes()) == canvas_gradebook(CLASS)
    teacher.run("tournament", "feedback", "cup", "--out", "back", "--replays", "1")
    check_feedback(files := texts_in("back"), lambda path, pupil: f"_{pupil.id}_" in path)
    uploaded = {re.match(r".*?_\d+_\d+_", name)[0] for name in download if "_text" not in name}
    assert {re.match(r".*?_\d+_\d+_", Path(path).name)[0] for path in files} <= uploaded


def test_gradescope_with_a_team_and_an_extension(teacher):
    entries = messy_entries()
    team = CLASS[-2:]
    submissions = [([pupil], files) for pupil, files in entries.items()] + [(team, shell_bot(2))]
    race = 'format = "race"\nplaces = "all"\nmatches = 1\nuntil = 12'
    hold(teacher, gradescope(submissions), gradescope_roster(CLASS), "pseudonyms = true", race)
    marks = check_marks(grade(teacher, "--marks", "2..10"), "Grade")
    assert marks[team[0]] == marks[team[1]]
    teacher.run("tournament", "feedback", "cup", "--out", "back", "--replays", "1")
    check_feedback(
        texts_in("back"), lambda path, pupil: f"{pupil.first} {pupil.last}".replace("'", "_") in path
    )
    assert len(list(Path("back").iterdir())) == 29

    write_files(ABSENT.name, shell_bot(2))
    Path("marks.csv").replace("roster.csv")
    teacher.run("tournament", "add", "cup", ABSENT.name, "--run", ABSENT.name)
    teacher.run("tournament", "run", "cup.toml")
    [added] = grade(teacher, "--marks", "2..10", "--only", ABSENT.name)["marks"]
    assert [each["Grade"] for each in read_csv("marks.csv")] == [
        *(marks | {ABSENT: f"{added['mark']:g}"}).values()
    ]
    assert private_words_in(texts_in("cup/results.json", "cup/records")) == set()


def test_a_ruling_takes_a_students_name_however_the_site_wrote_it(teacher):
    pupils, race = CLASS[5:10], 'format = "race"\nmatches = 1\nuntil = 2'
    text = CUP.format(keys='entrants = "download.zip"\npseudonyms = true', stage=race)
    download = canvas({pupil: shell_bot(1) for pupil in pupils})
    write_files(".", {"download.zip": zipped(download), "cup.toml": text})
    write_files("late", shell_bot(2))
    teacher.run("tournament", "run", "cup.toml")
    before = {each["student"]: each["bot"] for each in read_csv("cup/students.csv")}
    bot = before[canvas_name(pupils[-1])]

    def status(name):
        return teacher.json("tournament", "status", "cup", "--bot", name)["standing"]

    teacher.run("tournament", "withdraw", "cup", "Björn Wyczynski", "--disqualify", "--reason", "Copied.")
    assert [status("Wyczynski, Bjorn")[key] for key in ("bot", "status")] == [bot, "disqualified"]
    teacher.run("tournament", "reinstate", "cup", pupils[-1].id, "--reason", "It was not.")
    replaced = teacher.run("tournament", "add", "cup", "Bjorn Wyczynski", "--run", "late")
    assert f"{bot} ({canvas_name(pupils[-1])}) starts afresh" in replaced.out
    assert {each["student"]: each["bot"] for each in read_csv("cup/students.csv")} == before

    mistyped = teacher.run("tournament", "add", "cup", "Wycinski Bjorn", "--run", "late")
    assert "(Wycinski Bjorn) is in cup as a new entrant" in mistyped.out
    assert f"Did you mean {canvas_name(pupils[-1])!r}?" in mistyped.err


def test_a_course_held_as_a_contest(capsys, tmp_path):
    text = CUP.format(keys="[submissions]", stage=SWISS)
    write_files(".", {"roster.csv": canvas_gradebook(CLASS), "cup.toml": text})
    entries = {pupil: shell_bot(pupil.id % 3) for pupil in CLASS[-3:]}
    entries[HELPED] = {
        "bot.py": python_bot("print('a secret of mine'); return 'take 2'", inside="version = 'Astrid'")
    }
    node = NodeProcess(tmp_path, tmp_path / "store.sqlite", "--workers", 1)
    try:
        node.start()
        teacher = Terminal(capsys, tmp_path / "teacher", node.address, node.token)
        teacher.run("bots", "import", "roster.csv", "--pseudonyms")
        teacher.run("tournament", "create", "cup.toml")
        tokens = {int(each["ID"]): each for each in read_csv("roster-tokens.csv")}
        assert tokens[HELPED.id]["real name"] == "Achterberg, Astrid"
        for pupil, files in entries.items():
            write_files(pupil.name, files)
            Terminal(capsys, tmp_path / "student", node.address, tokens[pupil.id]["token"]).run(
                "submit", pupil.name
            )
        teacher.run("tournament", "close", "--reason", "Time is up.")
        with Client(str(node.address), node.token) as client:
            until(lambda: client.tournament("cup").seed, 120)
            listed = [each.name for each in client.bots()]
        teacher.run("tournament", "export", "--out", "public")
        teacher.run("tournament", "export", "--out", "cup", "--private")
    finally:
        node.stop()
    assert private_words_in(texts_in("public") | {"bots": json.dumps(listed)}) == set()
    report = grade(
        teacher, "--column", "Bot", "--by", "references", "--marks", "Baseline=8,none=5", "--missing", "0"
    )
    ranks = {each["bot"]: int(each["rank"]) for each in read_csv("cup/standings.csv")}
    earned = {p.id: "8" if ranks[tokens[p.id]["name"]] < ranks["Baseline"] else "5" for p in entries}
    marks = {int(each["ID"]): each["Bot (77)"] for each in read_csv("marks.csv")[2:-1]}
    assert marks == {each.id: "0" for each in CLASS} | earned
    assert len(report["without_bot"]) == 26
    assert "No bot's student" in teacher.refused(
        "tournament", "grades", "public", "--roster", "roster.csv", "--out", "x.csv", "--column", "Bot"
    )
    teacher.run("tournament", "feedback", "cup", "--out", "back", "--replays", "1")
    assert len(list(Path("back").iterdir())) == 4
    told = [path for path, text in texts_in("back").items() if "a secret of mine" in text]
    assert [("Astrid" in path, Path(path).name) for path in sorted(told)] == [
        (True, "feedback.html"),
        (True, "log.txt"),
    ]


def test_a_renamed_bot_keeps_its_student_and_its_log(teacher):
    pupils = CLASS[:5]
    entries = {pupil: shell_bot(1) for pupil in pupils}
    entries[HELPED] = {"bot.py": python_bot("print('a secret of mine'); return 'take 0'")}
    text = CUP.format(keys='entrants = "download.zip"\npseudonyms = true', stage='format = "round_robin"')
    files = {"download.zip": zipped(moodle(entries)), "roster.csv": moodle_worksheet(pupils)}
    write_files(".", files | {"cup.toml": text})
    teacher.run("tournament", "run", "cup.toml")
    [first] = [each["bot"] for each in read_csv("cup/students.csv") if each["student"] == HELPED.name]
    before = {each["bot"]: each for each in grade(teacher)["marks"]}

    teacher.run("bots", "add", first, "--out", "cup")  # Only a bot with an account can be renamed.
    teacher.run("bots", "rename", first, "Polite", "--out", "cup")
    teacher.run("tournament", "export", "cup")
    after = {each["bot"]: each for each in grade(teacher)["marks"]}
    assert after["Polite"] == before[first] | {"bot": "Polite"}
    teacher.run("tournament", "feedback", "cup", "--out", "back", "--replays", "1")
    own = texts_in(*Path("back").glob(f"*_{HELPED.id}_*"))
    assert sorted(Path(path).name for path in own) == ["feedback.html", "log.txt", "loss-1.html"]
    assert all("Polite" in text and first not in text for path, text in own.items() if ".html" in path)
