"""Real processes that are killed or interrupted, run out of room, or fetch from a Hub that goes wrong."""

import json
import os
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from radscore.inference.sources import Source
from radscore.inference.store import FILE_NAME, Store
from standins.encoders import BERT, PUBMEDBERT
from standins.hub import SCORERS_REPO
from support import killed_writes
from support.damage import flipped
from support.mock_hub import mock_hub

# Each fetches CheXbert's files, and fails with their messages. Neither loads a model.
FIRST_USE = """
import sys
from radscore.annotators.chexbert import Chexbert
from radscore.errors import RadscoreError
from radscore.inference.runtime import Runtime
try:
    print(*Chexbert().settings(Runtime()).values())
except RadscoreError as error:
    sys.exit(str(error))
"""
FETCHERS = {
    "first use": ["-c", FIRST_USE],
    "download": ["-m", "radscore", "download", "out", "--scorers", "CheXbert"],
}
each_fetcher = pytest.mark.parametrize("fetcher", FETCHERS)


@pytest.fixture
def repositories(standins, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return {name: standins.snapshot(name) for name in (SCORERS_REPO, BERT, PUBMEDBERT)}


def start(arguments, url, **settings):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": url, "HF_HOME": str(Path("home").absolute())}
    environment |= {"HF_HUB_DISABLE_TELEMETRY": "1", "XDG_CACHE_HOME": str(Path("user").absolute())}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *arguments], env=environment, text=True, **pipes, **settings)


def ending(process, status):
    printed, errors = process.communicate(timeout=600)
    assert process.returncode == status and "Traceback" not in errors, errors
    return errors if status else printed


def assert_a_second_try_ends_well(fetcher, repositories, **settings):
    with mock_hub(repositories, **settings) as (url, requests):
        printed = ending(start(FETCHERS[fetcher], url), 0)
    for checkpoint in (Source(SCORERS_REPO).file("chexbert.pth"), Source(BERT).folder(weights=False)):
        assert str(checkpoint) in printed
    return [path.rpartition("/")[2] for method, path in requests if method == "GET"]


@pytest.mark.parametrize(("job", "stride"), [("first use", 13), ("download", 23), ("export", 17)])
def test_a_kill_at_any_write_leaves_no_wrong_model_and_the_next_run_finishes(repositories, job, stride):
    stride = os.environ.get("RADSCORE_KILL_STRIDE", str(stride))  # 1 tries every write
    with mock_hub(repositories) as (url, _):
        printed = ending(start([killed_writes.__file__, job, stride], url), 0)
    lines = list(map(json.loads, printed.splitlines()))
    *after_kills, (checkpoints, files) = [found for what, found in lines if what == "finished"]
    assert len(after_kills) > 3 and len(files) > 10 and len(checkpoints) == (0 if job == "export" else 4)
    assert all(found == [checkpoints, files] for found in after_kills)
    assert all({*found} <= {*checkpoints} for what, found in lines if what == "usable")


@each_fetcher
def test_a_mirror_without_the_hubs_error_codes_serves_a_model(repositories, fetcher):
    assert_a_second_try_ends_well(fetcher, repositories, mirror=True)


@each_fetcher
@pytest.mark.parametrize("file", ["chexbert.pth", "vocab.txt"])
def test_wrong_bytes_are_refused_and_not_kept(repositories, fetcher, file):
    def sending(name, content):
        yield flipped(content) if name == file else content

    with mock_hub(repositories, sending=sending) as (url, _):
        assert f"the server sent a {file} that does not" in ending(start(FETCHERS[fetcher], url), 1)
    assert file in assert_a_second_try_ends_well(fetcher, repositories)


def test_a_hub_that_dies_in_the_middle_of_a_file_costs_only_that_file(repositories):
    def sending(name, content):
        yield content[: len(content) // 2] if name == "vocab.txt" else content

    with mock_hub(repositories, sending=sending) as (url, _):
        assert f"config and tokenizer from {BERT} (vocab.txt: " in ending(start(FETCHERS["download"], url), 1)
    assert assert_a_second_try_ends_well("download", repositories) == ["vocab.txt"]


@pytest.mark.parametrize(("fetcher", "how"), [("download", signal.SIGINT), ("first use", signal.SIGKILL)])
def test_a_signal_in_the_middle_of_a_file_costs_only_that_file(repositories, fetcher, how):
    reached, ended = threading.Event(), threading.Event()

    def sending(name, content):
        if name == "vocab.txt":
            yield content[:100]
            reached.set()
            ended.wait()
        else:
            yield content

    with mock_hub(repositories, sending=sending) as (url, _):
        try:
            process = start(FETCHERS[fetcher], url)
            assert reached.wait(600)
            process.send_signal(how)
            ending(process, 130 if how == signal.SIGINT else -how)
        finally:
            ended.set()
    assert assert_a_second_try_ends_well(fetcher, repositories) == ["vocab.txt"]


@each_fetcher
def test_a_full_disk_names_the_file_and_the_folder(repositories, fetcher):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    with mock_hub(repositories) as (url, _):
        message = ending(start(FETCHERS[fetcher], url, preexec_fn=fill), 1)
    assert f"Cannot save {SCORERS_REPO}/chexbert.pth in {Path.cwd()}" in message
    assert_a_second_try_ends_well(fetcher, repositories)


def test_a_home_that_cannot_be_written_is_named(repositories):
    Path("home").mkdir()
    Path("home/hub").touch()  # a file in a folder's place stops even root
    with mock_hub(repositories) as (url, _):
        assert f"chexbert.pth in {Path.cwd()}/home" in ending(start(FETCHERS["first use"], url), 1)


WAITING = """
import sqlite3, sys
from radscore.inference.store import Store
connect = sqlite3.connect
sqlite3.connect = lambda path, **options: print("trying", flush=True) or connect(path, **options)
try:
    print(Store(".").get("model", [b"a"]))
except KeyboardInterrupt:
    sys.exit("interrupted")
"""


def test_a_locked_cache_is_waited_for_until_ctrl_c(repositories):
    Store(".").put("model", {b"a": b"1"})
    with closing(sqlite3.connect(FILE_NAME)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        patient, impatient = (start(["-c", WAITING], "http://127.0.0.1:9") for _ in range(2))
        for process in (patient, impatient):
            assert [process.stdout.readline() for _ in range(2)] == ["trying\n"] * 2
        impatient.send_signal(signal.SIGINT)
        assert ending(impatient, 1) == "interrupted\n"
    assert ending(patient, 0).endswith("{b'a': b'1'}\n")
