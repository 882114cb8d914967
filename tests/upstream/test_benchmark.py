"""The benchmark runs and compares like with like. No timing is asserted."""

import json
import re
import subprocess
import sys

import click
import pytest

from peers.environment import CHECKOUT
from peers.reports import distinct_reports
from standins.samples import sample_reports


@pytest.fixture
def reports(tmp_path):
    path = tmp_path / "reports.jsonl"
    path.write_text("\n".join(json.dumps({"impression": report}) for report in sample_reports(10) * 2))
    return path


def test_reports_never_repeat(reports):
    assert set(distinct_reports(reports, 10)) == set(sample_reports(10))
    assert len(set(distinct_reports(reports, 20))) == 20
    assert len(set(distinct_reports(reports, 20, "ct"))) == 20
    with pytest.raises(click.ClickException, match="distinct reports, and 101 are needed"):
        distinct_reports(reports, 101)


def test_a_ratio_is_printed_beside_its_target(reports, tmp_path):
    options = ["--case", "text", "--pairs", "8", "--repeats", "2", "--no-install"]
    places = ["--reports", reports, "--hf-home", tmp_path / "standins"]
    command = [sys.executable, "-X", "utf8", CHECKOUT / "scripts/benchmark.py", *options, *places]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    peer, ours, ratio = re.search(r"(\S+) s +\| (\S+) s +\| (\S+)× +\| 4×, (?:met|missed)", printed).groups()
    assert float(ratio) == pytest.approx(float(peer) / float(ours), rel=0.03, abs=0.01)
    assert "known references" in printed


def test_the_matrix_sets_every_interface_beside_the_peer(reports, tmp_path, users_environment):
    options = ["--case", "rouge", "--pairs", "1", "--pairs", "3", "--no-install"]
    places = ["--reports", reports, "--hf-home", tmp_path / "standins"]
    command = [sys.executable, "-X", "utf8", CHECKOUT / "scripts/benchmark_matrix.py", *options, *places]
    # The judge's stand-in takes a real model's merges.
    printed = subprocess.check_output(command, encoding="utf-8", env=users_environment)
    rows = [line.split("|")[2:-1] for line in printed.splitlines() if line.startswith("| ROUGE-L")]
    works = ["cold", "1 × impression", "3 × impression", "1 × CT", "3 × CT"]
    assert [row[0].strip() for row in rows] == works
    assert all(re.fullmatch(r" \S+ m?s, \S+× +", cell) for row in rows for cell in row[2:])
    assert "of 30 cells" in printed
