"""GREEN on a real small chat model, in the process and through `transformers serve`, and Ctrl-C."""

import json
import os
import signal
import subprocess
import sys
import threading

import pytest

import radscore
from peers.worker import Worker
from standins.encoders import download
from standins.green import REPOSITORY
from standins.samples import SENTENCES, sample_reports
from support.chat_server import ChatServer, answer
from support.metrics import load
from support.real_server import SECONDS_TO_WAIT, serving


def test_a_real_chat_model_answers_alike_locally_and_through_a_server(users_environment):
    with Worker(environment=users_environment) as online:
        folder = online.call(download, "HuggingFaceTB/SmolLM2-135M-Instruct")
    pairs = {"predictions": SENTENCES[2:4], "references": SENTENCES[:2]}
    metric = radscore.load("green", model=folder, max_tokens=8, per_report=True, device="cpu")
    local = metric.compute(**pairs)
    with serving(folder) as url:
        served = metric.compute(**pairs, server=url)
    assert all(len(text.split()) > 3 for text in local["green_answer_per_report"])
    assert served["green_answer_per_report"] == local["green_answer_per_report"]
    # Sixteen tokens hold no verdict, and none is made up.
    assert (
        served["green_failure_per_report"]
        == local["green_failure_per_report"]
        == ["the answer was cut off"] * 2
    )


def test_verdicts_are_the_same_through_a_server(standins):
    folder = str(standins.snapshot(REPOSITORY))
    pairs = {"predictions": sample_reports(6, seed=1), "references": sample_reports(6, seed=2)}
    with serving(folder) as url:
        for style in ("published", "chat"):
            metric = load("green", model=folder, style=style, per_report=True, device="cpu")
            local, served = metric.compute(**pairs), metric.compute(**pairs, server=url)
            assert len(set(local["green_score_per_report"])) > 2
            assert served["green_errors_per_report"] == local["green_errors_per_report"]
            assert served["green_score_per_report"] == local["green_score_per_report"]


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_ctrl_c_ends_a_waiting_run_and_the_next_resumes(tmp_path):
    verdict = answer("[Clinically Significant Errors]: None\n[Matched Findings]: 2.")
    rows = [{"prediction": text, "reference": SENTENCES[0]} for text in SENTENCES[:6]]
    (tmp_path / "preds.json").write_text(json.dumps(rows))
    waiting = threading.Event()
    with ChatServer(lambda call: verdict if len(server.calls) <= 4 else waiting.set()) as server:
        command = [sys.executable, "-m", "radscore", "--filepath=preds.json", "--scorers=GREEN", "--json"]
        options = [f"server={server.url}", "model=judge", "concurrency=1"]
        command += ["--cache=cache", *(f"--option=GREEN.{option}" for option in options)]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert waiting.wait(SECONDS_TO_WAIT)
                process.send_signal(signal.SIGINT)
                assert "Traceback" not in process.communicate(timeout=30)[1]
            finally:
                process.kill()
        server.script, server.calls = lambda call: verdict, []
        output = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert (json.loads(output)["scores"]["GREEN"]["score"], len(server.calls)) == (1, 2)
