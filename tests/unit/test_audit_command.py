"""`radscore audit`: its files, and what they must not hold."""

import json
import os
from pathlib import Path

import pytest

import radscore
from support.commands import command, printed_json, write_pairs

MARKER = "Zebulon"
PREDICTIONS = [f"{MARKER} has clear lungs."] * 24
REFERENCES = [f"{MARKER}{number} has a right pneumothorax." for number in range(24)]
AUDIT = "radscore audit --resamples 20 --filepath pairs.json"
BOTH = "--output a.html --output a.json"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs()


def pairs(**columns):
    write_pairs("pairs.json", 24, **{"prediction": PREDICTIONS, "reference": REFERENCES, **columns})


def everything_written(result):
    files = [file for file in Path().rglob("*") if file.is_file() and file.name != "pairs.json"]
    return "\n".join([result.output, *(file.read_text(errors="replace") for file in files)]).casefold()


def test_the_file_the_printed_json_and_python_agree():
    printed = printed_json(f"{AUDIT} {BOTH}")
    made = radscore.audit_reports(PREDICTIONS, REFERENCES, name="pairs.json", resamples=20)
    assert printed == json.loads(Path("a.json").read_text()) == made.to_dict()
    assert Path("a.html").read_text(encoding="utf-8") == made.to_html()
    assert MARKER not in repr(made)


def test_two_files_and_the_summary():
    Path("p.json").write_text(json.dumps({f"s{n}": text for n, text in enumerate(PREDICTIONS)}))
    Path("r.json").write_text(json.dumps({f"s{n}": text for n, text in enumerate(REFERENCES)}))
    printed = command("radscore audit --predictions p.json --references r.json").stdout
    for expected in ("Predictions have collapsed", "24 of 24, 100% (86–100%)", "not from radiologists"):
        assert expected in printed
    assert sorted(os.listdir()) == ["p.json", "pairs.json", "r.json"]  # noqa: PTH208


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"id": REFERENCES},
        {"id": [f"{MARKER}{number}" for number in range(24)]},
        {"id": [f"{MARKER}{number}" for number in range(23)] + ["a sentence from elsewhere"]},
        {"id": [f"{MARKER}的胸片显示右侧气胸，建议复查。" * 3] * 24},
        {"id": [f"{MARKER}."] * 24, "prediction": [f"{MARKER}."] * 24},
    ],
)
@pytest.mark.parametrize("flags", ["", "--json"])
def test_no_report_text_leaves_unasked(columns, flags):
    pairs(**columns)
    assert MARKER.casefold() not in everything_written(command(f"{AUDIT} {BOTH} {flags}"))
    cases = json.loads(Path("a.json").read_text())["worst"]["cases"]
    assert [case["pair"] for case in cases] == list(range(1, 21))


@pytest.mark.parametrize("ids", [range(24), ["right-1"] * 24, ["Case 7"] * 24, ["p10/s5/02aa-4e.jpg"] * 24])
def test_ordinary_ids_are_shown(ids):
    pairs(id=ids)
    assert printed_json(AUDIT)["worst"]["cases"][0]["id"] == str(ids[0])


@pytest.mark.parametrize("column", ["prediction", "reference", "passage"])
def test_report_text_does_not_name_subgroups(column):
    pairs(prediction=[MARKER] * 24, passage=[text.removesuffix(" pneumothorax.") for text in REFERENCES])
    result = command(f"{AUDIT} {BOTH} --group-by {column}", status=1)
    assert "are report text" in result.output
    assert MARKER.casefold() not in everything_written(result)


def test_a_subgroup_can_be_named_after_a_finding():
    pairs(kind=["right pneumothorax", None] * 12)
    groups = printed_json(f"{AUDIT} --group-by kind")["groups"]
    assert {label: group["n"] for label, group in groups.items()} == {"right pneumothorax": 12, "(none)": 12}


def test_text_goes_to_private_files_even_over_public_ones():
    Path("a.html").touch()
    Path("a.html").chmod(0o644)
    assert MARKER not in command(f"{AUDIT} {BOTH} --include-text").output
    for file in map(Path, ("a.html", "a.json")):
        assert MARKER in file.read_text(encoding="utf-8")
        assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("flags", ["--scorers BLEU-1,CheXbert", "--labeler chexbert --group-by site"])
def test_missing_weights_leave_the_rest(flags):
    pairs(site=["north", "south"] * 12)
    result = command(f"{AUDIT} {BOTH} {flags} --option CheXbert.model=./absent.pth", status=1)
    found = json.loads(Path("a.json").read_text())
    assert "CheXbert was not computed" in result.stderr
    assert "chexbert_f1 was not computed" in Path("a.html").read_text(encoding="utf-8")
    assert (list(found["missing"]), found["collapse"]["pairs"]) == (["chexbert_f1"], 24)
    assert {"BLEU-1", "Findings-F1"} <= found["scores"].keys()
    assert (found["findings"] is None) == ("--labeler" in flags)  # the rules never stand in
    assert MARKER.casefold() not in everything_written(result)


def test_an_audit_without_any_score_is_in_the_error():
    with pytest.raises(radscore.IncompleteRunError) as raised:
        options = {"CheXbert": {"model": "./absent.pth"}}
        radscore.audit_reports(PREDICTIONS, REFERENCES, labeler="chexbert", scorers=[], options=options)
    assert "Predictions have collapsed" in raised.value.audit.to_html()


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--output a.pdf", 2, "names no format"),
        ("--output pairs.json", 2, "is being read"),
        ("--output pairs.json/a.html", 1, "Cannot write"),
        ("--include-text", 2, "needs --output or --json"),
        ("--predictions pairs.json", 2, "Give either"),
        ("--group-by site", 1, "column or key 'site'"),
    ],
)
def test_bad_flags_change_nothing(flags, status, message):
    before = Path("pairs.json").read_bytes()
    assert message in command(f"{AUDIT} {flags}", status=status).stderr
    assert {file.name: file.read_bytes() for file in Path().iterdir()} == {"pairs.json": before}
