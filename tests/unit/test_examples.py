"""The manual's examples, run in the order of each page on the stand-ins."""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import openpyxl
import pytest

import radscore
from standins.samples import sample_reports
from support.commands import ROOT, SCRIPTS, command
from support.metrics import TEST_OPTIONS
from support.pages import CARDS, PAGES, README, blocks, name_of, prose, shell_commands
from support.shared_data import shared_path
from support.training import word_tokenizer

# These need a server, a launcher, a trainer or a project of their own, and tests/end_to_end runs their like.
PYTHON_ELSEWHERE = {"adding-a-metric", "march", "march-resident", "offline", "processes", "training"}
ONLY_PARSED = re.compile(r"^radscore (demo|march)\b|GREEN\.server|/models/|--wandb|Laterality")
NOT_INPUTS = ("--output", "--cache")


@pytest.fixture(autouse=True)
def folder(standins, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    load = radscore.load
    monkeypatch.setattr(
        radscore,
        "load",
        lambda name, **given: load(name, **TEST_OPTIONS.get(name, {}) | given),
        raising=False,
    )


def write_input(path, flag):
    """Whatever file the reader is supposed to have."""
    count = 12
    columns = {
        "id": [f"s{row}" for row in range(count)],
        "prediction": sample_reports(count, seed=len(str(path)) + ord(path.name[0])),
        "reference": sample_reports(count),
        "site": ["north", "south"] * (count // 2),
        "patient_id": [f"p{row // 2}" for row in range(count)],
    }
    for column in {
        "--predictions": ["reference"],
        "--references": ["prediction"],
        "label": ["prediction"],
    }.get(flag, []):
        del columns[column]
    rows = list(zip(*columns.values(), strict=True))
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".json":
        path.write_text(json.dumps(records))
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, records)))
    elif path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([columns, *rows])
    else:
        book = openpyxl.Workbook()
        for row in (list(columns), *rows):
            book.active.append(row)
        book.save(path)


def run(line, monkeypatch):
    """What a line prints, or None if it is no command of radscore's."""
    if home := re.match(r"(?:export )?HF_HOME=\S*?(\w+)(?: |$)", line):
        for constant, below in (("HF_HUB_CACHE", "hub"), ("HF_ASSETS_CACHE", "assets")):
            monkeypatch.setattr(f"huggingface_hub.constants.{constant}", str(Path(home[1], below).resolve()))
        line = line[home.end() :]
    if line.partition(" ")[0] not in SCRIPTS:
        return None
    if ONLY_PARSED.search(line):
        return command(f"{line} --help").stdout  # an unknown flag is refused before the help is shown
    line = re.sub(r"\bFILE\b", "reports.jsonl", line)
    words = shlex.split(line)
    for flag, word in pairwise(words):
        if (
            word.endswith((".json", ".jsonl", ".csv", ".xlsx"))
            and flag not in NOT_INPUTS
            and not Path(word).exists()
        ):
            write_input(Path(word), flag)
    if re.search("green", line, re.IGNORECASE):
        line += "".join(f" --option 'GREEN.{name}={value}'" for name, value in TEST_OPTIONS["green"].items())
    if words[1] == "verify":  # it must find the stand-ins, and must not pass them
        printed = command(f"{line} --json", status=1).stdout
        assert set(re.findall(r'"status": "([^"]+)"', printed)) - {"no weights"} == {"failed"}
        return printed
    printed = command(line).output
    outputs = [word for flag, word in pairwise(words) if flag == "--output"]
    assert all(Path(output).stat().st_size for output in outputs)
    return printed


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=name_of)
def test_the_examples_run_and_print_what_is_shown(page, monkeypatch):
    namespace, printed, ran = {}, None, 0
    for block in blocks(page):
        if block.language == "python":
            if page.stem not in PYTHON_ELSEWHERE:
                exec(block.code, namespace)
                ran += 1
        elif printed is not None and not block.lead.strip() and "..." not in block.code:
            assert "\n".join(map(str.rstrip, printed.splitlines())).startswith(block.code)
        elif block.code.startswith("[Lung Opacity]"):
            Path("mine.txt").write_text(block.code)
        outputs = [run(line, monkeypatch) for line in shell_commands(block)]
        printed = outputs[-1] if outputs else None
    assert ran or page not in (README, *CARDS)


def test_the_readmes_common_jobs_run(monkeypatch):
    table = prose(README).partition("## Common jobs")[2].partition("\n## ")[0]
    jobs = re.findall("`([^`]+)`", table)
    assert len(jobs) >= 8
    # Those in Python come first, since the last job leaves a cache with only some of the models.
    for job in sorted(jobs, key=lambda job: "(" not in job):
        if "(" in job:
            (function,) = eval(f"dict({job})", {"radscore": radscore, "tokenizer": word_tokenizer()}).values()
            assert callable(function)
        else:
            assert run(job, monkeypatch), job


def test_the_commands_within_the_cards_sentences_run(monkeypatch):
    lines = {line for card in CARDS for line in re.findall("`(radscore [^`]+)`", prose(card))}
    assert lines
    for line in sorted(lines):
        assert run(line, monkeypatch), line


@pytest.mark.parametrize(
    "line",
    [
        line
        for card in CARDS
        for block in blocks(card)
        for line in shell_commands(block)
        if line.startswith("python ")
    ],
)
def test_the_cards_scripts_run(line):
    if "agreement" in line:
        shared_path("data")
    done = subprocess.run([sys.executable, *shlex.split(line)[1:]], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search(r"\d", done.stdout)
