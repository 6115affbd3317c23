"""The example game, `plunder`, as a plug-in from outside the project."""

import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "plunder"


def install_plunder(folder: Path) -> Path:
    """Installs it into the folder, and returns that. A process finds the game with it on PYTHONPATH."""
    offline = ["--no-deps", "--no-build-isolation", "--no-cache", "--offline"]
    command = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", sys.executable]
    subprocess.run([*command, *offline, "--target", folder, EXAMPLE], check=True)
    return folder
