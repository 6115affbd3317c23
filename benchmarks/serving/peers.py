"""boardgame.io and Colyseus, each with its own driver. The scripts are in benchmarks/peers."""

import asyncio
import os
import shutil
import subprocess
import time
from pathlib import Path

from benchmarks.serving.cases import Case, Sample
from benchmarks.serving.meter import DRIVER_CORE, SERVER_CORE, measure, on_core
from loadtests import processes

# Node compiles hot code as it goes.
WARM_S = 4.0
PRODUCTION = {"NODE_ENV": "production"}


def install(folder: Path) -> None:
    shutil.copytree(processes.ROOT / "benchmarks" / "peers", folder, dirs_exist_ok=True)
    if not (folder / "node_modules").exists():
        npm = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(npm, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def trial(case: Case, installed: Path, folder: Path, seconds: float) -> Sample:
    port, main = processes.free_port(), ["node", str(installed / "main.js"), case.system]
    serve, drive = [*main, "serve", str(port)], [*main, "drive", str(port), str(case.live)]
    with (
        on_core(SERVER_CORE),
        processes.running(serve, folder / "log", lambda: processes.listens(port), PRODUCTION) as server,
        on_core(DRIVER_CORE),
        subprocess.Popen(
            drive,
            env=os.environ | PRODUCTION,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ) as driver,
    ):

        def decisions() -> int:
            assert driver.stdin and driver.stdout
            print(file=driver.stdin, flush=True)
            return int(driver.stdout.readline())

        if not (driver.stdout and driver.stdout.readline()):
            raise RuntimeError("Its driver did not start.")
        time.sleep(WARM_S)
        return asyncio.run(measure(seconds, decisions, [server], driver.pid))
