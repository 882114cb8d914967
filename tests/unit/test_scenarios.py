"""Each kind of fault in support/scenarios.py has tests, and they exist."""

import re

import pytest

from support.commands import ROOT
from support.scenarios import SCENARIOS, node_id


def test_no_kind_is_left_out():
    assert len(SCENARIOS) == 23


@pytest.mark.parametrize("kind", SCENARIOS)
def test_the_listed_tests_exist(kind):
    assert SCENARIOS[kind]
    for path, function in (node_id(test).split("::") for test in SCENARIOS[kind]):
        source = (ROOT / path).read_text(encoding="utf-8")
        assert re.search(rf"^def {function}\(", source, re.MULTILINE), f"{path} has no {function}"
