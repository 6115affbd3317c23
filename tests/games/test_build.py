"""The build without a compiler. scripts/check-compiled.sh covers the build with one."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.long
def test_without_a_compiler_the_wheel_is_plain_and_works(tmp_path):
    build = subprocess.run(
        [sys.executable, "-m", "uv", "build", "--wheel", "--python", sys.executable, "-o", tmp_path, ROOT],
        env=os.environ | {"CC": str(tmp_path / "no-compiler")},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert "The rules stay plain Python" in build.stderr
    assert "no-compiler" in build.stderr
    (wheel,) = tmp_path.glob("*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    probe = (
        "import botyard; from botyard.games._build import is_compiled\n"
        "print(botyard.__file__, is_compiled(), botyard.load_game('libertalia').start('any').to_move)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", probe], env=environment, encoding="utf-8")
    assert printed == f"{tmp_path / 'site' / 'botyard' / '__init__.py'} False (0, 1, 2, 3)\n"
