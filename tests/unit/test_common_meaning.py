"""What every metric's numbers must mean. The registry enrols each one."""

import re
from itertools import product

import pytest

import radscore
from radscore.adapters.loading import metrics_folder
from radscore.scorers.base import MEASURES
from radscore.scorers.multilabel import MultilabelScorer
from radscore.scorers.registry import SCORERS
from standins.samples import SENTENCES, sample_reports
from support.metrics import (
    MODULES,
    WITH_TEXT_REFERENCES,
    as_references,
    load,
    reward,
    sample_pairs,
    score,
    spec,
)
from support.training import annotated_texts

pytestmark = pytest.mark.usefixtures("standins")
LABELLING = [name for name in MODULES if issubclass(SCORERS[name], MultilabelScorer)]
# Their models answer only yes or no.
WITHOUT_UNCERTAINTY = {"ct_clinical_efficacy", "srrbert_f1"}
NORMAL = "The lungs are clear bilaterally. No acute bony abnormality."


@pytest.mark.parametrize("name", LABELLING)
def test_every_average_and_policy_has_a_name_and_comes_from_one_pass(name):
    predictions, references = sample_pairs(name, 30)
    radscore.clear_cache()
    with annotated_texts() as seen:
        scores = load(name).compute(predictions=predictions, references=references)
    assert len(seen) == len(set(seen))
    endings = [""] if name in WITHOUT_UNCERTAINTY else ["_14", "_14_plus", "_5", "_5_plus"]
    kinds = list(product(("micro", "macro", "weighted", "example"), endings))
    found = {
        tuple(round(scores[f"{spec(name).prefix}_{average}_{measure}{ending}"], 9) for measure in MEASURES)
        for average, ending in kinds
    }
    assert len(found) == len(kinds)


def present(labels):
    return {finding for finding, state in labels.items() if state in ("present", True)}


def entities(graph):
    return {(entity["tokens"], entity["label"]) for entity in graph["entities"].values()}


@pytest.mark.parametrize(
    ("name", "key", "read", "found_in"),
    [
        ("chexbert_f1", "chexbert_micro_{}_14", radscore.chexbert_labels, present),
        ("findings_f1", "findings_micro_{}_14", radscore.findings_labels, present),
        ("ct_clinical_efficacy", "ct_micro_{}", radscore.ct_labels, present),
        ("radgraph_f1", "radgraph_simple_{}", radscore.radgraph_annotations, entities),
    ],
)
def test_recall_loses_what_is_dropped_and_precision_what_is_invented(name, key, read, found_in):
    """A stand-in that reads whole reports finds anything in them, so its own reading is the measure."""
    sides = sample_pairs(name, 12)
    pairs = list(zip(*(map(found_in, read(side)) for side in sides), strict=True))
    values = score(name, *sides).measurements[name].per_report()
    precision = [len(ours & theirs) / max(len(ours), 1) for ours, theirs in pairs]
    recall = [len(ours & theirs) / max(len(theirs), 1) for ours, theirs in pairs]
    assert precision != recall
    assert values[key.format("precision")] == pytest.approx(precision)
    assert values[key.format("recall")] == pytest.approx(recall)


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("bertscore", "bertscore_{}"),
        ("cxrfescore", "cxrfescore_{}"),
        ("findings_f1", "findings_micro_{}_14"),
        ("ratescore", "ratescore_{}"),
        ("rouge", "rouge_l_{}"),
        ("srrbert_f1", "srrbert_micro_{}"),
        ("temporal_f1", "temporal_{}"),
    ],
)
def test_a_dropped_sentence_lowers_recall_and_an_invented_one_precision(name, key):
    short, full = SENTENCES[3], " ".join([SENTENCES[3], *SENTENCES[15:17]])
    scores = load(name).compute(
        predictions=[full, short, full], references=[full, full, short], per_report=True
    )
    precision, recall = (scores[f"{key.format(measure)}_per_report"] for measure in ("precision", "recall"))
    whole, dropped, invented = range(3)
    assert recall[dropped] < min(recall[whole], precision[dropped])
    assert precision[invented] < min(precision[whole], recall[invented])


# The stand-in judge's verdicts are arbitrary.
@pytest.mark.parametrize("name", [name for name in WITH_TEXT_REFERENCES if name != "green"])
def test_an_invented_pneumothorax_never_raises_a_reward(name):
    reference = f"{NORMAL} {SENTENCES[14]}"
    completions = [reference, f"{reference} New large right pneumothorax."]
    right, invented = reward(name, corpus=sample_reports(8))(completions, reference=[reference] * 2)
    # Only a stand-in labeller may fail to notice it.
    assert invented <= right if name in LABELLING and spec(name).models else invented < right


def test_the_rules_find_a_pneumothorax_after_900_words():
    start = "The trachea is midline. " * 225
    found, missed = radscore.reward("findings_f1")(
        [start + "Large left pneumothorax.", start], reference=["Pneumothorax on the left."] * 2
    )
    assert (found, missed) == (1, 0)


@pytest.mark.parametrize(
    ("name", "options"),
    [("cider", {}), *((name, {"idf": True}) for name in MODULES if "idf" in SCORERS[name].option_names())],
    ids=str,
)
def test_a_pair_scores_alike_alone_given_the_same_corpus(name, options):
    predictions, references = sample_pairs(name, 100)
    together = score(name, predictions, references, options=options).measurements[name].per_report()
    sign = 1 if spec(name).higher_is_better else -1
    for row, batch_size in ((0, 1), (41, 7), (99, 64)):
        fitted = reward(name, corpus=references, options=options, batch_size=batch_size)
        radscore.clear_cache()
        (alone,) = fitted([predictions[row]], reference=[references[row]])
        assert sign * alone == pytest.approx(together[spec(name).reward][row], abs=1e-5)


@pytest.mark.parametrize("name", MODULES)
def test_a_collapse_is_reported(name):
    varied = [f"A nodule of {size} mm." for size in range(100)]
    references, key = as_references(name, varied), f"{spec(name).prefix}_collapsed"
    assert load(name).compute(predictions=[NORMAL] * 100, references=references)[key] == 1
    assert load(name).compute(predictions=varied[:20], references=references[:20])[key] == 0


@pytest.mark.parametrize("name", MODULES)
def test_the_card_and_the_scorer_state_one_modality(name):
    card = " ".join((metrics_folder() / name / "README.md").read_text(encoding="utf-8").split())
    main = re.match("[^;,]+", spec(name).modality)[0]
    assert f"Modality: {main}" in card


@pytest.mark.parametrize("name", ["findings_f1", "temporal_f1"])
def test_a_knee_mri_is_counted_as_nothing_to_compare(name):
    knee = ["The anterior cruciate ligament is torn.", "Complex tear of the medial meniscus."]
    scores = load(name).compute(predictions=[knee[0], NORMAL], references=[knee[1], SENTENCES[15]])
    assert scores[f"{spec(name).prefix}_nothing_to_compare"] == 1


def test_labels_are_returned_by_name():
    (by_rules,) = radscore.findings_labels(["Small left pleural effusion. No pneumothorax."])
    stated = {finding: state for finding, state in by_rules.items() if state}
    assert stated == {"Pleural Effusion": "present", "Pneumothorax": "absent"}
    assert list(radscore.chexbert_labels([NORMAL])[0]) == list(by_rules)
    assert "Hiatal hernia" in radscore.ct_labels([NORMAL])[0]
