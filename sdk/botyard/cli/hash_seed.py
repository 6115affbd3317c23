"""Keeps the order of sets the same in every run, or a bot that loops over one would not repeat a match."""

import os
import sys
from pathlib import Path


def fix_hash_seed() -> None:
    """Starts the command over, in the same process, with the hash seed that child processes get."""
    is_command = sys.orig_argv[1:] == sys.argv and Path(sys.argv[0]).name == "botyard"
    if is_command and os.name == "posix" and "PYTHONHASHSEED" not in os.environ:
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | {"PYTHONHASHSEED": "0"})
