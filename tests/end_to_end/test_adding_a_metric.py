"""docs/adding-a-metric.md, followed to the letter in a copy of the project."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from support.commands import ROOT
from support.pages import blocks, shell_commands

BLOCKS = blocks(ROOT / "docs/adding-a-metric.md")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    copy = tmp_path_factory.mktemp("project")
    for folder in ("shared", "metrics", "spaces", "scripts", "tests", "docs", "examples"):
        shutil.copytree(ROOT / folder, copy / folder)
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, copy)
    changed = []
    for lead, language, code in BLOCKS:
        if created := re.search(r"Create\s`(\S+)`", lead):
            changed.append(copy / created[1])
            changed[-1].parent.mkdir(exist_ok=True)
            changed[-1].write_text(code, encoding="utf-8")
        elif language == "diff":
            changed += [copy / path for path in re.findall(r"`(\S+\.py)`", lead)]
            before, after = (
                "".join(line[1:] for line in code.splitlines(keepends=True) if line[0] in marks)
                for marks in (" ", " +")
            )
            source = changed[-1].read_text(encoding="utf-8")
            assert source.count(before) == 1
            changed[-1].write_text(source.replace(before, after), encoding="utf-8")
    assert [path.name for path in changed] == [
        "laterality.py",
        "registry.py",
        "laterality_f1.py",
        "README.md",
        "app.py",
    ]
    return copy


def python(project, *arguments):
    environment = os.environ | {"PYTHONPATH": str(project / "shared")}
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=project,
        env=environment,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def the_pages_command(program):
    lines = (shlex.split(line) for block in BLOCKS for line in shell_commands(block))
    return next(words for words in lines if words[0] == program)


def test_the_command_gives_its_score_with_an_interval(project):
    printed = json.loads(python(project, "-m", *the_pages_command("radscore"), "--json"))
    found = printed["scores"]["Laterality-F1"]
    assert found["ci_l"] < found["score"] <= found["ci_h"]
    assert printed["signatures"]["Laterality-F1"].startswith("laterality_f1|following:2|")


def test_the_reward_prints_what_the_page_shows(project):
    (place,) = [place for place, block in enumerate(BLOCKS) if "radscore.reward" in block.code]
    assert python(project, "-c", BLOCKS[place].code) == BLOCKS[place + 1].code


def test_the_new_code_passes_ruff(project):
    files = ("shared/radscore/scorers/laterality.py", "shared/radscore/scorers/registry.py", "metrics")
    assert "All checks passed" in python(project, "-m", "ruff", "check", *files)


def test_it_passes_the_common_tests(project):
    printed = python(project, "-m", *the_pages_command("pytest"), "-rp")
    passed = set(re.findall(r"^PASSED tests/unit/test_(\w+)\.py", printed, re.MULTILINE))
    # test_examples runs the card's example, which takes the metric from radscore.load.
    assert passed >= {
        "common",
        "common_meaning",
        "modules",
        "examples",
        "rewards",
        "columns",
        "compute_metrics",
        "demo",
    }
