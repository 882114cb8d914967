"""What every metric must do in fresh and in simultaneous processes. The registry enrols each one."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from standins.hub import Hub
from support.commands import ROOT
from support.crowd_job import PAIRS, PROCESSES, RANKS, own_pairs
from support.metrics import MODULES, WITH_MODELS, load, sample_pairs

pytest_plugins = ["support.scenarios"]
WITHOUT_MODELS = [name for name in MODULES if name not in WITH_MODELS]


def python(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | variables, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def crowd(standins, tmp_path_factory):
    folder = tmp_path_factory.mktemp("crowd")
    home = Hub(folder / "home")
    shutil.copytree(standins.cache, home.cache, symlinks=True, dirs_exist_ok=True)
    path = os.pathsep.join(str(ROOT / name) for name in ("scripts", "tests"))
    python("-m", "support.crowd_job", folder, PYTHONPATH=path, GLOO_SOCKET_IFNAME="lo", **home.environment)
    return [json.loads((folder / f"{number}.json").read_text()) for number in range(PROCESSES)]


@pytest.mark.parametrize("name", MODULES)
def test_eight_processes_in_one_home_each_get_their_own_answer(name, crowd):
    expected = [load(name).compute(**own_pairs(name, number)) for number in range(PROCESSES)]
    assert len(set(map(str, expected))) > 1
    for seen, own in zip(crowd, expected, strict=True):
        assert seen["own"][name] == pytest.approx(own, abs=1e-5)


@pytest.mark.parametrize("name", MODULES)
def test_four_ranks_merge_101_padded_pairs_to_one_processs_scores(name, crowd):
    predictions, references = sample_pairs(name, PAIRS)
    expected = load(name).compute(predictions=predictions, references=references)
    for seen in crowd[:RANKS]:
        assert seen["merged"][name] == pytest.approx(expected, abs=1e-5)


def test_text_metrics_connect_to_nothing_and_only_evaluate_imports_torch():
    code = f"""
import json, sys
attempts = []
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        attempts.append(event)
        raise OSError
sys.addaudithook(refuse)
heavy = lambda: sorted({{"torch", "transformers", "evaluate", "datasets"}} & sys.modules.keys())

import radscore
names, texts = {WITHOUT_MODELS}, ["New left effusion.", "Clear lungs."]
radscore.reward(dict.fromkeys(names, 1), corpus=texts)(texts, reference=texts)
imported = [heavy()]
import datasets
add = radscore.score_columns(names, corpus=texts)
dataset = datasets.Dataset.from_dict({{"prediction": texts, "reference": texts}})
add.result(dataset.map(add, batched=True)).intervals()
dataset.map(radscore.annotation_column("findings"), batched=True)
imported.append(heavy())
for name in names:
    radscore.load(name).compute(predictions=texts, references=texts, bootstrap_ci=True)
print(json.dumps([imported, attempts]))
"""
    assert json.loads(python("-c", code, HF_HUB_OFFLINE="0")) == [[[], ["datasets"]], []]
