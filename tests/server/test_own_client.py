"""The client in docs/protocol.md plays a match with nothing but stubs made from protos/."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys

from tests.support.programs import ROOT


async def test_the_documented_client_plays_a_match_without_the_sdk(yard, tmp_path):
    # `make lint` checks that these files are exactly what protos/ generates. This package hides the SDK.
    stubs = tmp_path / "stubs"
    shutil.copytree(ROOT / "sdk/botyard/v1", stubs / "botyard/v1", ignore=shutil.ignore_patterns("__*"))
    (stubs / "botyard/__init__.py").touch()
    [source] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/protocol.md").read_text(encoding="utf-8"), re.S
    )
    check = "import botyard; assert not hasattr(botyard, 'Bot')\n"
    command = [sys.executable, "-c", check + source, str(yard.address), await yard.token("mine")]
    await yard.bot("theirs")
    id = await yard.client.start_match("libertalia", ["mine", "theirs"], clock="60")
    done = await asyncio.to_thread(
        subprocess.run,
        command,
        env=os.environ | {"PYTHONPATH": str(stubs)},
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout.splitlines()[-1])
    assert (result["id"], result["forfeits"]) == (id, [None, None])
