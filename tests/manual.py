"""The manual's pages, and the code in them."""

import re
from typing import NamedTuple

from commands import ROOT

README, CONTRIBUTING = ROOT / "README.md", ROOT / "CONTRIBUTING.md"
DOCS = sorted(ROOT.glob("docs/*.md"))
# The commands of the reference and the results need whole corpora, or a cluster.
GUIDES = [README, *(page for page in DOCS if page.stem not in ("reference", "results"))]
_FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


class Block(NamedTuple):
    language: str
    code: str
    output: str | None  # A block of text that follows at once shows what the code prints.

    @property
    def name(self):
        """Its first line, without a comment."""
        return self.code.partition("\n")[0].partition(" #")[0].strip()


def blocks(page):
    text, found = page.read_text(encoding="utf-8"), []
    for fenced in _FENCED.finditer(text):
        following = _FENCED.match(text, fenced.end() + len("\n\n"))
        output = following[2] if following and following[1] == "text" else None
        found.append(Block(*fenced.groups(), output))
    return found


def inline_code(page):
    return re.findall(r"`([^`]+)`", _FENCED.sub("", page.read_text(encoding="utf-8")))
