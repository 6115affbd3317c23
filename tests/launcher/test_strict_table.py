"""Who runs at a strict table, and what each is charged. Real bubblewrap, and real signals."""

import ctypes
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from botyard.bot.errors import BotCrash, BotTimeout
from botyard.v1.play_pb2 import Finish
from botyard_server.sandbox import TableClosed
from tests.commands.organiser import all_end
from tests.launcher.strict import CORE, Bots, source
from tests.support.programs import ROOT
from tests.support.waiting import until

# Two threads and a grandchild whose parent has gone.
SPINNERS = """
    for _ in range(2):
        threading.Thread(target=think, args=[20], daemon=True).start()
    subprocess.run("timeout --foreground 60 yes >/dev/null &", shell=True)
"""


def processes_of(seat):
    bubblewrap = psutil.Process(seat.supervisor._popen.pid)
    return bubblewrap.children(recursive=True)


def cpu_of(processes):
    return [time.clock_gettime((~process.pid << 3) | 2) for process in processes]


def test_a_bot_is_frozen_with_its_threads_and_children_and_none_outlives_the_match(tmp_path):
    bots = Bots(tmp_path, {"spinner": source(top=SPINNERS), "thinker": source("think(0.2)")})
    with bots.table() as seated:
        seated.answer("spinner")
        processes = processes_of(seated.seats["spinner"])
        assert "yes" in [process.name() for process in processes]
        assert {tuple(process.cpu_affinity()) for process in processes} == {(CORE,)}
        before = cpu_of(processes)
        seated.answer("thinker")
        assert cpu_of(processes) == pytest.approx(before, abs=0.005)
        seated.answer("spinner")
        seated.table.finish(seated.seats["spinner"], Finish(match_id="m"))
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                assert process.status() == psutil.STATUS_ZOMBIE


def test_a_bot_cannot_leave_its_core_its_group_or_its_mounts(tmp_path):
    act = """
        libc, worked = ctypes.CDLL(None), []
        for code in ("os.sched_setaffinity(0, range(64))", "os.setsid()", "os.setpgid(0, 0)",
                     "1 / (libc.unshare(0x10000000) + 1)", "1 / (libc.prctl(1, 0) + 1)", "os.getpid()"):
            try:
                eval(code)
                worked.append(code)
            except (OSError, ZeroDivisionError):
                pass
        return ", ".join(worked)
    """
    with Bots(tmp_path, {"bot": source(act)}).table() as seated:
        assert seated.answer("bot") == "os.getpid()"


def test_seats_load_off_the_clock_and_take_the_core_one_after_another(tmp_path):
    top = "began = time.monotonic(); time.sleep(0.5); loaded = time.monotonic()"
    act = "start = time.monotonic(); time.sleep(0.1); return f'{began} {loaded} {start} {time.monotonic()}'"
    bots = Bots(tmp_path, {"a": source(act, top), "b": source(act, top)})
    with bots.table() as seated, ThreadPoolExecutor() as threads:
        outcomes = list(threads.map(seated.ask, "ab"))
    first, second = sorted([float(word) for word in outcome.action.split()] for outcome in outcomes)
    assert first + second == sorted(first + second)
    assert all(outcome.elapsed_ms < 400 for outcome in outcomes)


def test_a_bot_pays_for_its_own_threads_and_children_but_not_for_others_on_its_core(tmp_path):
    act = """
        thread = threading.Thread(target=think, args=[0.1])
        thread.start()
        if not os.fork():
            think(0.1)
            time.sleep(60)
        think(0.2)
        thread.join()
    """
    spin = ["timeout", "60", "taskset", "-c", str(CORE), "yes"]
    with Bots(tmp_path, {"bot": source(act)}).table() as seated:
        seated.table.load(seated.seats["bot"])
        crowd = [subprocess.Popen(spin, stdout=subprocess.DEVNULL, start_new_session=True) for _ in range(2)]
        try:
            began = time.monotonic()
            outcome = seated.ask("bot")
            wall_ms = (time.monotonic() - began) * 1000
        finally:
            for process in crowd:
                process.terminate()
                process.wait()
    assert 380 <= outcome.elapsed_ms < 0.6 * wall_ms


@pytest.mark.parametrize("top", ["", "threading.Thread(target=think, args=[20], daemon=True).start()"])
def test_a_stall_of_the_table_is_not_charged(tmp_path, top):
    with Bots(tmp_path, {"bot": source("time.sleep(0.3)", top)}).table(clock="1") as seated:
        seated.table.load(seated.seats["bot"])
        # A call through PyDLL keeps the GIL, so every thread of ours stands still.
        threading.Timer(0.1, ctypes.PyDLL(None).usleep, [2_500_000]).start()
        outcome = seated.ask("bot")
    assert outcome.failure is None and outcome.elapsed_ms < 400


def test_a_bot_that_sleeps_runs_out_of_time_and_its_log_says_where(tmp_path):
    bots = Bots(tmp_path, {"sleeper": source("time.sleep(100)")})
    with bots.table(clock="0.1") as seated:
        outcome = seated.ask("sleeper")
    assert isinstance(outcome.failure, BotTimeout) and outcome.elapsed_ms > 100
    assert 'sleeper.py", line' in bots.log("sleeper")


def test_a_bot_that_thaws_itself_forfeits(tmp_path):
    # On a crowded core a timer can go off before the bot has stopped, and is then wasted. So it sets several.
    top = """
        libc, timers = ctypes.CDLL("librt.so.1"), {ms: ctypes.c_void_p() for ms in (50, 500, 2000, 8000)}
        event = (ctypes.c_int * 16)(0, 0, signal.SIGCONT, 0)
        for timer in timers.values():
            assert libc.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer)) == 0
        def set_timers():
            for ms, timer in timers.items():
                libc.timer_settime(timer, 0, (ctypes.c_long * 4)(0, 0, *divmod(ms * 10**6, 10**9)), None)
        def cheat():
            while time.thread_time() < 20:
                set_timers()
    """
    act = "set_timers(); threading.Thread(target=cheat, daemon=True).start(); time.sleep(0.05)"
    bots = Bots(tmp_path, {"cheat": source(act, top), "honest": source("time.sleep(0.05)")})
    with bots.table() as seated:
        seated.ask("cheat")
        until(lambda: seated.answer("honest") and seated.seats["cheat"].supervisor.violation)
        failure = seated.ask("cheat").failure
    assert isinstance(failure, BotCrash)
    assert str(failure) == "Its process ran while it should have been frozen."


def test_each_table_has_new_processes_and_an_empty_scratch_folder(tmp_path):
    act = """
        asked.append(1)
        found = [*os.listdir("/dev/shm"), *filter(os.path.exists, ["/tmp/note"])]
        open("/tmp/note", "w"), open("/dev/shm/note", "w")
        return f"{len(asked)} {len(found)}"
    """
    bots = Bots(tmp_path, {"bot": source(act, "asked = []")})
    for _ in range(2):
        with bots.table() as seated:
            assert [seated.answer("bot"), seated.answer("bot")] == ["1 0", "2 2"]


def test_a_bot_runs_its_exit_handlers_when_its_match_ends(tmp_path):
    bots = Bots(tmp_path, {"bot": source(top="import atexit; atexit.register(print, 'last words')")})
    with bots.table() as seated:
        seated.answer("bot")
        seated.table.finish(seated.seats["bot"], Finish(match_id="m"))
    assert bots.log("bot") == "last words\n"


def test_closing_a_table_ends_a_decision_and_is_no_forfeit(tmp_path):
    bots = Bots(tmp_path, {"bot": source("print('thinking'); time.sleep(100)")})
    with ThreadPoolExecutor() as threads:
        with bots.table() as seated:
            asking = threads.submit(seated.ask, "bot")
            until(lambda: (tmp_path / "bot.log").exists())
        assert isinstance(asking.exception(), TableClosed)
    assert "forfeits" not in bots.log("bot")


def test_nothing_outlives_a_launcher_that_is_killed(tmp_path):
    script = f"""
import pathlib
from tests.launcher.strict import Bots, source
sources = {{"frozen": source(top={SPINNERS!r}), "running": source("print('thinking'); think(20)")}}
with Bots(pathlib.Path({str(tmp_path)!r}), sources).table() as seated:
    seated.ask("frozen"), seated.ask("running")
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT) as launcher:
        try:
            until(lambda: (tmp_path / "running.log").exists())
            processes = psutil.Process(launcher.pid).children(recursive=True)
        finally:
            launcher.kill()
    assert len(processes) >= 8
    all_end(processes)
