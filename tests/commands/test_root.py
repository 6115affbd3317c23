import os
import subprocess
import sys

from tests.support.programs import BOTYARD


def test_the_version_says_how_it_was_built(organiser):
    assert organiser.run("--version").stdout.split()[::2] in (
        ["botyard", "(plain)"],
        ["botyard", "(compiled)"],
    )


def test_help_loads_nothing_heavy():
    script = "import sys, botyard_server.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"grpc", "pydantic", "structlog", "rich", "redis", "networkx", "asyncio"} & set(loaded.split())


def test_a_closed_pipe_is_no_traceback():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([BOTYARD, "games", "--json"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")
