import pytest

from radscore.pipeline.rewards import find_term
from radscore.scorers.registry import NAMES


# CT-CE-Macro shows three scores, of which a reward must name one.
@pytest.mark.parametrize("name", [name for name in NAMES if name != "CT-CE-Macro"])
def test_every_scorer_name_is_a_reward(name):
    assert find_term(name, 1).module == NAMES[name].spec.module


@pytest.mark.parametrize(
    ("name", "key"),
    [("Findings", "findings_example_f1_14"), ("Findings-F1", "findings_micro_f1_14"), ("BLEU-1", "bleu_1")],
)
def test_a_scorer_stands_for_its_reward_and_a_score_for_itself(name, key):
    assert find_term(name, 1).key == key
