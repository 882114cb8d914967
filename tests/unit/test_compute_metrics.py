"""compute_metrics on arrays as a Trainer lays them out. Real Trainers run in tests/end_to_end."""

import json
import pickle
import traceback
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import radscore
from radscore.errors import InputError, OptionError, WeightsError
from radscore.inference import models
from standins.samples import SENTENCES, sample_reports
from support.metrics import MODULES, TEST_OPTIONS, WITH_TEXT_REFERENCES, sample_pairs, spec
from support.training import annotated_texts, word_tokenizer

pytestmark = [pytest.mark.usefixtures("standins"), pytest.mark.filterwarnings("error::UserWarning")]
PREDICTIONS, REFERENCES = sample_reports(5, seed=1), sample_reports(5, seed=2)
TOKENIZER = word_tokenizer()


def padded(rows):
    width = max(map(len, rows)) + 2
    return np.array([row + [-100] * (width - len(row)) for row in rows])


def ids(texts, tokenizer=TOKENIZER):
    return tokenizer(texts)["input_ids"]


def output(predictions=PREDICTIONS, references=REFERENCES):
    return padded([[0, *row, 0] for row in ids(predictions)]), padded(ids(references))


def lite(*arguments, tokenizer=TOKENIZER, **options):
    return radscore.compute_metrics(tokenizer, "lite", **options)(*arguments)


@pytest.fixture(scope="module")
def expected():
    scores = radscore.score(PREDICTIONS, REFERENCES, scorers="lite").scores
    return {**scores, "n": 5, "empty_predictions": 0, "collapsed": 0}


@pytest.mark.parametrize("name", MODULES)
def test_every_metric_gives_its_direct_scores_as_flat_floats(name):
    predictions, references = sample_pairs(name, 5)
    options = {name: TEST_OPTIONS.get(name, {})}
    given = references if spec(name).references == "labels" else None
    scores = radscore.compute_metrics(TOKENIZER, name, references=given, options=options)(output())
    direct = radscore.score(predictions, references, scorers=name, options=options).scores
    assert {key: scores[key] for key in direct} == direct
    assert {type(value) for value in scores.values()} == {float}
    json.dumps(scores)


def test_unloading_frees_the_models_and_keeps_the_annotations_and_the_random_state():
    options = {name: TEST_OPTIONS.get(name, {}) for name in WITH_TEXT_REFERENCES}
    random_state = torch.get_rng_state()
    metrics = radscore.compute_metrics(TOKENIZER, WITH_TEXT_REFERENCES, unload=True, options=options)
    radscore.clear_cache()
    with annotated_texts() as first:
        metrics(output(PREDICTIONS[:2], REFERENCES[:2]))
    assert not models._loaded
    with annotated_texts() as second:
        metrics(output(PREDICTIONS[2:4], REFERENCES[:2]))
    assert set(REFERENCES[:2]) <= set(first)
    assert set(PREDICTIONS[2:4]) <= set(second)
    assert not set(first) & set(second)
    assert torch.equal(torch.get_rng_state(), random_state)


def test_missing_or_damaged_weights_fail_when_it_is_built(tmp_path):
    (tmp_path / "damaged.pth").write_bytes(b"not a checkpoint")
    for file in ("missing.pth", "damaged.pth"):
        with pytest.raises((radscore.IncompleteRunError, WeightsError), match=file):
            radscore.compute_metrics(TOKENIZER, "CheXbert", options={"CheXbert": {"model": tmp_path / file}})


@pytest.mark.parametrize(
    "layout",
    [
        lambda rows: (rows, np.zeros((5, 3, 4), np.float32)),
        lambda rows: [rows[:2], rows[2:]],
        lambda rows: [(rows[:2], None), (rows[2:], None)],
        lambda rows: rows.tolist(),
        torch.tensor,
    ],
    ids=["tuple", "batches", "batches of tuples", "lists", "tensor"],
)
def test_every_layout_gives_the_same(layout, expected):
    assert lite(tuple(map(layout, output()))) == expected


def test_batches_add_up_and_start_afresh(expected):
    metrics = pickle.loads(
        pickle.dumps(radscore.compute_metrics(SimpleNamespace(tokenizer=TOKENIZER), "lite"))
    )
    for _ in range(2):
        assert metrics(output(PREDICTIONS[:3], REFERENCES[:3]), compute_result=False) == {}
        assert metrics(output(PREDICTIONS[3:], REFERENCES[3:]), compute_result=True) == expected


@pytest.mark.parametrize("logits", [np.zeros((5, 4, 9)), (torch.zeros(5, 4, 9), None), np.zeros((5, 4))])
def test_logits_are_refused(logits):
    with pytest.raises(InputError, match="predict_with_generate"):
        lite((logits, output()[1]))


def decoder_only(tokenizer, *, masked=True, predictions=PREDICTIONS, prompts=SENTENCES[:5]):
    inputs = tokenizer(prompts, padding=True, padding_side="left")["input_ids"]
    generated = [given + new for given, new in zip(inputs, ids(predictions, tokenizer), strict=True)]
    labels = [
        ([-100] * len(given) if masked else given) + label
        for given, label in zip(inputs, ids(REFERENCES, tokenizer), strict=True)
    ]
    return padded(generated), padded(labels), padded(inputs)


@pytest.mark.parametrize("pad_token", ["<pad>", "</s>"])
@pytest.mark.parametrize("masked", [True, False])
def test_prompts_are_cut_from_predictions_and_labels(pad_token, masked, expected):
    tokenizer = word_tokenizer(pad_token=pad_token)
    assert lite(decoder_only(tokenizer, masked=masked), tokenizer=tokenizer) == expected


def test_prompts_that_cannot_be_cut_are_refused(expected):
    generated, labels, inputs = decoder_only(TOKENIZER)
    with pytest.raises(InputError, match="include_for_metrics"):
        lite((generated, labels))
    with pytest.raises(InputError, match="does not begin with its prompt"):
        lite((output()[0], labels, inputs), cut_prompts=True)
    with pytest.raises(InputError, match="labels repeat the prompts"):
        lite((generated, inputs, inputs))
    assert lite((generated, inputs, inputs), references=REFERENCES) == expected
    assert lite((output()[0], labels), cut_prompts=False) == expected


def test_an_encoder_decoder_that_copies_its_input_keeps_its_report(expected):
    assert lite((*output(), padded(ids(PREDICTIONS)))) == expected


def test_reasoning_is_dropped_even_if_its_tags_are_special_tokens(expected):
    tokenizer = word_tokenizer()
    tokenizer.add_tokens(["<think>", "</think>"], special_tokens=True)
    thought = [f"<think> {SENTENCES[0]} </think> {report}" for report in PREDICTIONS]
    assert lite(decoder_only(tokenizer, predictions=thought), tokenizer=tokenizer) == expected
    generated, labels, inputs = decoder_only(tokenizer, prompts=[f"{SENTENCES[0]} <think>"] * 5)
    assert (
        lite((generated, labels, inputs), tokenizer=tokenizer, references=REFERENCES)["empty_predictions"]
        == 5
    )


def test_truncated_labels_are_pointed_out_and_text_references_replace_them(expected):
    cut = output()[0], output()[1][:, :8]
    with pytest.warns(UserWarning, match="labels end at 8 tokens"):
        assert lite(cut) != expected
    assert lite(cut, references=REFERENCES) == expected


def test_references_are_cleaned_once():
    direct = radscore.score(PREDICTIONS, REFERENCES, scorers="lite", clean="r2gen-iu").scores
    assert direct.items() <= lite(output(), references=REFERENCES, clean="r2gen-iu").items()


def test_wrong_arguments_are_named_without_report_text():
    with pytest.raises(OptionError, match="tokenizer"):
        radscore.compute_metrics("lite")
    with pytest.raises(OptionError, match="Give them as references"):
        radscore.compute_metrics(TOKENIZER, "label_f1")
    with pytest.raises(InputError, match=r"references\[1\] is None"):
        radscore.compute_metrics(TOKENIZER, "lite", references=["Clear.", None])
    with pytest.raises(InputError, match="empty or masked"):
        lite((output()[0], np.full((5, 3), -100)))
    with pytest.raises(InputError, match="5 predictions but 4 labels"):
        lite((output()[0], output()[1][:4]))
    references = [f"Zebulon{4711}"] * 5
    with pytest.raises(InputError, match="Most references differ") as failure:
        lite(output(), references=references)
    assert references[0] not in "".join(traceback.format_exception(failure.value))


def test_a_collapse_shows_in_the_logs():
    references = sample_reports(100)
    assert lite(output(SENTENCES[:1] * 100, references), references=references)["collapsed"] == 1
