"""The manual's pages, and the examples in them."""

import re
from typing import NamedTuple

from support.commands import ROOT

README = ROOT / "README.md"
CARDS = sorted(ROOT.glob("metrics/*/README.md"))
DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [README, *CARDS, *DOCS]
_FENCE = re.compile(r"^(`{3,})(\w*)\n(.*?)^\1$", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    lead: str  # the text since the block before
    language: str
    code: str


def name_of(path):
    return str(path.relative_to(ROOT))


def blocks(page):
    parts = _FENCE.split(page.read_text(encoding="utf-8"))
    return list(map(Block, parts[::4], parts[2::4], parts[3::4]))


def prose(page):
    return _FENCE.sub("", page.read_text(encoding="utf-8"))


def shell_commands(block):
    """One a line or between `&&`, without comments."""
    lines = re.split(r"\n|&&", block.code.replace("\\\n", ""))
    commands = (re.sub(r"(^|\s)#.*", "", line).strip().removeprefix(".venv/bin/") for line in lines)
    return list(filter(None, commands)) if block.language in ("", "sh", "bash") else []
