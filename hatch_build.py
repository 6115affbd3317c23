"""Compiles the hot modules with mypyc when a wheel is built. If that fails, the wheel is plain Python."""

import shutil
import subprocess
import sys
import tempfile
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# What a search runs, and what a server or a batch of learning matches runs for each decision.
# The rest stays ordinary Python: users subclass it, or its speed does not matter.
ENGINES = {
    "botyard/match": "decision_encoder game_output move_log referee",
    "botyard/games": "_chance _state _wire",
    "botyard/games/libertalia": (
        "_cards _characters _crew _position _questions _sample _state _texts _tokens _view"
    ),
    "botyard/games/trias": "_board _cards _grid _land _legal _position _sample _state _texts _view",
    "botyard/features": "libertalia_state trias_state",
    "botyard_server/gateway": "bot_stream deadlines frame_reader seat_timer",
    "botyard_server/hosting": "commit_queue guarded_referee match",
}
SOURCES = [f"{package}/{module}.py" for package, modules in ENGINES.items() for module in modules.split()]
SETUP = f"""
from mypyc.build import mypycify
from setuptools import setup

arguments = ["--follow-imports=silent", "--ignore-missing-imports", *{SOURCES}]
setup(packages=[], ext_modules=mypycify(arguments, group_name="botyard.games._engines", debug_level="0"))
"""


class CompileEngines(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":  # Compiled modules would hide every later edit.
            return
        copy = Path(self._scratch.name)
        for package in (Path(self.root, "sdk", "botyard"), Path(self.root, "server", "botyard_server")):
            shutil.copytree(package, copy / package.name, ignore=shutil.ignore_patterns("__pycache__"))
        command = [sys.executable, "-c", SETUP, "--quiet", "build_ext", "--build-lib", "compiled"]
        build = subprocess.run(command, cwd=copy, capture_output=True, encoding="utf-8", errors="replace")
        if build.returncode:
            reason = (build.stdout + build.stderr)[-2000:]
            self.app.display_warning(f"The rules stay plain Python, because they did not compile:\n{reason}")
            return
        for path in (copy / "compiled").rglob(f"*{EXTENSION_SUFFIXES[0]}"):
            build_data["force_include"][str(path)] = path.relative_to(copy / "compiled").as_posix()
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
