"""Where results go, what a later run keeps and reuses, and the stored format."""

import csv
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import radscore
from radscore.cli import UnsavedResultsError, run
from radscore.errors import OptionError, StorageError
from radscore.files.results import Row, Value
from radscore.files.results.encoding import decode, encode
from radscore.scorers.bleu import Bleu
from radscore.scorers.rouge import Rouge
from support.commands import ROOT, calls, command, csv_rows, printed_json, write_pairs

LITE = "radscore --filepath preds.json --scorers lite"
SAVED = Path("results/preds.csv")
FORMAT_1 = ROOT / "tests/fixtures/results_format_1.csv"


@pytest.fixture(autouse=True)
def pairs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_pairs("preds.json")


def tables():
    return sorted(path.as_posix() for path in Path("results").rglob("*.csv"))


def test_nothing_is_written_unless_asked(pairs):
    output = printed_json(f"{LITE} --bootstrap-ci --per-report")
    result = radscore.score(pairs["prediction"], pairs["reference"], scorers="lite")
    assert output == result.to_dict(result.plan.resampling, per_report=True)
    assert [path.name for path in Path().iterdir()] == ["preds.json"]


@pytest.mark.parametrize(
    ("source", "mode", "expected"),
    [
        ("preds.json", "per-file", "results/preds.csv"),
        ("preds.json", "per-experiment", "results/leaderboard.csv"),
        ("outputs/exp/iu/a.json", "per-file", "results/exp/iu/a.csv"),
        ("outputs/exp/iu/a.json", "per-experiment", "results/exp/iu/leaderboard.csv"),
        ("outputs/exp/iu/seed1/a.json", "per-file", "results/exp/iu/seed1/a.csv"),
        ("outputs/exp/iu/seed1/a.json", "per-experiment", "results/exp/iu/leaderboard.csv"),
        ("scratch/outputs/exp/iu/a.v2.json", "per-file", "results/exp/iu/a.v2.csv"),
        ("leaderboard.json", "per-file", "results/file-leaderboard.csv"),
    ],
)
def test_paths_follow_the_convention_and_are_printed(source, mode, expected):
    write_pairs(source)
    for spelling in (source, Path(source).absolute()):
        line = f"radscore --filepath {spelling} --scorers lite --output-mode {mode}"
        assert command(line).stdout.endswith(f"Saved {expected}\n")
    assert command(f"{line} --json").stderr == f"Saved {expected}\n"
    assert tables() == [expected]
    assert [row["file"] for row in csv_rows(expected)] == [source]


def test_pandas_opens_an_experiment_as_a_leaderboard():
    scores = {}
    for seed in range(3):
        name = f"outputs/exp/iu/model{seed}.json"
        write_pairs(name, seed=seed)
        line = f"radscore --filepath {name} --scorers lite --output-mode per-experiment --bootstrap-ci"
        scores[name] = printed_json(line)["scores"]["BLEU-4"]
    board = pd.read_csv("results/exp/iu/leaderboard.csv", index_col="file")
    assert list(board.columns[:4]) == ["n", "BLEU-1", "BLEU-4", "ROUGE-L"]
    assert board["BLEU-4"].to_dict() == pytest.approx(
        {name: entry["score"] for name, entry in scores.items()}
    )
    assert board["BLEU-4_ci_h"].to_dict() == pytest.approx(
        {name: entry["ci_h"] for name, entry in scores.items()}
    )


@pytest.mark.parametrize("mode", ["per-file", "per-experiment"])
def test_inputs_with_one_stem_keep_their_own_results(mode):
    for seed, name in enumerate(["a/preds.json", "b/preds.json", "a/preds.jsonl"]):
        write_pairs(name, seed=seed + 1)
    write_pairs("wide.json", second=["Lungs are clear."] * 8)
    inputs = [
        "a/preds.json",
        "b/preds.json",
        "a/preds.jsonl",
        "wide.json",
        "a/preds.json --references wide.json",
    ]
    inputs.append("wide.json --prediction-column second")
    lines = [f"radscore --scorers ROUGE-L --output-mode {mode} --filepath {each}" for each in inputs]
    scores = [printed_json(line)["scores"]["ROUGE-L"]["score"] for line in lines]
    assert [printed_json(f"{line} --skip-existing")["reused"] for line in lines] == [["rouge"]] * 6
    assert len(tables()) == (6 if mode == "per-file" else 1)
    assert sorted(float(row["ROUGE-L"]) for path in tables() for row in csv_rows(path)) == sorted(scores)


def test_an_input_in_the_results_folder_is_not_written_over(pairs):
    SAVED.parent.mkdir()
    pd.DataFrame(pairs).to_csv(SAVED, index=False)
    before = SAVED.read_bytes()
    (written,) = printed_json(f"radscore --filepath {SAVED} --scorers lite --output-mode per-file")["files"]
    assert SAVED.read_bytes() == before
    assert csv_rows(written)[0]["file"] == SAVED.as_posix()


@pytest.mark.parametrize("flags", ["", "--bootstrap-ci"])
def test_skip_existing_scores_only_what_is_missing_and_shows_everything(flags):
    line = f"radscore --filepath preds.json {flags} --scorers"
    fresh = printed_json(f"{line} lite")
    # Exactly what each gives alone: resampling several metrics together can round the last bit otherwise.
    for part in ("BLEU-1,BLEU-4,Findings", "ROUGE-L --output-mode per-file"):
        for name, entry in printed_json(f"{line} {part}")["scores"].items():
            assert entry == pytest.approx(fresh["scores"][name], abs=1e-15)
            fresh["scores"][name] = entry
    with calls(Rouge, "compare") as rouge, calls(Bleu, "compare") as bleu:
        resumed = printed_json(f"{LITE} --skip-existing {flags}")
        table = command(f"{LITE} --skip-existing {flags}").stdout
    assert (len(rouge), len(bleu)) == (0, 1)
    assert resumed == fresh | {"reused": ["rouge"], "files": [str(SAVED)]}
    assert all(f"{entry['score']:.4f}" in table for entry in fresh["scores"].values())
    assert "Reused from saved results: BLEU-1, BLEU-4, ROUGE-L, Findings-F1." in table


@pytest.mark.parametrize(
    ("first", "second", "reused"),
    [
        ("", "--option ROUGE-L.stem=true", ["bleu", "findings_f1"]),
        ("", "--clean r2gen-iu", None),
        ("", "--bootstrap-ci", None),
        ("--bootstrap-ci", "--bootstrap-ci --seed 4", None),
        ("--bootstrap-ci", "--bootstrap-ci --resamples 50", None),
        ("--bootstrap-ci", "--bootstrap-ci --ci-level 0.9", None),
        ("--bootstrap-ci", "--bootstrap-ci --ci-method percentile", None),
        ("--bootstrap-ci", "", ["bleu", "rouge", "findings_f1"]),
    ],
)
def test_a_value_is_reused_only_under_its_own_settings(first, second, reused):
    command(f"{LITE} --output-mode per-file {first}")
    output, fresh = printed_json(f"{LITE} --skip-existing {second}"), printed_json(f"{LITE} {second}")
    assert output.get("reused") == reused
    assert (output["scores"], output["signatures"]) == (fresh["scores"], fresh["signatures"])


@pytest.mark.parametrize("side", ["prediction", "reference"])
def test_a_changed_input_is_scored_again_and_keeps_no_stale_score(pairs, side, caplog):
    command(f"{LITE} --output-mode per-file")
    write_pairs("preds.json", **{side: ["Changed.", *pairs[side][1:]]})
    assert "reused" not in printed_json("radscore --filepath preds.json --scorers ROUGE-L --skip-existing")
    assert list(csv_rows(SAVED)[0]) == ["file", "n", "ROUGE-L", "details"]
    assert "preds.json has changed" in caplog.text


def test_fewer_scorers_no_interval_or_another_protocol_drop_nothing(caplog):
    command(f"{LITE} --output-mode per-file --bootstrap-ci")
    before = SAVED.read_bytes()
    command("radscore --filepath preds.json --scorers BLEU-4 --output-mode per-file")
    assert SAVED.read_bytes() == before
    command("radscore --filepath preds.json --protocol r2gen --output-mode per-file")
    plain, r2gen = csv_rows(SAVED)
    assert (plain["protocol"], r2gen["protocol"]) == ("", "r2gen")
    assert plain["BLEU-4_ci_l"] and plain["BLEU-4"] != r2gen["BLEU-4"]
    assert not caplog.text


def test_other_settings_are_never_mixed_in_silently(caplog):
    write_pairs("other.json", seed=5)
    command(f"{LITE} --output-mode per-experiment --bootstrap-ci")
    command("radscore --filepath other.json --scorers lite --output-mode per-experiment")
    command(f"{LITE} --output-mode per-experiment --option ROUGE-L.stem=true")
    assert "held ROUGE-L under another signature" in caplog.text
    assert "differ in their signatures for ROUGE-L." in caplog.text
    assert "ROUGE-L_ci_l" not in csv_rows("results/leaderboard.csv")[0]


def test_missing_weights_keep_saved_values_and_save_the_others(standins):
    line = "radscore --filepath preds.json --output-mode per-file --scorers CheXbert"
    saved = printed_json(line)["scores"]["Micro-F1-14"]["score"]
    result = command(f"{line},ROUGE-L --skip-existing --option CheXbert.model=gone.pth --json", status=1)
    output = json.loads(result.stdout)
    assert (list(output["scores"]), list(output["missing"])) == (["ROUGE-L"], ["chexbert_f1"])
    assert "CheXbert was not computed" in result.stderr
    (row,) = csv_rows(SAVED)
    assert (float(row["Micro-F1-14"]), float(row["ROUGE-L"])) == (saved, output["scores"]["ROUGE-L"]["score"])
    with pytest.raises(radscore.IncompleteRunError):
        run("preds.json", ["CheXbert", "CIDEr"], options={"CheXbert": {"model": "gone.pth"}})
    assert "CIDEr" in csv_rows(SAVED)[0]


def test_a_users_labeller_is_never_reused_on_its_name_alone():
    for state, expected in [("present", 1.0), ("absent", 0.0)]:
        own = radscore.LabelerF1(name="Own", labeler=lambda texts, s=state: [{"Edema": s} for _ in texts])
        assert run("preds.json", [own], skip_existing=True)["scores"]["Own-Micro-F1-14"]["score"] == expected


def test_an_undefined_score_is_tried_again(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            Rouge, "aggregate", lambda *_, real=Rouge.aggregate: dict.fromkeys(real(*_), float("nan"))
        )
        assert "undefined" in command(f"{LITE} --skip-existing").stdout
    assert csv_rows(SAVED)[0]["ROUGE-L"] == ""
    assert printed_json(f"{LITE} --skip-existing")["reused"] == ["bleu", "findings_f1"]


def test_an_unwritable_folder_is_refused_before_scoring(monkeypatch):
    monkeypatch.setattr("radscore.workflows.stages.run_systems", lambda *_: pytest.fail("scoring started"))
    Path("results").write_text("in the way")
    assert "Cannot write results" in command(f"{LITE} --output-mode per-file", status=1).stderr
    with pytest.raises(StorageError, match="not a folder"):
        run("preds.json", "lite")


def test_a_failed_write_leaves_the_old_table_and_gives_the_scores(monkeypatch):
    command(f"{LITE} --output-mode per-file")
    before = SAVED.read_bytes()

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    assert "No space left" in command(f"{LITE},CIDEr --output-mode per-file", status=1).stderr
    with pytest.raises(UnsavedResultsError, match="ROUGE-L") as caught:
        run("preds.json", "lite")
    assert caught.value.summary["scores"] == printed_json(LITE)["scores"]
    assert SAVED.read_bytes() == before
    assert not list(SAVED.parent.glob("*.partial"))


@pytest.mark.parametrize("flag", ["--ci-level 0.9", "--seed 0", "--resamples 50", "--ci-method percentile"])
def test_a_setting_of_the_intervals_asks_for_them(flag):
    assert printed_json(f"{LITE} {flag}") == printed_json(f"{LITE} {flag} --bootstrap-ci")


def test_python_callers_can_still_decline_intervals():
    assert "ci_l" in run("preds.json", "lite", ci_level=0.9)["scores"]["ROUGE-L"]
    assert "ci_l" not in run("preds.json", "lite", ci_level=0.9, bootstrap_ci=False)["scores"]["ROUGE-L"]


@pytest.mark.parametrize(("delimiter", "encoding"), [(";", "cp1252"), (",", "utf-8-sig"), ("\t", "utf-16")])
def test_a_table_saved_from_a_spreadsheet_is_kept_and_read_exactly(delimiter, encoding, caplog):
    write_pairs("modèle.json", seed=3)
    line = "radscore --filepath modèle.json --scorers lite --output-mode per-experiment --skip-existing"
    exact = printed_json(line)["scores"]
    board = Path("results/leaderboard.csv")
    (row,) = csv_rows(board)
    row |= {name: f"{float(row[name]):.2f}".replace(".", ",") for name in exact} | {"comment": "ours"}
    row["details"] = f" {row['details']} "
    with board.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([["Table 1"], row, row.values(), ["A paper", 590]])
    edited = board.read_bytes()

    command(f"{LITE} --output-mode per-experiment")
    assert Path("results/leaderboard.csv.1.bak").read_bytes() == edited
    assert "leaderboard.csv.1.bak" in caplog.text
    assert [row["file"] for row in csv_rows(board)] == ["modèle.json", "preds.json"]
    output = printed_json(line)
    assert (output["scores"], output["reused"]) == (exact, ["bleu", "rouge", "findings_f1"])
    assert len(list(board.parent.glob("*.bak"))) == 1


def test_edited_details_are_not_believed():
    exact = printed_json(f"{LITE} --output-mode per-file")["scores"]
    SAVED.write_bytes(SAVED.read_bytes().replace(b'""score"":0.', b'""score"":0.9'))
    edited = SAVED.read_bytes()
    output = printed_json(f"{LITE} --skip-existing")
    assert output["scores"] == exact and "reused" not in output
    assert SAVED.read_bytes() == edited


@pytest.mark.parametrize("content", [b"model,BLEU-4\nours,0.9\n", b"PK\x03\x04\x00\xff"])
def test_another_programs_file_is_left_alone(content):
    board = Path("results/leaderboard.csv")
    board.parent.mkdir()
    board.write_bytes(content)
    for reused in (None, ["bleu", "rouge", "findings_f1"]):
        output = printed_json(f"{LITE} --output-mode per-experiment --skip-existing")
        assert (output["files"], output.get("reused")) == (["results/leaderboard-radscore.csv"], reused)
    assert board.read_bytes() == content


def test_a_newer_format_is_left_alone():
    command(f"{LITE} --output-mode per-file")
    SAVED.write_bytes(newer := SAVED.read_bytes().replace(b'""radscore"":1', b'""radscore"":2'))
    result = command(f"{LITE} --output-mode per-file", status=1)
    assert "has format 2. Upgrade radscore" in result.stderr
    assert SAVED.read_bytes() == newer


def test_names_stay_text_and_reports_stay_out():
    write_pairs("=cmd().json", prediction=["Zebrafish lungs."] * 8)
    (path,) = printed_json("radscore --filepath =cmd().json --scorers lite --output-mode per-file")["files"]
    assert csv_rows(path)[0]["file"] == "'=cmd().json"
    assert "zebrafish" not in Path(path).read_text().lower()


def test_run_returns_what_json_prints(capsys):
    output = run(filepath="preds.json", scorers=["BLEU-4"], bootstrap_ci=True, seed=9, results_dir="tables")
    assert capsys.readouterr().out == "Saved tables/preds.csv\n"
    flags = "--scorers BLEU-4 --bootstrap-ci --seed 9 --results-dir tables"
    assert output == printed_json(f"radscore --filepath preds.json {flags}")
    assert "files" not in run("preds.json", "lite", output_mode=None)
    for wrong in ({"output_mode": "per-run"}, {"bootstrap": True}, {"wandb_name": "a"}):
        with pytest.raises(OptionError):
            run("preds.json", "lite", **wrong)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--scorers lite label preds.json", "--scorers cannot come before `label`"),
        ("--device cpu --json compare a b", "cannot come before `compare`"),
        ("--predictions preds.json", "Give either --filepath"),
        ("--filepath preds.json --per-report", "needs --json"),
        ("--filepath preds.json --per-report --json --skip-existing", "not saved"),
        ("--filepath preds.json --scorers ROUGE-L --save-breakdowns", "such as CheXbert"),
        ("--filepath preds.json --scorers label_f1", "radscore-label-f1"),
    ],
)
def test_flags_that_would_do_nothing_are_refused(flags, message):
    assert message in command(f"radscore {flags}", status=2).stderr


names = st.text("a1 é肺,;\"'=\\{}\t\r\n\ufeff", min_size=1, max_size=8)
values = st.builds(
    Value,
    st.fixed_dictionaries({"score": st.none() | st.floats(allow_nan=False, allow_infinity=False)}),
    names,
    st.none(),
    st.dictionaries(names, st.integers(0, 9), max_size=1),
    st.none() | names,
)
rows = st.builds(
    Row,
    st.fixed_dictionaries({"file": names}),
    st.fixed_dictionaries({}, optional={"target_category": names}),
    names,
    st.integers(1, 9),
    st.dictionaries(st.sampled_from(["A", "B+", "C"]), values, min_size=1),
)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(rows, max_size=3))
def test_any_rows_are_read_back_as_written(rows):
    assert list(decode(encode(rows).decode(), "table")) == rows


def test_format_1_is_read_and_added_to(caplog, monkeypatch):
    """The fixture is never to be written again: users' tables are like it."""
    monkeypatch.setattr("radscore.pipeline.run.__version__", "0.1.0")
    pair = {"prediction": ["No effusion.", "Heart is big."], "reference": ["No effusion seen.", ""]}
    write_pairs("outputs/exp/iu/a.json", 2, **pair)
    board = Path("results/exp/iu/leaderboard.csv")
    board.parent.mkdir(parents=True)
    shutil.copy(FORMAT_1, board)
    before = csv_rows(board)

    line = "radscore --filepath outputs/exp/iu/a.json --output-mode per-experiment --skip-existing"
    output = printed_json(f"{line} --scorers ROUGE-L --bootstrap-ci")
    assert output["reused"] == ["rouge"]
    assert output["scores"] == {"ROUGE-L": {"score": 0.4, "median": 0.4, "ci_l": 0.0, "ci_h": 0.8}}
    assert output["counts"]["empty_references"] == 1
    command(f"{line} --scorers CIDEr")
    after = csv_rows(board)
    assert after[0].pop("CIDEr") and after[1].pop("CIDEr") == ""
    assert after[0] | {"details": ""} == before[0] | {"details": ""} and after[1] == before[1]
    assert not caplog.text
