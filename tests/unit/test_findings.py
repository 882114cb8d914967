"""Findings F1, its labels, and users' vocabularies."""

import json
import subprocess
import sys
import traceback
from pathlib import Path

import pytest
from sklearn.metrics import f1_score

import radscore
from radscore.errors import OptionError
from standins.samples import sample_reports
from support.commands import command, printed_json, write_pairs

REPORT = "Veiling at the left base. Vascular congestion."


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def extended(content):
    Path("mine.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return {"vocabulary": "mine.txt"}


def found(**options):
    return {finding for finding, state in radscore.findings_labels([REPORT], **options)[0].items() if state}


def signature(**options):
    scores = radscore.load("findings_f1", **options).compute(predictions=[REPORT], references=[REPORT])
    return scores["findings_signature"]


def test_lite_prints_scikit_learns_f1_of_the_labels():
    pairs = write_pairs("preds.json", 40)
    actual, predicted = (
        [
            [state == "present" for state in labels.values()]
            for labels in radscore.findings_labels(pairs[side])
        ]
        for side in ("reference", "prediction")
    )
    scores = printed_json("radscore --filepath preds.json --scorers lite")["scores"]
    assert list(scores) == ["BLEU-1", "BLEU-4", "ROUGE-L", "Findings-F1"]
    assert scores["Findings-F1"]["score"] == pytest.approx(f1_score(actual, predicted, average="micro"))


def test_the_label_command_gives_labels_and_spans_but_no_text():
    Path("corpus.jsonl").write_text(
        json.dumps({"id": "s1", "report": "Zebulon has a new small left effusion."})
    )
    printed = command("radscore label corpus.jsonl --labeler findings --json").stdout
    record = json.loads(printed)
    assert (record["id"], len(record["labels"]), "zebulon" in printed.lower()) == ("s1", 14, False)
    assert {name: state for name, state in record["labels"].items() if state} == {
        "Pleural Effusion": "present"
    }
    place, details = {"start": 29, "end": 37}, {"side": "left", "severity": "mild", "change": "new"}
    assert record["spans"] == [{"finding": "Pleural Effusion", "state": "present", **place, **details}]


def test_it_imports_no_torch():
    script = f"""
import sys, radscore
radscore.score({sample_reports(2)}, {sample_reports(2)}, scorers="Findings")
radscore.findings_labels(["Edema."])
print("torch" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_a_vocabulary_adds_and_replaces_meanings_for_its_own_run_only():
    options = extended("\ufeff[lung opacity]\r\nVeil(ing|s)  # ours\r\n[other]\r\nvascular congestion\r\n")
    assert (found(**options), found()) == ({"Lung Opacity"}, {"Edema"})
    Path("corpus.txt").write_text(REPORT)
    record = printed_json(
        "radscore label corpus.txt --labeler findings --option Findings.vocabulary=mine.txt"
    )
    assert record["labels"]["Lung Opacity"] == "present"


def test_a_users_word_is_never_taken_for_a_misspelling():
    (labels,) = radscore.findings_labels(["Efusion."], **extended("[Edema]\nefusion"))
    assert (labels["Edema"], labels["Pleural Effusion"]) == ("present", None)


def test_the_signature_follows_the_meanings_and_not_the_file():
    first = signature(**extended("[Edema]\nwet lungs, veiling"))
    assert first == signature(**extended("# again\n[edema]\nveiling\nWet-lungs\n"))
    assert len({first, signature(), signature(**extended("[Pneumonia]\nwet lungs, veiling"))}) == 3
    assert "mine" not in first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Zebulon", "Line 1 .* before any heading"),
        ("\n[Zebulon]", "Line 2 .* unknown heading"),
        ("[Edema + filler]", "cannot be joined"),
        ("[Edema]\nZebulon (a|(b|c))", "stray bracket"),
        ("[Edema]\n(Zebulon|)", "1 to 12 words"),
        ("[Edema]\n" + "Zebulon " * 13, "1 to 12 words"),
        ("[filler]\nZebulon too", "single words"),
        ("[Edema]\n" + "(a|b)" * 60, "past 100,000 phrases"),
        ("#" * 1_000_001, "larger than"),
        (b"Zebulon \xff", "not UTF-8"),
    ],
    ids=range(10),
)
def test_a_faulty_vocabulary_is_refused_without_quoting_it(content, message):
    with pytest.raises(OptionError, match=message) as caught:
        found(**extended(content))
    assert "zebulon" not in "".join(traceback.format_exception(caught.value)).lower()


def test_a_missing_vocabulary_is_named():
    with pytest.raises(OptionError, match=r"Cannot read the vocabulary gone\.txt"):
        found(vocabulary="gone.txt")
