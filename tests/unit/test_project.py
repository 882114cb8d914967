"""The project's own rules: links lead somewhere, imports point one way, and no library is held back."""

import ast
import re
from importlib.metadata import requires

import pytest
from packaging.requirements import Requirement

from support.commands import ROOT
from support.pages import PAGES, README, name_of, prose

# A folder may import from its own level and those before it.
LEVELS = [
    {"errors", "version"},
    {"inference"},
    {"annotators"},
    {"stats", "scorers"},
    {"pipeline", "files"},
    {"adapters", "audit", "offline", "workflows"},
    {"march"},
    {"cli", "__init__", "__main__"},
]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_the_readme_lists_every_page_and_card():
    readme = prose(README)
    assert [name_of(page) for page in PAGES[1:] if f"({name_of(page)}" not in readme] == []


def test_imports_point_one_way():
    level = {name: number for number, names in enumerate(LEVELS) for name in names}
    package, upward = ROOT / "shared/radscore", []
    for path in package.rglob("*.py"):
        home = path.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            else:
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for name in names:
                top, _, rest = name.partition(".")
                # The package's own public names stand at the top.
                if top == "radscore" and level.get(rest.partition(".")[0], len(LEVELS) - 1) > level[home]:
                    upward.append(f"{name_of(path)} imports {name}")
    assert upward == []


def test_no_requirement_holds_back_torch_transformers_or_trl():
    """Neither radscore's own nor those of anything that it installs."""
    guarded, waiting, seen, limits = {"torch", "transformers", "trl"}, ["radscore"], set(), []
    while waiting:
        for needed in map(Requirement, requires(package := waiting.pop()) or ()):
            if needed.marker and not needed.marker.evaluate({"extra": ""}):
                continue
            if needed.name in guarded and "999" not in needed.specifier:
                limits.append(f"{package} requires {needed}")
            if needed.name not in seen | guarded:
                waiting.append(needed.name)
            seen.add(needed.name)
    assert {"torch", "transformers", "evaluate", "pandas"} <= seen
    assert limits == []
