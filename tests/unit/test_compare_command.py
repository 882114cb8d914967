"""`radscore compare`."""

import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import radscore
from radscore.cli import main
from radscore.cli.compare import default_names
from support.systems import AWKWARD_NAMES, PATIENTS, REFERENCES, SITES, SYSTEMS

FILES = ["poor.jsonl", "fair.csv", "good.json"]


def records(system):
    columns = zip(SYSTEMS[system], REFERENCES, PATIENTS, SITES, strict=True)
    names = ("id", "prediction", "reference", "patient", "site")
    return [dict(zip(names, (f"s{i}", *values), strict=True)) for i, values in enumerate(columns)]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Three formats, each in an order of its own."""
    monkeypatch.chdir(tmp_path)
    Path("poor.jsonl").write_text("\n".join(map(json.dumps, records("poor"))))
    with Path("fair.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(records("fair")[0]))
        writer.writeheader()
        writer.writerows(records("fair")[::-1])
    Path("good.json").write_text(json.dumps(records("good")[7:] + records("good")[:7]))


def run(*arguments, scorers="BLEU-1,ROUGE-L"):
    command = ["compare", *arguments, "--scorers", scorers, "--trials", "999"]
    return CliRunner().invoke(main, command, catch_exceptions=False)


def test_it_gives_what_python_gives():
    flags = ["--cluster-by", "patient", "--group-by", "site", "--baseline", "fair.csv", "--seed", "8"]
    printed = json.loads(run(*FILES, *flags, "--json", "--output", "new/out.json").stdout)
    expected = radscore.compare(
        SYSTEMS,
        REFERENCES,
        scorers="BLEU-1,ROUGE-L",
        cluster_by=PATIENTS,
        group_by=SITES,
        baseline="fair",
        seed=8,
        trials=999,
    ).to_dict()
    expected["statistics"].update(cluster_by="patient", group_by="site")
    assert printed == expected == json.loads(Path("new/out.json").read_text())


def test_references_and_their_columns_may_have_a_file_of_their_own():
    for system in ("fair", "good"):
        Path(f"only_{system}.json").write_text(
            json.dumps({r["id"]: r["prediction"] for r in records(system)})
        )
    found = run("only_fair.json", "only_good.json", "--references", "poor.jsonl", "--cluster-by", "patient")
    assert "60 pairs in 30 clusters by patient" in found.stdout


def test_the_terminal_shows_names_as_typed():
    output = run(*FILES, *(part for name in AWKWARD_NAMES for part in ("--names", name))).stdout
    assert all(name in output for name in AWKWARD_NAMES)
    assert "Holm's correction covers the 6 tests" in output
    assert "bleu|level:corpus" in output


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["x/a.json", "y/b.json"], ["a", "b"]),
        (["x/res.csv", "y/res.csv", "b.csv"], ["x/res", "y/res", "b"]),
        (["x/iu/res.csv", "y/iu/res.csv"], ["x/iu/res", "y/iu/res"]),
        (["a.csv", "a.json"], ["a.csv", "a.json"]),
        (["a.csv", "x/../a.csv", "a.csv"], ["a", "a (2)", "a (3)"]),
    ],
)
def test_default_names_are_short_and_unique(paths, names):
    assert default_names([Path(path) for path in paths]) == names


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--output", "table.docx"], "names no format"),
        (["--output", "./good.json"], "is being read"),
        (["--output", "good.json/table.md"], "Not a directory"),
        (["--output", "x" * 300 + ".md"], "Cannot write"),
        (["--names", "a,b"], "2 names for 3 files"),
        (["--names", "a,b,a"], "Two systems are named"),
        (["--baseline", "best"], "Unknown baseline"),
        (["--cluster-by", "subject"], "column or key 'subject'"),
    ],
)
def test_mistakes_are_caught_before_scoring(flags, message, monkeypatch):
    monkeypatch.setattr("radscore.cli.compare.run_in_stages", lambda *_: pytest.fail("scoring started"))
    found = run(*FILES, *flags)
    assert found.exit_code
    assert message in found.stderr


def test_a_plot_without_matplotlib_is_refused_before_scoring(monkeypatch):
    monkeypatch.setattr("radscore.cli.compare.run_in_stages", lambda *_: pytest.fail("scoring started"))
    monkeypatch.setattr("radscore.files.comparison.plot.find_spec", lambda name: None)
    assert ".[plot]" in run(*FILES, "--output", "forest.pdf").stderr


@pytest.mark.parametrize(("column", "message"), [("reference", "same references"), ("patient", "differ in")])
def test_files_that_disagree_are_refused(column, message):
    changed = records("good")
    changed[4][column] = "A private marker."
    Path("good.json").write_text(json.dumps(changed))
    found = run(*FILES, "--cluster-by", "patient")
    assert found.exit_code == 1
    assert message in found.stderr
    assert "marker" not in found.output


def test_without_weights_the_rest_is_written_and_the_status_is_not_zero():
    flags = ["--option", "CheXbert.model=./absent.pth", "--output", "out.csv"]
    found = run(*FILES, *flags, scorers="CheXbert,BLEU-1")
    assert found.exit_code == 1
    assert "CheXbert was not computed" in found.stderr
    saved = Path("out.csv").read_text()
    assert {row["kind"] for row in csv.DictReader(saved.splitlines())} == {"score", "difference", "missing"}
    assert run(*FILES, *flags, scorers="CheXbert").exit_code == 1
    assert Path("out.csv").read_text() == saved
