"""docs/deploying.md, by heading."""

import re

from tests.support.programs import ROOT

PAGE = (ROOT / "docs/deploying.md").read_text(encoding="utf-8")


def section(heading):
    return re.search(rf"^#+ {heading}\n(.*?)(?=^#|\Z)", PAGE, re.MULTILINE | re.DOTALL)[1]
