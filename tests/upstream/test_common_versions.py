"""Every model gives the same on transformers 4.57 and 5. The registry enrols each metric."""

from importlib.metadata import version

import pytest

import radscore
from standins.samples import sample_reports
from support.hard_reports import HARD_REPORTS
from support.metrics import TEST_OPTIONS, WITH_MODELS, as_references, score

pytest_plugins = ["support.scenarios"]
REPORTS = {"plain": sample_reports(12), "hard": HARD_REPORTS}


@pytest.mark.parametrize("kind", REPORTS)
@pytest.mark.parametrize("name", WITH_MODELS)
def test_every_pair_gets_the_same_row_on_transformers_4_and_5(name, kind, transformers4):
    assert (transformers4.call(version, "transformers")[0], version("transformers")[0]) == ("4", "5")
    sides = REPORTS[kind], as_references(name, REPORTS[kind][::-1])
    old = transformers4.call(radscore.score, *sides, scorers=name, options={name: TEST_OPTIONS.get(name, {})})
    new = score(name, *sides)
    assert old.measurements[name].rows.values == pytest.approx(new.measurements[name].rows.values, abs=1e-5)
    assert (old.counts, old.signatures) == (new.counts, new.signatures)
