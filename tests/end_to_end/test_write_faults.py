"""Every command that writes, in a real process, against everything that can go wrong around it."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from standins.samples import sample_reports
from support.chat_server import ChatServer
from support.commands import SCRIPTS, command, csv_rows, write_pairs

SECRET = "Zebrafinch"
LITE = "--scorers BLEU-1,ROUGE-L"
# Each command, and a word of the results that it prints.
COMMANDS = {
    "score": (f"radscore --filepath a.json {LITE} --results-dir out", "ROUGE-L"),
    "weighted": (f"radscore-weighted --filepath a.json {LITE} --results-dir out", "weighted_avg"),
    "compare": (f"radscore compare a.json b.json {LITE} --output out/t.csv --output out/t.md", "ROUGE-L"),
    "audit": (f"radscore audit --filepath a.json {LITE} --output out/a.html --output out/a.json", "Missed"),
    "label": ("radscore label a.json --column prediction --labeler findings --output out/labels.csv", ""),
    "class": ("radscore-chexbert-class --filepath a.json --results-dir out", "Edema"),
    "label-f1": ("radscore-label-f1 --filepath a.json --results-dir out", "Edema"),
}
# The last two load torch, and save through the same code as the first two.
QUICK = list(COMMANDS)[:5]
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


def write_inputs(seed=0, category="Edema"):
    for name in "ab":
        reports = [f"{SECRET} {report}" for report in sample_reports(8, seed=seed + ord(name))]
        write_pairs(f"{name}.json", prediction=reports, target_category=[category] * 8, label=[[0] * 14] * 8)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    write_inputs()


@contextmanager
def started(line, before="", **settings):
    program, *arguments = line.split()
    module, name = SCRIPTS[program].split(":")
    script = f"from {module} import {name}\n{before}\n{name}()"
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | settings
    with subprocess.Popen([sys.executable, "-c", script, *arguments], **settings) as process:
        try:
            yield process
        finally:
            process.kill()


def ending(process):
    printed, messages = process.communicate(timeout=120)
    for unwanted in (SECRET, "Traceback", "Exception ignored"):
        assert unwanted not in f"{printed}{messages}"
    return process.returncode, printed, messages


def ended(line, before="", **settings):
    with started(line, before, **settings) as process:
        return ending(process)


def outputs():
    finished = [path for path in Path("out").glob("*") if path.suffix not in (".partial", ".lock")]
    return {path.name: path.read_bytes() for path in finished}


def earlier_outputs(line):
    """Those of a run on other reports."""
    write_inputs(seed=10)
    command(line)
    write_inputs()
    assert outputs()
    return outputs()


@pytest.mark.parametrize("name", QUICK)
def test_a_kill_during_a_write_leaves_the_earlier_files(name):
    line, _ = COMMANDS[name]
    earlier = earlier_outputs(line)
    status, _, _ = ended(line, "import os; os.fsync = lambda _: os.kill(os.getpid(), 9)")
    assert (status, outputs()) == (-signal.SIGKILL, earlier)
    command(line)
    assert outputs().keys() == earlier.keys() and outputs() != earlier


@pytest.mark.parametrize("name", COMMANDS)
def test_a_disk_that_fills_leaves_the_earlier_files_and_prints_the_results(name, standins):
    line, result = COMMANDS[name]
    earlier = earlier_outputs(line)
    status, printed, messages = ended(line, FULL_DISK)
    assert (status, outputs()) == (1, earlier)
    assert result in printed
    assert all(f"Cannot write out/{file}: File too large." in messages for file in earlier)
    kept = list(Path("out").glob("*.partial"))
    assert [path.name in messages for path in kept] == ([True] if name == "label" else [])


def without_roots_privilege():
    drop_capability, override_file_modes = 24, 1
    ctypes.CDLL(None).prctl(drop_capability, override_file_modes)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_read_only_folder_is_refused_before_any_work(name):
    Path("out").mkdir(mode=0o555)
    no_work = "from radscore.annotators.annotations import Annotations; del Annotations.__call__"
    status, printed, messages = ended(COMMANDS[name][0], no_work, preexec_fn=without_roots_privilege)
    assert (status, printed) == (1, "")
    assert "Cannot write out" in messages and "Permission denied" in messages


@pytest.mark.parametrize("name", QUICK)
@pytest.mark.parametrize("fault", ["closed", "full"])
def test_standard_output_that_fails_costs_no_file(name, fault):
    line, _ = COMMANDS[name]
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as closed, Path("/dev/full").open("w") as full:
        status, _, messages = ended(line, stdout=closed if fault == "closed" else full)
    assert status == 1
    assert messages == (
        "" if fault == "closed" else "Error: Cannot write the output: No space left on device.\n"
    )
    written = outputs()
    command(line)
    assert written == outputs()


@pytest.mark.parametrize("name", ["score", "compare"])
def test_a_closed_pipe_does_not_hide_a_full_disk(name):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as closed:
        status, _, messages = ended(COMMANDS[name][0], FULL_DISK, stdout=closed)
    assert status == 1 and "File too large" in messages


def test_a_locale_that_cannot_spell_a_name_still_gets_the_table(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    write_inputs(category="Ödem")
    status, printed, _ = ended(COMMANDS["weighted"][0])
    assert status == 0 and "\\xd6dem" in printed


@pytest.mark.parametrize(
    ("name", "stop"),
    [
        ("score", signal.SIGINT),
        ("score", signal.SIGKILL),
        ("weighted", signal.SIGTERM),
        ("compare", signal.SIGTERM),
        ("audit", signal.SIGINT),
    ],
)
def test_a_stop_during_one_metric_keeps_those_before_it(name, stop):
    line, result = COMMANDS[name]
    asked = threading.Event()
    with ChatServer(lambda _: asked.set()) as server:
        judge = f"--scorers GREEN --option GREEN.server={server.url} --option GREEN.model=judge"
        with started(f"{line} {judge}") as process:
            assert asked.wait(120)
            process.send_signal(stop)
            status, printed, messages = ending(process)
    if stop != signal.SIGKILL:
        assert status == 128 + stop and result in printed
        assert "Interrupted.\nGREEN was not computed." in messages
    if name in ("score", "weighted"):
        assert "Reused from saved results: BLEU-1, ROUGE-L" in command(f"{line} --skip-existing").stdout
    else:
        assert outputs() == {}


def test_a_stopped_labelling_keeps_its_rows():
    with started(
        "radscore label /dev/stdin --labeler findings --output out/a.csv", stdin=subprocess.PIPE
    ) as job:
        # A pipe holds little, so the first batches have been labelled once this much is written.
        job.stdin.write(f"{SECRET} edema. {'x' * 1000}\n" * 2500)
        job.stdin.flush()
        job.terminate()
        status, _, messages = ending(job)
    (kept,) = Path("out").iterdir()
    assert status == 128 + signal.SIGTERM and kept.suffix == ".partial" and kept.name in messages
    assert {row["Edema"] for row in csv_rows(kept)} == {"present"}
