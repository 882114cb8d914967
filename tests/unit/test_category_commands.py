"""The three per-category commands and the breakdowns, against scikit-learn on real CheXbert labels."""

import json
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support

import radscore
from radscore.annotators.chexbert import Chexbert, Labelled
from radscore.annotators.findings import ABSENT, BLANK, FINDINGS, FIVE_FINDINGS, PRESENT, UNCERTAIN
from radscore.annotators.radgraph import Radgraph
from radscore.stats import Resampling, draws
from radscore.stats.bootstrap import PSEUDO_COUNT, Resampled, resample
from radscore.workflows import weighting
from standins.samples import sample_reports
from support.commands import calls, command, csv_rows, printed_json, write_pairs
from support.shared_data import shared_rows

FIVE = [FINDINGS.index(finding) for finding in FIVE_FINDINGS]
EDEMA = [0, 0, 0, 0, 1] + [0] * 9
TARGETS = ["Edema", "Pleural_Effusion", "pleural effusion", "Edema"] * 2


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def real(monkeypatch):
    """real.json pairs IU X-Ray reports, and CheXbert answers with its published labels for them."""
    rows = shared_rows("data/labels/iu_chexbert.jsonl")
    state = {1: PRESENT, 0: ABSENT, -1: UNCERTAIN, None: BLANK}
    known = {row["text"]: tuple(state[row["labels"][finding]] for finding in FINDINGS) for row in rows}
    monkeypatch.setattr(Chexbert, "settings", lambda self, runtime: {"model": "published labels"})
    monkeypatch.setattr(
        Chexbert,
        "steps",
        lambda self, texts, runtime: [{text: Labelled(known[text], np.zeros(0), False) for text in texts}],
    )
    random = np.random.default_rng(0)
    references = [row["text"] for row in rows]
    predictions = [
        text if random.random() < 0.5 else references[random.integers(len(rows))] for text in references
    ]
    predicted, actual = (np.array([known[text] for text in side]) for side in (predictions, references))
    assert (predicted == UNCERTAIN).any()
    targets = random.integers(len(FINDINGS), size=len(rows))
    write_pairs(
        "real.json",
        0,
        prediction=predictions,
        reference=references,
        label=positive(actual, True).astype(int).tolist(),
        target_category=[FINDINGS[target].replace(" ", "_") for target in targets],
    )
    return predicted, actual, targets


def positive(states, plus):
    return np.isin(states, (PRESENT, UNCERTAIN) if plus else PRESENT)


def assert_averages(row, truth, guess, mark=""):
    for size, columns in [(14, slice(None)), (5, FIVE)]:
        for average in ("micro", "macro"):
            expected = f1_score(truth[:, columns], guess[:, columns], average=average, zero_division=0)
            assert 0 < expected < 1
            assert float(row[f"{average.title()}-F1-{size}{mark}"]) == pytest.approx(expected, abs=1e-12)


def assert_findings(path, heading, truth, guess, mark="", targets=None):
    rows = csv_rows(path)
    assert [row[heading] for row in rows] == list(FINDINGS)
    for column, row in enumerate(rows):
        chosen = slice(None) if targets is None else targets == column
        sides = truth[chosen, column], guess[chosen, column]
        *expected, _ = precision_recall_fscore_support(*sides, average="binary", zero_division=0)
        found = [float(row[name + mark]) for name in ("Precision", "Recall", "F1")]
        assert found == pytest.approx(expected, abs=1e-12)
        assert (int(row["n"]), int(row["Support" + mark])) == (len(sides[0]), sides[0].sum())


def test_chexbert_f1_breakdown_and_classes_equal_scikit_learn(real):
    predicted, actual, targets = real
    command("radscore --filepath real.json --scorers CheXbert --save-breakdowns")
    command("radscore-chexbert-class --filepath real.json")
    for mark in ("", "+"):
        sides = positive(actual, mark), positive(predicted, mark)
        assert_averages(csv_rows("results/real.csv")[0], *sides, mark)
        assert_findings("results/real_chexbert_breakdown.csv", "condition", *sides, mark)
        assert_findings("results/real_chexbert_class.csv", "target_category", *sides, mark, targets)


@pytest.mark.parametrize("mode", ["rrg", "rrg+"])
def test_label_f1_and_its_three_files_equal_scikit_learn(real, mode):
    predicted, actual, targets = real
    command(f"radscore-label-f1 --filepath real.json --uncertain-mode {mode}")
    sides = positive(actual, True), positive(predicted, mode == "rrg+")
    (row,) = csv_rows("results/real_label_f1.csv")
    assert row["uncertain_mode"] == mode
    assert_averages(row, *sides)
    assert_findings("results/real_label_f1_per_condition.csv", "condition", *sides)
    assert_findings("results/real_label_target_f1.csv", "target_category", *sides, targets=targets)


def test_the_label_f1_module_equals_scikit_learn(real):
    records = pd.read_json("real.json")
    scores = radscore.load("label_f1").compute(predictions=records["prediction"], references=records["label"])
    for suffix in ("", "_plus"):
        sides = np.array(list(records["label"])), positive(real[0], suffix)
        for average in ("micro", "macro", "weighted", "example"):
            kind = average.replace("example", "samples")
            *expected, _ = precision_recall_fscore_support(*sides, average=kind, zero_division=0)
            found = [scores[f"label_{average}_{each}_14{suffix}"] for each in ("precision", "recall", "f1")]
            assert found == pytest.approx(expected, abs=1e-12)


def test_the_weighted_f1_and_its_interval_equal_a_plain_bootstrap(real):
    predicted, actual, targets = real
    flags = "--scorers CheXbert --bootstrap-ci --resamples 8 --ci-method percentile"
    found = printed_json(f"radscore-weighted --filepath real.json {flags}")["categories"]["weighted_avg"]

    def weighted(rows):
        groups = [rows[targets[rows] == target] for target in range(len(FINDINGS))]
        sides = [(actual[group].ravel() == PRESENT, predicted[group].ravel() == PRESENT) for group in groups]
        return np.average([f1_score(*each) for each in sides], weights=list(map(len, groups)))

    draws = [weighted(rows) for rows in np.random.RandomState(3).randint(0, len(targets), (8, len(targets)))]
    expected = [weighted(np.arange(len(targets))), *np.quantile(draws, [0.5, 0.025, 0.975])]
    assert list(found["scores"]["Micro-F1-14"].values()) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("studies", [None, np.arange(60) % 25])
def test_grouped_draws_equal_resampling_the_file_for_each_group(studies, monkeypatch):
    monkeypatch.setattr(weighting, "_BLOCK_CELLS", 5000)
    samples = radscore.score(sample_reports(60, seed=1), sample_reports(60), scorers="lite").samples()
    groups, resampling = np.split(np.arange(60), [1, 8, 40]), Resampling(resamples=50)
    codes = draws.cluster_codes(studies, 60)

    def drawn(sample, group, statistic):
        table = draws.unit_rows(sample.rows, codes, np.isin(np.arange(60), group))
        (found,) = resample(
            [replace(sample, statistic=statistic)], [table], resampling, pseudo_count=PSEUDO_COUNT
        )
        return found

    for sample, found in zip(
        samples, weighting.weighted_intervals(samples, groups, resampling, studies), strict=True
    ):
        for key, interval in found.items():
            parts = [np.array(drawn(sample, group, sample.statistic)[key]) for group in groups]
            sizes = [np.array(drawn(sample, group, lambda _, n, key=key: {key: n})[key]) for group in groups]
            average = np.average(np.nan_to_num(parts), axis=0, weights=sizes)
            assert interval == pytest.approx(Resampled(*average).interval(0.95), abs=1e-12)


def test_more_categories_draw_no_more_weights():
    samples = radscore.score(sample_reports(60, seed=1), sample_reports(60), scorers="BLEU-1").samples()
    with mock.patch.object(draws, "with_replacement", wraps=draws.with_replacement) as started:
        weighting.weighted_intervals(samples, np.split(np.arange(60), 30), Resampling(), None)
    assert started.call_count == 1


def test_one_category_gives_the_whole_files_scores_and_intervals(standins):
    write_pairs("preds.json")
    flags = "--filepath preds.json --scorers CheXbert,BLEU-4 --bootstrap-ci"
    categories = printed_json(f"radscore-weighted {flags}")["categories"]
    assert list(categories) == ["unknown", "weighted_avg"]
    for name, entry in printed_json(f"radscore {flags}")["scores"].items():
        assert categories["unknown"]["scores"][name] == entry
        assert categories["weighted_avg"]["scores"][name] == pytest.approx(entry)


def test_a_category_is_one_in_any_unicode_form():
    write_pairs("preds.json", 4, target_category=["\xd6dem", "O\u0308dem", "Edema", "\uff25dema"])
    found = printed_json("radscore-weighted --filepath preds.json --scorers BLEU-1")["categories"]
    assert {name: each["n"] for name, each in found.items()} == {"Edema": 2, "\xd6dem": 2, "weighted_avg": 4}


def test_each_category_scores_as_a_file_of_its_own():
    names = ["Lung_Opacity", "lung opacity", None, "", "=night shift", 7, 7.0, "Lung Opacity"]
    pairs = write_pairs("preds.json", target_category=names)
    table = command("radscore-weighted --filepath preds.json --scorers lite").stdout
    *rows, average = csv_rows("results/preds_weighted.csv")
    members = {"7": [5, 6], "'=night shift": [4], "Lung Opacity": [0, 1, 7], "unknown": [2, 3]}
    assert [row["target_category"] for row in rows] == list(members)
    for row, places in zip(rows, members.values(), strict=True):
        sides = [[pairs[side][place] for place in places] for side in ("prediction", "reference")]
        for name, score in radscore.score(*sides, scorers="lite").scores.items():
            assert float(row[name]) == pytest.approx(score) and f"{score:.4f}" in table
    assert (average["target_category"], average["n"]) == ("weighted_avg", "8")
    assert float(average["BLEU-4"]) == pytest.approx(sum(float(r["BLEU-4"]) * int(r["n"]) for r in rows) / 8)


def test_repeating_each_study_for_more_targets_does_not_narrow_an_interval():
    once = write_pairs("once.json", image_path=[f"{n}.png" for n in range(8)])
    thrice = {column: values * 3 for column, values in once.items()}
    write_pairs("thrice.json", 24, **thrice, target_category=np.repeat(["a", "b", "c"], 8).tolist())
    flags = "--scorers ROUGE-L --bootstrap-ci"
    found = printed_json(f"radscore-weighted --filepath thrice.json {flags}")["categories"]["weighted_avg"]
    expected = printed_json(f"radscore --filepath once.json {flags}")["scores"]["ROUGE-L"]
    assert found["scores"]["ROUGE-L"] == pytest.approx(expected)
    assert found["signatures"]["ROUGE-L"].endswith("|clusters:id")


@pytest.mark.parametrize(
    ("program", "sides", "parses"),
    [
        ("radscore --save-breakdowns", ["prediction", "reference"], True),
        ("radscore-weighted", ["prediction", "reference"], True),
        ("radscore-chexbert-class", ["prediction", "reference"], False),
        ("radscore-label-f1", ["prediction"], False),
    ],
)
def test_no_model_reads_a_report_twice_or_at_all_for_saved_results(standins, program, sides, parses):
    pairs = write_pairs("preds.json", label=[EDEMA] * 8, target_category=TARGETS)
    line = f"{program} --filepath preds.json --bootstrap-ci --resamples 20 --skip-existing"
    with calls(Chexbert, "annotate") as labelled, calls(Radgraph, "annotate") as parsed:
        first = printed_json(line)
    texts = sorted({text for side in sides for text in pairs[side]})
    assert [sorted(batch) for batch in labelled] == [texts]
    assert [sorted(batch) for batch in parsed] == [texts] * parses
    with calls(Chexbert, "annotate") as labelled, calls(Radgraph, "annotate") as parsed:
        second = printed_json(line)
        table = command(line).stdout
    assert labelled == parsed == []
    assert second.pop("reused") and second == first
    assert "95% interval" in table and all(path in table for path in first["files"])


def test_a_missing_breakdown_or_changed_tags_are_computed(standins):
    write_pairs("preds.json", target_category=TARGETS)
    line = "radscore --filepath preds.json --scorers CheXbert,ROUGE-L --skip-existing"
    command(line)
    assert printed_json(f"{line} --save-breakdowns")["reused"] == ["rouge"]
    command("radscore-chexbert-class --filepath preds.json")
    write_pairs("preds.json", target_category=["Fracture", *TARGETS[1:]])
    assert "reused" not in printed_json("radscore-chexbert-class --filepath preds.json --skip-existing")


def test_label_f1_shares_chexberts_annotations_and_options(standins):
    write_pairs("preds.json", label=[EDEMA] * 8)
    with calls(Chexbert, "annotate") as labelled:
        command("radscore --filepath preds.json --scorers CheXbert")
        files = printed_json("radscore-label-f1 --filepath preds.json")["files"]
    assert len(labelled) == 1
    assert files == ["results/preds_label_f1.csv", "results/preds_label_f1_per_condition.csv"]
    command("radscore-label-f1 --filepath preds.json --uncertain-mode rrg+")
    assert [row["uncertain_mode"] for row in csv_rows(files[0])] == ["rrg", "rrg+"]
    failed = command("radscore-label-f1 --filepath preds.json --option CheXbert.model=gone.pth", status=1)
    assert "gone.pth does not exist" in failed.stderr and len(csv_rows(files[0])) == 2


@pytest.mark.parametrize(
    "spell",
    [json.dumps, lambda v: str(np.array(v, float)), lambda v: str(tuple(v)), lambda v: ";".join(map(str, v))],
)
def test_labels_in_a_cell_need_no_reference_and_equal_those_in_json(standins, spell):
    labels = np.random.default_rng(0).integers(2, size=(8, 14)).tolist()
    pairs = write_pairs("preds.json", label=labels, target_category=[None, *TARGETS[1:]])
    table = pd.DataFrame(pairs).drop(columns="reference").assign(label=list(map(spell, labels)))
    table.to_csv("table.csv", index=False)
    found, expected = (printed_json(f"radscore-label-f1 --filepath {f}") for f in ("table.csv", "preds.json"))
    assert found | {"files": []} == expected | {"files": []}
    assert {name: target["n"] for name, target in found["targets"].items()} == {
        "Edema": 3,
        "Pleural Effusion": 4,
    }


@pytest.mark.parametrize(
    ("program", "column", "value", "cause"),
    [
        ("radscore-label-f1", "label", None, "the label is missing"),
        ("radscore-label-f1", "label", EDEMA[1:], "the label has 13 values, not 14"),
        ("radscore-label-f1", "label", [0, -1, *EDEMA[2:]], "the label for Cardiomegaly is neither 0 nor 1"),
        ("radscore-label-f1", "label", [0.5, *EDEMA[1:]], "the label for Enlarged Cardiomediastinum is"),
        ("radscore-label-f1", "label", [None, *EDEMA[1:]], "the label for Enlarged Cardiomediastinum is"),
        ("radscore-label-f1", "label", "Zebrafish lungs", "the label has 2 values"),
        ("radscore-label-f1", "target_category", "Zebrafish", "the target_category is none of Enlarged"),
        ("radscore-chexbert-class", "target_category", "Zebrafish", "the target_category is none of"),
        ("radscore-chexbert-class", "target_category", None, "the target_category is missing"),
        ("radscore-weighted", "target_category", "weighted_avg", "target_category is weighted_avg"),
    ],
)
def test_a_bad_row_is_named_without_its_text(program, column, value, cause):
    columns = {"label": [EDEMA] * 8, "target_category": list(TARGETS)}
    columns[column][2] = value
    pd.DataFrame(write_pairs("preds.json", **columns)).to_csv("preds.csv", index=False)
    for name, place in [("preds.json", "preds.json, record 3"), ("preds.csv", "preds.csv, line 4")]:
        message = command(f"{program} --filepath {name}", status=1).stderr
        assert f"{place}: {cause}" in message and "Zebrafish" not in message
    assert not Path("results").exists()


def test_a_file_without_labels_is_refused():
    write_pairs("preds.json")
    assert "preds.json: has no 'label'" in command("radscore-label-f1 --filepath preds.json", status=1).stderr
