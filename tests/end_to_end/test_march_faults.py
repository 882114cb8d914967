"""MARCH's commands when a write is killed, fails or is interrupted, and when a file is damaged."""

import gzip
import itertools
import shutil
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from radscore.march.radgenome import read_scans
from radscore.march.resident import features
from radscore.march.resident.checkpoint import STORED
from radscore.march.resident.sizes import SIZES
from support.chat_server import ChatServer, answer
from support.commands import command, printed_json, write_pairs
from support.damage import flipped, spoilt
from support.failing_process import run_with_fault
from support.scripted_panel import served, study, write_studies

KEY = "sk-Hush4711"
STATUS = {"kill": None, "full disk": 1, "Ctrl-C": 130, "SIGTERM": 143}
SYNTHESIZE = "radscore march synthesize {} --train 2 --valid 3"
TRAIN = "radscore march train data --epochs 3 --batch-size 2 --evaluation-studies 0 --device cpu --output"
READ = "data --model model --device cpu --batch-size 1"
LINES = {
    "synthesize": SYNTHESIZE.format("out"),
    "train": f"{TRAIN} out --save-seconds 0",
    "index": f"radscore march index {READ} --output out/index",
    "draft": f"radscore march draft {READ} --index index --output out/studies.jsonl",
    "discuss": "radscore march discuss in.jsonl --output out/reports.jsonl --transcripts out/transcripts "
    "--model m --rounds 1 --fellows 2 --concurrency 1 --server {url}",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("faults"))
        patch.setenv("RADSCORE_API_KEY", KEY)
        command(SYNTHESIZE.format("data"))
        # An untrained model never ends its draft.
        brief = replace(SIZES["small"].architecture, max_new_tokens=3)
        with mock.patch.dict(SIZES, small=replace(SIZES["small"], architecture=brief)):
            command(f"{TRAIN} model")
        command(f"radscore march index {READ} --output index")
        write_studies("in.jsonl", [study(0), study(1)])
        yield


@pytest.fixture(autouse=True)
def no_output(folder):
    yield
    shutil.rmtree("out", ignore_errors=True)


def outputs():
    files = [file for file in Path("out").rglob("*") if file.is_file() and file.suffix != ".partial"]
    return {
        file: gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        for file in files
    }


def assert_says_nothing_private(shown):
    assert not [word for word in (KEY, "heart", "nodule", "is normal") if word in shown]


@pytest.mark.parametrize(
    ("fault", "first", "stride"), [("kill", 0, 1), ("full disk", 1, 3), ("Ctrl-C", 2, 3)]
)
@pytest.mark.parametrize("name", LINES)
def test_after_a_fault_at_any_write_the_same_command_gives_the_same_files(name, fault, first, stride):
    with ChatServer(served) as server:
        line = LINES[name].format(url=server.url)
        command(line)
        expected, calls = outputs(), len(server.calls)
        for write in itertools.count(first, stride):
            shutil.rmtree("out")
            server.calls.clear()
            status, shown = run_with_fault(line, fault, write)
            if status == 0:
                break
            assert status == STATUS[fault], shown
            if shown:
                assert ("Interrupted" if fault == "Ctrl-C" else "Cannot write") in shown
                assert_says_nothing_private(shown)
            if name != "synthesize":  # whose record says whether its files are whole
                finished = {file: content for file, content in outputs().items() if file in expected}
                assert finished.items() <= expected.items()
            command(line)
            assert outputs() == expected
            # At most a stage's answers were under way, or waiting for the write that failed.
            assert len(server.calls) <= calls + 4
    assert write > first


@pytest.mark.parametrize("name", LINES)
def test_a_read_only_folder_is_refused_before_any_work(name):
    Path("out").mkdir(0o555)
    with ChatServer(served) as server:
        status, shown = run_with_fault(LINES[name].format(url=server.url), "read-only")
    assert (status, server.calls, list(Path("out").iterdir())) == (1, [], [])
    assert "Cannot write out" in shown and "Permission denied" in shown


@pytest.mark.parametrize("fault", ["Ctrl-C", "SIGTERM"])
def test_an_interrupt_saves_the_step_in_progress(fault):
    # Writes 0 and 1 are the two scans' features, and write 2 is the history of the sixth step.
    status, _ = run_with_fault(f"{TRAIN} out --epochs 9", fault, 2)
    assert (status, STORED.read_record(Path("out/progress.safetensors"))["training"]["step"]) == (
        STATUS[fault],
        6,
    )


@pytest.mark.parametrize("fault", ["kill", "Ctrl-C"])
def test_greens_cache_keeps_all_answers_but_those_under_way(fault):
    write_pairs("out/pairs.json", 12)
    verdict = answer("[Clinically Significant Errors]: None\n[Matched Findings]: 1.")
    with ChatServer(lambda call: verdict) as server:
        options = f"--option GREEN.server={server.url} --option GREEN.model=m --option GREEN.concurrency=2"
        line = f"radscore --filepath out/pairs.json --scorers GREEN --cache out/cache {options}"
        assert run_with_fault(line, fault, 6)[0] == STATUS[fault]
        assert 5 < len(server.calls) < 12
        assert printed_json(line)["scores"]["GREEN"]["score"] == 1
    assert len(server.calls) <= 12 + 2


def test_a_read_only_journal_gives_its_answers_but_pays_for_no_more():
    with ChatServer(served) as server:
        line = f"{LINES['discuss'].format(url=server.url)} --cache out/journal"
        command(line)
        Path("out/journal/annotations.sqlite").chmod(0o400)
        server.calls.clear()
        assert run_with_fault(line, "read-only")[0] == 0
        status, shown = run_with_fault(f"{line} --rounds 2", "read-only")
    assert (status, server.calls) == (1, [])
    assert "annotations.sqlite: it is read-only" in shown


DAMAGE = {
    "empty": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "last bytes cut": lambda content: content[:-4],
    "byte changed": flipped,
    "late byte changed": lambda content: flipped(content, len(content) - 6),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("part", ["model", "index", "volume", "mask"])
def test_a_damaged_file_is_named_and_costs_no_draft(part, damage):
    last = read_scans("data", "valid")[-1]
    files = {
        "model": "model/resident.safetensors",
        "index": "index",
        "volume": last.volume,
        "mask": last.masks["lung"],
    }
    with mock.patch.object(features, "read_views", wraps=features.read_views) as reading:
        with spoilt(Path(files[part]), DAMAGE[damage]):
            shown = command(LINES["draft"], status=1).output
        command(LINES["draft"])
    assert f"{files[part]} is damaged" in shown
    assert_says_nothing_private(shown)
    assert reading.call_count == 3 + (part in ("volume", "mask"))
    assert [file.name for file in Path("out").iterdir()] == ["studies.jsonl"]


def test_damaged_progress_is_named_and_damaged_features_are_made_again():
    assert run_with_fault(LINES["train"], "kill", 3) == (None, None)
    with spoilt(Path("out/progress.safetensors"), flipped):
        assert "is damaged or is not a Resident. To train from" in command(LINES["train"], status=1).output
    for file in Path("out/features").iterdir():
        file.write_bytes(flipped(file.read_bytes()))
    Path("out/.download.partial").touch()
    command(LINES["train"])
    command(f"{TRAIN} out/unbroken")
    assert (
        Path("out/resident.safetensors").read_bytes()
        == Path("out/unbroken/resident.safetensors").read_bytes()
    )
    assert [file.name for file in Path("out").rglob("*.partial")] == [".download.partial"]
