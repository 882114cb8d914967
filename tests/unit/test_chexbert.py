import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support
from transformers import AutoTokenizer

import radscore
from radscore.annotators.chexbert.network import merge_windows
from radscore.annotators.findings import ABSENT, BLANK, FINDINGS, FIVE_FINDINGS, PRESENT, UNCERTAIN
from radscore.errors import InputError, OptionError, WeightsError
from standins.chexbert import write_chexbert
from standins.samples import sample_reports

STATES = [None, "present", "absent", "uncertain"]
REPORTS = sample_reports(20)


def read_digits(reports):
    """A labeller for reports that are one digit a finding."""
    return [dict(zip(FINDINGS, (STATES[int(digit)] for digit in report), strict=True)) for report in reports]


def score_digits(predictions, references):
    result = radscore.score(
        predictions, references, scorers=radscore.LabelerF1(name="Mine", labeler=read_digits)
    )
    return result.measurements["mine"].sample(breakdown=True).scores()


digits = st.text("000123", min_size=14, max_size=14)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.tuples(digits, digits), min_size=1, max_size=12))
def test_every_average_equals_scikit_learns(pairs):
    sides = list(zip(*pairs, strict=True))
    scores = score_digits(*sides)
    for plus, positive in (("", "1"), ("_plus", "13")):
        predicted, actual = (
            np.array([[digit in positive for digit in text] for text in side]) for side in sides
        )
        for size, columns in ((14, slice(None)), (5, [1, 4, 5, 7, 9])):
            for average in ("micro", "macro", "weighted", "samples"):
                expected = precision_recall_fscore_support(
                    actual[:, columns], predicted[:, columns], average=average, zero_division=0
                )
                if average == "weighted" and not actual[:, columns].any():
                    expected = (0, 0, 0)
                keys = [f"mine_{average}_{m}_{size}{plus}" for m in ("precision", "recall", "f1")]
                found = [scores[key.replace("samples", "example")] for key in keys]
                assert found == pytest.approx(expected[:3], abs=1e-12)
        expected = np.array(precision_recall_fscore_support(actual, predicted, zero_division=0))[:, 9]
        measures = ("precision", "recall", "f1", "support")
        assert [scores[f"mine_pleural_effusion_{m}{plus}"] for m in measures] == pytest.approx(expected)


def test_the_five_findings_are_chexperts():
    assert [FINDINGS.index(finding) for finding in FIVE_FINDINGS] == [1, 4, 5, 7, 9]


def test_a_dropped_finding_lowers_recall_and_an_invented_one_precision():
    reference = "01001000000000"
    dropped, invented = (score_digits([text], [reference]) for text in ("01000000000000", "01001000100000"))
    assert (dropped["mine_micro_precision_14"], dropped["mine_micro_recall_14"]) == (1, 1 / 2)
    assert (invented["mine_micro_precision_14"], invented["mine_micro_recall_14"]) == (2 / 3, 1)


def test_a_right_normal_report_earns_one():
    assert score_digits(["02000000220001"], ["00000000000001"])["mine_example_f1_14"] == 1


def test_a_users_labeller_gets_its_own_names_intervals_and_findings():
    def labeler(reports):
        return [{"Tear": "present" if "tear" in report else None} for report in reports]

    scorer = radscore.LabelerF1(name="Knee", labeler=labeler, findings=["Tear", "Cyst"])
    result = radscore.score(
        ["tear", "tear", "fine"] * 9, ["tear", "fine", "fine"] * 9, scorers=[scorer, "BLEU-1"]
    )
    assert list(result.scores) == [
        "Knee-Micro-F1",
        "Knee-Macro-F1",
        "Knee-Micro-F1+",
        "Knee-Macro-F1+",
        "BLEU-1",
    ]
    assert result.scores["Knee-Micro-F1"] == pytest.approx(2 / 3)
    assert result.intervals()["Knee-Micro-F1"].low < 2 / 3
    assert result.notes["Knee-Macro-F1"] == "Under 10 positive references: Tear (9), Cyst (0)."
    assert result.counts["knee_nothing_to_compare"] == 9


def test_a_users_labeller_cannot_pass_for_chexbert():
    with pytest.raises(OptionError, match="already has the name"):
        radscore.score(["a"], ["a"], scorers=radscore.LabelerF1(name="CheXbert", labeler=read_digits))


@pytest.mark.parametrize("answer", [[], [{"Oedema": "present"}], [{"Edema": "yes"}], [[1] * 14]])
def test_a_labellers_wrong_answers_are_refused(answer):
    with pytest.raises(InputError, match="The labeller Mine"):
        radscore.score(["a"], ["a"], scorers=radscore.LabelerF1(name="Mine", labeler=lambda reports: answer))


def test_windows_merge_to_the_strongest_state():
    first = [BLANK, ABSENT, UNCERTAIN, PRESENT, ABSENT, *[BLANK] * 8, PRESENT]
    second = [ABSENT, UNCERTAIN, PRESENT, ABSENT, BLANK, *[BLANK] * 8, BLANK]
    assert merge_windows([first, second]) == (ABSENT, UNCERTAIN, PRESENT, PRESENT, ABSENT, *[BLANK] * 9)
    assert merge_windows([first, first])[-1] == PRESENT


def rewritten(standins, path, change):
    checkpoint = torch.load(write_chexbert(path, standins))
    change(checkpoint["model_state_dict"])
    torch.save(checkpoint, path)
    return path


def test_a_finding_after_900_words_is_seen_unless_truncated(standins, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(standins.snapshot("bert-base-uncased"))
    keyword = tokenizer("pneumothorax", add_special_tokens=False)["input_ids"][0]

    def detect_the_keyword(weights):
        for name, tensor in weights.items():
            tensor.fill_(1 if name.endswith("LayerNorm.weight") else 0)
        words = weights["module.bert.embeddings.word_embeddings.weight"]
        words[:, 2:4] = torch.tensor([1.0, -1.0])
        words[keyword, :2] = torch.tensor([1.0, -1.0])
        # Attention is even, so the first token receives the mean of dimension 0, amplified.
        attention = "module.bert.encoder.layer.0.attention"
        weights[f"{attention}.self.value.weight"][0, 0] = 1
        weights[f"{attention}.output.dense.weight"][0, 0] = 1e4
        weights["module.linear_heads.8.weight"][PRESENT, 0] = 1
        weights["module.linear_heads.8.bias"][BLANK] = 0.5

    model = rewritten(standins, tmp_path / "chexbert.pth", detect_the_keyword)
    normal = "The trachea is midline. " * 225
    reports = [normal + "Large left pneumothorax.", normal]
    whole, cut = (radscore.chexbert_labels(reports, model=model, truncate=flag) for flag in (False, True))
    assert [labels["Pneumothorax"] for labels in whole + cut] == ["present", None, None, None]
    scores = radscore.load("chexbert_f1", model=model).compute(
        predictions=reports, references=[reports[0], ""]
    )
    assert (scores["chexbert_micro_f1_14"], scores["chexbert_long"]) == (1, 2)


@pytest.mark.parametrize(
    "layout", [{"position_ids": True}, {"on_gpu": True}, {"zip_format": True, "on_gpu": True}]
)
def test_other_layouts_of_the_same_weights_give_the_same_labels(standins, tmp_path, layout):
    write_chexbert(tmp_path / "chexbert.pth", standins, **layout)
    labels = radscore.chexbert_labels(REPORTS, model=tmp_path)
    assert labels == radscore.chexbert_labels(REPORTS)
    assert {state for report in labels for state in report.values()} == set(STATES)


LAYER = "bert.encoder.layer.1.output.dense.weight"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda weights: weights.pop(f"module.{LAYER}"), f"lacks the weight {LAYER}"),
        (lambda weights: weights.pop("module.linear_heads.4.bias"), "lacks the weight linear_heads.4.bias"),
        (lambda weights: weights.update({f"module.{LAYER}": torch.zeros(3, 3)}), f"wrong shape .* {LAYER}"),
        (lambda weights: weights.update({"module.linear_heads.13.weight": torch.zeros(4, 32)}), "has shape"),
        (
            lambda weights: weights.update({f"module.{LAYER.replace('1', '7')}": torch.zeros(1)}),
            "no place for",
        ),
        (lambda weights: weights.clear(), "lacks the weight"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused_by_name(standins, tmp_path, change, message):
    model = rewritten(standins, tmp_path / "odd.pth", change)
    with pytest.raises(WeightsError, match=f"odd.pth.*{message}"):
        radscore.chexbert_labels(REPORTS, model=model)


@pytest.mark.parametrize("zip_format", [False, True])
def test_a_checkpoint_that_is_cut_short_is_refused(standins, tmp_path, zip_format):
    model = write_chexbert(tmp_path / "short.pth", standins, zip_format=zip_format)
    model.write_bytes(model.read_bytes()[:-20_000])
    with pytest.raises(WeightsError, match=r"short\.pth is cut short"):
        radscore.chexbert_labels(REPORTS, model=model)


def test_a_checkpoint_cannot_run_code(standins, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"model_state_dict": Trap()}, tmp_path / "trap.pth")
    with pytest.raises(WeightsError, match="more than tensors"):
        radscore.chexbert_labels(REPORTS, model=tmp_path / "trap.pth")
    assert not (tmp_path / "ran").exists()


def test_new_weights_at_the_same_path_are_not_mistaken_for_the_old(standins, tmp_path):
    def compute(seed):
        metric = radscore.load(
            "chexbert_f1", model=write_chexbert(tmp_path / "chexbert.pth", standins, seed=seed)
        )
        return metric.compute(predictions=REPORTS, references=REPORTS[::-1])

    old, new = compute(1), compute(2)
    assert old["chexbert_signature"] != new["chexbert_signature"]
    assert old["chexbert_macro_f1_14"] != new["chexbert_macro_f1_14"]
