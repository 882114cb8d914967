"""Real processes: side by side, killed midway, and logging to Weights & Biases."""

import json
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from radscore.annotators.chexbert import Chexbert
from radscore.inference.store import FILE_NAME, Store
from support.commands import calls, command, csv_rows, printed_json, write_pairs

# Each process says when it is ready and waits for the word, so that they really do overlap.
WAIT = "print(flush=True); sys.stdin.read()\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def together(script, count):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    jobs = [subprocess.Popen([sys.executable, "-c", script, str(job)], **pipes) for job in range(count)]
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        job.stdin.close()
    for job in jobs:
        with job:
            assert (job.stderr.read().decode(), job.wait()) == ("", 0)


def test_parallel_jobs_lose_no_row_and_no_column():
    for number in range(12):
        write_pairs(f"outputs/exp/iu/{number}.json", seed=number)
    scorers = ["BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "ROUGE-1", "ROUGE-L"]
    script = f"""import sys; from radscore.cli import run; {WAIT}
job = int(sys.argv[1])
for number in range(12):
    run(f"outputs/exp/iu/{{(number + job) % 12}}.json", {scorers}[job], output_mode="per-experiment")
"""
    together(script, len(scorers))
    rows = csv_rows("results/exp/iu/leaderboard.csv")
    assert len({row["file"] for row in rows}) == len(rows) == 12
    for row in rows:
        alone = printed_json(f"radscore --filepath {row['file']} --scorers {','.join(scorers)}")["scores"]
        assert {name: {"score": float(row[name])} for name in scorers} == alone


def test_parallel_jobs_on_files_of_one_name_each_get_a_table():
    for number in range(4):
        write_pairs(f"run{number}/preds.json", seed=number)
    together(
        f"import sys; from radscore.cli import run; {WAIT}run(f'run{{sys.argv[1]}}/preds.json', 'lite')", 4
    )
    tables = sorted([row["file"] for row in csv_rows(path)] for path in Path("results").glob("*.csv"))
    assert tables == [[f"run{number}/preds.json"] for number in range(4)]


def test_parallel_writers_start_and_fill_one_cache():
    script = f"""import sys; from radscore.inference.store import Store; {WAIT}
job, store = int(sys.argv[1]), Store("cache")
for step in range(15):
    entries = {{bytes([owner, step]): bytes([owner, step]) * 2000 for owner in (job, 8)}}
    store.put_if_possible("model", entries)
    assert store.get("model", entries) == entries
"""
    together(script, 8)
    keys = [bytes([owner, step]) for owner in range(9) for step in range(15)]
    assert Store("cache").get("model", keys) == {key: key * 2000 for key in keys}


# Dies inside its second write, after SQLite has begun to change the file itself.
KILLED_RUN = """
import itertools, os, signal, sqlite3
from radscore.cli import main

writes, connect = itertools.count(1), sqlite3.connect

class Dying(sqlite3.Connection):
    def executemany(self, *arguments):
        self.execute("PRAGMA cache_size = 1")
        super().executemany(*arguments)
        if next(writes) == 2:
            os.kill(os.getpid(), signal.SIGKILL)

sqlite3.connect = lambda *arguments, **options: connect(*arguments, **options, factory=Dying)
main()
"""


def test_a_killed_run_resumes_to_the_same_scores_with_less_work(standins):
    pairs = write_pairs("preds.json", 250)
    texts = {*pairs["prediction"], *pairs["reference"]}
    flags = "--filepath preds.json --scorers CheXbert,ROUGE-L --bootstrap-ci"
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, *flags.split(), "--cache", "cache"])
    assert killed.returncode == -signal.SIGKILL
    assert Path("cache", f"{FILE_NAME}-journal").stat().st_size > 0

    with calls(Chexbert, "annotate") as whole:
        uninterrupted = printed_json(f"radscore {flags}")
    with calls(Chexbert, "annotate") as rest:
        assert printed_json(f"radscore {flags} --cache cache") == uninterrupted
    assert len(whole) > 2
    assert sum(map(len, rest)) == len(texts) - len(whole[0])
    with closing(sqlite3.connect(Path("cache", FILE_NAME))) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("SELECT count(*) FROM annotations").fetchone() == (len(texts),)


def test_wandb_gets_the_numbers_and_nothing_else(monkeypatch):
    from wandb.proto.wandb_internal_pb2 import Record

    for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(Path("wandb-home").absolute()))
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_SAVE_CODE", "true")
    Path("config-defaults.yaml").write_text("patient:\n  value: zebrafish\n")
    write_pairs("zebrafish.json", prediction=["Zebrafish lungs are clear."] * 8)
    line = "radscore --filepath zebrafish.json --scorers lite --bootstrap-ci"
    command(line)
    assert not Path("wandb").exists()

    output = printed_json(f"{line} --wandb-project reports --wandb-name first")
    (log,) = Path("wandb").glob("offline-run-*/*.wandb")
    files = [path for path in Path("wandb").rglob("*") if path.is_file()]
    assert [path for path in files if b"zebrafish" in path.read_bytes().lower()] == []
    assert not list((log.parent / "files").glob("*"))

    # After the file's 7-byte header, each record has a checksum (4), a length (2) and a type (1).
    data, records = log.read_bytes()[7:], []
    while data:
        end = 7 + int.from_bytes(data[4:6], "little")
        records.append(Record.FromString(data[7:end]))
        data = data[end:]
    kinds = {record.WhichOneof("record_type") for record in records}
    assert not kinds & {"output", "output_raw", "files", "stats", "artifact", "environment"}
    started = next(record.run for record in records if record.HasField("run"))
    assert (started.project, started.display_name) == ("reports", "first")
    assert started.host != socket.gethostname() and not started.git.commit
    logged = {
        item.key or item.nested_key[0]: json.loads(item.value_json)
        for record in records
        for item in record.history.item
    }
    assert all(isinstance(value, int | float) for value in logged.values())
    assert (logged["n"], logged["counts/empty_predictions"]) == (8, 0)
    for name, entry in output["scores"].items():
        assert (logged[name], logged[f"{name}_ci_l"]) == (entry["score"], entry["ci_l"])


def test_a_failure_of_wandb_costs_no_score(monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    write_pairs("preds.json")
    line = "radscore --filepath preds.json --scorers lite --output-mode per-file --wandb-project no/slashes"
    result = command(line, status=1)
    assert "ROUGE-L" in result.stdout and "Cannot log to Weights & Biases" in result.stderr
    assert csv_rows("results/preds.csv")[0]["ROUGE-L"]

    monkeypatch.setitem(sys.modules, "wandb", None)
    assert ".[wandb]" in command(line, status=2).stderr


def test_a_silent_wandb_server_is_given_up_on(monkeypatch):
    write_pairs("preds.json")
    for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(Path("wandb-home").absolute()))
    monkeypatch.setattr("radscore.workflows.tracking.SECONDS_TO_WAIT", 3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
        monkeypatch.setenv("WANDB_MODE", "online")
        result = command("radscore --filepath preds.json --scorers lite --wandb-project reports", status=1)
    assert "ROUGE-L" in result.stdout and "no answer in 3 seconds" in result.stderr
