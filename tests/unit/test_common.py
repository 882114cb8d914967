"""What every metric must do. The registry enrols each one."""

import copy
import json
import logging
import math
import os
import pickle
import random
import socket
import tempfile
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import radscore
from radscore.errors import InputError, OptionError
from radscore.scorers.base import Scorer
from radscore.scorers.registry import SCORERS
from standins.samples import SENTENCES
from support.metrics import (
    MODULES,
    WITH_MODELS,
    WITH_TEXT_REFERENCES,
    as_references,
    load,
    per_report,
    sample_pairs,
    score,
    spec,
)

pytest_plugins = ["support.scenarios"]
pytestmark = pytest.mark.usefixtures("standins")
every_metric = pytest.mark.parametrize("name", MODULES)
EMPTY = ["", " ", "\f", "."]
MARKER = "Zebulon4711"


def compute(name, predictions, references, **options):
    return load(name).compute(predictions=predictions, references=references, **options)


def is_fitted(name):
    """Whether its default scores rest on statistics of all references."""
    scorer = SCORERS[name]
    return scorer.fit is not Scorer.fit and "idf" not in scorer.option_names()


@every_metric
def test_output_is_flat_named_and_in_range(name):
    scores = compute(name, *sample_pairs(name, 8), breakdown=True)
    assert all(f"{key}_".startswith(f"{spec(name).prefix}_") for key in scores)
    numbers = {key for key in scores if not key.endswith("signature")} - set(spec(name).corpus_only_keys)
    assert all(type(scores[key]) in (int, float) for key in numbers)
    low, high = spec(name).range
    printed = {shown: key for names in spec(name).names.values() for shown, key in names.items()}
    assert "F1" not in printed
    assert all(
        low <= scores[key] <= high
        for key in {*printed.values(), spec(name).reward} - set(spec(name).opposite_keys)
    )
    assert scores[f"{spec(name).prefix}_n"] == 8


def test_no_two_metrics_share_a_key():
    keys = [key for name in MODULES for key in compute(name, *sample_pairs(name, 3), breakdown=True)]
    assert len(keys) == len(set(keys))


@every_metric
def test_signature_names_the_metric_its_checkpoints_and_the_version(name):
    signature = compute(name, *sample_pairs(name, 3))[f"{spec(name).prefix}_signature"]
    assert signature.startswith(f"{name}|")
    assert signature.endswith(f"|version:{radscore.__version__}")
    assert signature.count("@") >= len(spec(name).models)
    assert os.environ["HF_HOME"] not in signature


@pytest.mark.parametrize("name", WITH_MODELS)
def test_half_precision_shows_in_the_signature(name):
    scores = compute(name, *sample_pairs(name, 3), dtype="bfloat16")
    assert "dtype:bfloat16" in scores[f"{spec(name).prefix}_signature"]


@every_metric
@pytest.mark.parametrize("batch_size", [1, 7, 64])
def test_a_pair_scores_alike_in_any_batch_and_order(name, batch_size):
    predictions, references = sample_pairs(name, 100)
    expected = per_report(name, predictions, references)
    assert len(set(expected)) > 2
    order = random.Random(batch_size).sample(range(100), 100)
    radscore.clear_cache()
    shuffled = [predictions[i] for i in order], [references[i] for i in order]
    assert per_report(name, *shuffled, batch_size=batch_size) == pytest.approx(
        [expected[i] for i in order], abs=1e-5
    )


@pytest.mark.parametrize("name", [name for name in MODULES if not is_fitted(name)])
def test_a_pair_scores_alike_alone(name):
    predictions, references = sample_pairs(name, 100)
    expected = per_report(name, predictions, references)
    for row in (0, 41, 99):
        radscore.clear_cache()
        alone = compute(name, [predictions[row]], [references[row]])[spec(name).reward]
        assert alone == pytest.approx(expected[row], abs=1e-5)


@pytest.mark.parametrize("name", WITH_MODELS)
def test_cached_annotations_give_the_same_digits(name, tmp_path):
    pairs = sample_pairs(name, 6)
    radscore.clear_cache()
    fresh = compute(name, *pairs, per_report=True, cache=tmp_path)
    assert compute(name, *pairs, per_report=True) == fresh
    radscore.clear_cache()
    assert compute(name, *pairs, per_report=True, cache=tmp_path) == fresh


@every_metric
def test_empty_predictions_are_finite_aligned_and_counted(name):
    predictions, references = sample_pairs(name, 8)
    expected = per_report(name, predictions, references)
    predictions[::2] = EMPTY
    scores = compute(name, predictions, references, per_report=True)
    values = scores[f"{spec(name).reward}_per_report"]
    assert all(map(math.isfinite, values))
    assert values[1::2] == pytest.approx(expected[1::2], abs=1e-5)
    assert scores[f"{spec(name).prefix}_empty_predictions"] == 4


@pytest.mark.parametrize("name", WITH_TEXT_REFERENCES)
@pytest.mark.parametrize("predictions", [EMPTY, SENTENCES[:4]])
def test_empty_references_are_finite_and_counted(name, predictions):
    scores = compute(name, predictions, EMPTY, per_report=True, bootstrap_ci=True)
    assert all(map(math.isfinite, scores[f"{spec(name).reward}_per_report"]))
    assert scores[f"{spec(name).prefix}_empty_references"] == 4
    json.dumps(scores, allow_nan=False)


@pytest.mark.parametrize("name", WITH_TEXT_REFERENCES)
def test_empty_references_move_no_other_row(name):
    predictions, references = sample_pairs(name, 8)
    references[::2], references[3] = EMPTY, " ".join(SENTENCES[14:17])
    predictions[3] = references[3]
    values = per_report(name, predictions, references)
    order = [1, 3, 5, 7, 0, 2, 4, 6]
    empties_last = per_report(name, [predictions[i] for i in order], [references[i] for i in order])
    assert values[1::2] == pytest.approx(empties_last[:4], abs=1e-5)
    assert len(set(values)) > 1


@pytest.mark.parametrize("name", WITH_TEXT_REFERENCES)
def test_pairs_with_nothing_to_compare_are_counted_and_get_the_declared_value(name):
    result = score(name, ["", " ".join(SENTENCES[14:17])], ["", " ".join(SENTENCES[15:18])])
    measurement = result.measurements[name]
    nothing = measurement.rows.flags["nothing_to_compare"]
    assert result.counts[f"{spec(name).prefix}_nothing_to_compare"] == nothing.sum() < 2
    # A labeller may read a finding even into an empty text.
    assert nothing[0] or hasattr(measurement.scorer, "views")
    if spec(name).nothing_to_compare is not None:
        values = measurement.per_report()[spec(name).reward]
        assert values[nothing] == pytest.approx(spec(name).nothing_to_compare)


@pytest.mark.parametrize("name", WITH_TEXT_REFERENCES)
def test_the_end_of_a_long_report_is_read(name):
    start = "The trachea is midline. " * 225
    endings = ["Large left pneumothorax.", *(" ".join(SENTENCES[i::3] * 2) for i in range(3))]
    predictions = [start + ending for ending in endings]
    # The last pair is there only so that statistics fitted to the references are not all zero.
    references = [start + endings[0]] * len(endings) + [SENTENCES[0]]
    result = score(name, [*predictions, ""], references)
    rows = result.measurements[name].rows.take(np.arange(len(endings)))
    if name == "green":  # the stand-in judge has no room for the text, and must say so instead
        assert rows.flags["failed"].all() and rows.flags["long"].all()
    else:
        assert len(np.unique(rows.values.round(5), axis=0)) > 1


@every_metric
def test_unequal_lengths_give_both_counts(name):
    with pytest.raises(InputError, match="3 predictions but 2 references"):
        compute(name, ["a", "b", "c"], as_references(name, ["a", "b"]))


@every_metric
@pytest.mark.parametrize("predictions", ["ab", b"ab", {"a": "x", "b": "y"}, {"a", "b"}, None, np.array("ab")])
def test_only_lists_of_reports_are_taken(name, predictions):
    with pytest.raises(InputError, match="predictions must be a list"):
        compute(name, predictions, as_references(name, ["a", "b"]))
    with pytest.raises(InputError, match="references must be a list"):
        compute(name, ["a", "b"], predictions)


@every_metric
@pytest.mark.parametrize("bad", [None, float("nan"), 3, ["text"], b"text", "\ud800", "x" * 200_001], ids=type)
def test_a_bad_row_is_named(name, bad):
    with pytest.raises(InputError, match=r"predictions\[2\]"):
        compute(name, ["a", "b", bad], as_references(name, ["a", "b", "c"]))


@every_metric
@pytest.mark.parametrize("bad", [None, float("nan"), [], [None]])
def test_a_bad_reference_is_named(name, bad):
    with pytest.raises(InputError, match=r"references\[1\]"):
        compute(name, ["a", "b"], [*as_references(name, ["a"]), bad])


@pytest.mark.parametrize("name", WITH_TEXT_REFERENCES)
def test_several_references_are_used_or_refused(name):
    predictions, references = sample_pairs(name, 4)
    mixed = [references[0], [references[1], predictions[1]], [references[2]], references[3]]
    if spec(name).references == "one":
        with pytest.raises(InputError, match=r"takes one reference a report, but references\[1\] holds 2"):
            compute(name, predictions, mixed)
    else:
        assert per_report(name, predictions, mixed)[1] > per_report(name, predictions, references)[1]


@every_metric
def test_unknown_options_suggest_the_nearest(name):
    with pytest.raises(OptionError, match="Did you mean 'batch_size'"):
        load(name, batchsize=4)
    with pytest.raises(OptionError, match="Did you mean 'bootstrap_ci'"):
        compute(name, *sample_pairs(name, 2), bootstrap=True)


@pytest.mark.skipif(torch.cuda.device_count() > 7, reason="needs a GPU that is not there")
@pytest.mark.parametrize("name", WITH_MODELS)
def test_the_device_is_honoured(name):
    radscore.clear_cache()
    with pytest.raises(OptionError, match="cuda:7"):
        compute(name, *sample_pairs(name, 2), device="cuda:7")


@every_metric
def test_an_interval_changes_no_score_and_repeats_exactly(name):
    pairs = sample_pairs(name, 30)
    plain, with_interval = compute(name, *pairs), compute(name, *pairs, bootstrap_ci=True)
    key = spec(name).reward
    assert all(with_interval[k] == value for k, value in plain.items() if not k.endswith("signature"))
    assert with_interval[f"{key}_ci_l"] < plain[key] < with_interval[f"{key}_ci_h"]
    assert compute(name, *pairs, bootstrap_ci=True) == with_interval
    assert compute(name, *pairs, bootstrap_ci=True, seed=4)[f"{key}_ci_l"] != with_interval[f"{key}_ci_l"]


@pytest.mark.parametrize("name", WITH_MODELS)
def test_autocast_changes_nothing(name):
    pairs = sample_pairs(name, 8)
    radscore.clear_cache()
    expected = compute(name, *pairs, per_report=True)
    radscore.clear_cache()
    with torch.autocast("cpu", torch.bfloat16):
        assert compute(name, *pairs, per_report=True) == expected


@every_metric
def test_loading_and_scoring_have_no_side_effects(name, monkeypatch):
    from transformers.utils import logging as transformers_logging

    def global_state():
        return (
            random.getstate(),
            pickle.dumps(np.random.get_state()),
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
            torch.is_grad_enabled(),
            list(warnings.filters),
            dict(os.environ),
            transformers_logging.get_verbosity(),
            transformers_logging.is_progress_bar_enabled(),
        )

    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: attempts.append(arguments))
    pairs = sample_pairs(name, 4)
    compute(name, *pairs)  # what other libraries do when first imported is not under test
    radscore.clear_cache()
    radscore.unload_models()
    before = global_state()
    compute(name, *pairs, bootstrap_ci=True)
    assert global_state() == before
    assert not attempts


@every_metric
def test_four_threads_on_one_module_each_get_their_own_answer(name):
    predictions, references = sample_pairs(name, 24)
    jobs = [
        {"predictions": predictions[i : i + 3], "references": references[i : i + 3]} for i in range(0, 24, 3)
    ]
    metric, key = load(name), spec(name).reward
    expected = [metric.compute(**job)[key] for job in jobs]
    radscore.clear_cache()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda job: metric.compute(**job)[key], jobs * 2))
    assert answers == pytest.approx(expected * 2, abs=1e-5)


@every_metric
def test_added_pairs_score_as_one_call_and_survive_pickling(name):
    predictions, references = sample_pairs(name, 5)
    metric = load(name)
    metric.add(prediction=predictions[0], reference=references[0])
    metric.add_batch(predictions=predictions[1:3], references=references[1:3])
    expected = compute(name, predictions, references)
    for twin in (pickle.loads(pickle.dumps(metric)), copy.deepcopy(metric), metric):
        assert len(twin) == 3
        assert twin.compute(predictions=predictions[3:], references=references[3:]) == expected
        assert len(twin) == 0
    assert len(pickle.dumps(metric)) < 1000


@every_metric
def test_report_text_reaches_no_file_log_or_error(name, tmp_path, monkeypatch, caplog, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    caplog.set_level(logging.DEBUG)
    texts = [f"{MARKER} has a left effusion.", f"No effusion for {MARKER}."]
    references = as_references(name, texts)
    metric = load(name)
    seen = [repr(metric.compute(predictions=texts, references=references, bootstrap_ci=True))]
    metric.add_batch(predictions=texts, references=references)
    for bad in ([texts[0], None], [texts[0], texts], texts[0], texts * 2, [texts[0], texts[1] + "\ud800"]):
        with pytest.raises(InputError) as failure:
            metric.compute(predictions=bad, references=references)
        seen += traceback.format_exception(failure.value)

    assert MARKER.lower() not in " ".join([*seen, repr(metric), caplog.text, *capfd.readouterr()]).lower()
    written = [path for home in (tmp_path, Path(os.environ["HF_HOME"])) for path in home.rglob("*")]
    assert not [path for path in written if path.is_file() and MARKER.encode() in path.read_bytes()]
