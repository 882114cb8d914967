"""Real processes under torchrun, on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import radscore
from radscore.cli import main
from support import ranks_job
from support.ranks_job import MODULES, OUTPUTS, PAIRS

ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder(standins, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, predictions in (("pairs", PAIRS["predictions"]), ("other", PAIRS["predictions"][::-1])):
        pairs = zip(predictions, PAIRS["references"], strict=True)
        Path(f"{name}.json").write_text(json.dumps([{"prediction": p, "reference": r} for p, r in pairs]))
    return tmp_path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def torchrun(processes, *arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    variables = {"PYTHONPATH": str(ROOT / "scripts"), "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    return subprocess.run(
        [*launcher, "--master-addr=127.0.0.1", f"--master-port={free_port()}", *arguments],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=600,
    )


def test_four_processes_merge_101_pairs_to_one_processs_scores(folder):
    done = torchrun(4, ranks_job.__file__, folder)
    assert done.returncode == 0, done.stderr
    ranks = [json.loads((folder / f"rank{rank}.json").read_text()) for rank in range(4)]
    expected = [radscore.load(name).compute(**PAIRS, **OUTPUTS) for name in MODULES]
    for seen in ranks:
        assert seen["whole"] == seen["padded"] == expected
        assert seen["uneven"] == expected[1]["bleu_4"]
        assert seen["fewer pairs than processes"] == {"BLEU-1": 0.5}
        assert "sampler's padding" in seen["unnamed padding"]
        assert "predictions[0] is None" in seen["one bad row"]
        assert "different pairs" in seen["other pairs"]
        assert "absent.pth does not exist" in seen["one lacks weights"]
    assert [seen["annotated"] for seen in ranks] == [52, 50, 50, 50]
    assert (ranks[0]["alone"], ranks[0]["child"]) == (expected[1]["bleu_4"], 101)


@pytest.mark.parametrize(
    "arguments",
    [
        "--filepath pairs.json --scorers default,CIDEr --bootstrap-ci --json --output-mode per-file",
        "compare pairs.json other.json --scorers lite --json",
        "label pairs.json --column reference --json",
    ],
)
def test_two_processes_print_once_what_one_prints(folder, arguments):
    done = torchrun(2, "-m", "radscore", *arguments.split())
    assert done.returncode == 0, done.stderr
    assert done.stdout == CliRunner().invoke(main, arguments).stdout != ""


def test_missing_weights_still_leave_the_other_scores(folder):
    arguments = "--filepath pairs.json --scorers CheXbert,BLEU-1 --option CheXbert.model=absent.pth --json"
    done = torchrun(2, "-m", "radscore", *arguments.split())
    assert done.returncode != 0
    assert list(json.loads(done.stdout)["scores"]) == ["BLEU-1"]
    assert done.stderr.count("CheXbert was not computed") == 1


DYING = """
import os, signal
from radscore.cli import main
from radscore.pipeline import rows
if os.environ["RANK"] == "1":
    rows._compute_share = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main(["--filepath", "pairs.json", "--scorers", "lite", "--json"])
"""


def test_a_process_that_dies_leaves_the_other_a_message_and_no_score(folder):
    """With no launcher to stop it, as on another machine."""
    variables = os.environ | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port()), "WORLD_SIZE": "2"}
    first, second = (
        subprocess.Popen(
            [sys.executable, "-c", DYING],
            env=variables | {"RANK": rank, "GLOO_SOCKET_IFNAME": "lo"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    )
    printed, errors = first.communicate(timeout=600)
    second.communicate(timeout=600)
    assert (first.returncode, printed) == (1, "")
    assert "Process 0 lost touch with another" in errors and "Traceback" not in errors
