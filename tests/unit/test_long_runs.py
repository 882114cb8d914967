"""A training run brings new text at every step, and radscore keeps none of it beyond its bounded cache."""

import gc
import itertools
import sys

import pytest
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

import radscore
from radscore.inference import memory_cache
from standins.samples import SENTENCES, sample_reports
from support.metrics import WITH_TEXT_REFERENCES
from support.training import word_tokenizer

# The stand-in judge is slow, and its answers go through the same cache.
NAMES = [name for name in WITH_TEXT_REFERENCES if name != "green"]
STEPS, PAIRS = 3, 16


def reward_step():
    function = radscore.reward(dict.fromkeys(NAMES, 1), corpus=sample_reports(8))
    return lambda completions, references: function(completions, reference=references)


def evaluation_step():
    tokenizer = word_tokenizer()
    function = radscore.compute_metrics(tokenizer, NAMES)

    def evaluate(*sides):
        predictions, labels = (tokenizer(side)["input_ids"] for side in sides)
        for half in (slice(None, PAIRS // 2), slice(PAIRS // 2, None)):
            function((predictions[half], labels[half]), compute_result=half.stop is None)

    return evaluate


def live_objects():
    for tokenizer in (Tokenizer13a, TokenizerRegexp):  # sacreBLEU bounds these itself
        tokenizer.__call__.cache_clear()
    sys._clear_type_cache()
    gc.collect()
    return sys.getallocatedblocks()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_further_steps_leave_no_objects_behind(standins, monkeypatch):
    for limit in ("REFERENCE_BYTES", "OTHER_BYTES"):
        monkeypatch.setattr(memory_cache, limit, 4000)
    radscore.clear_cache()
    reports = (
        f"{first} {second} Size{n}, {n}.5 mm."
        for n, (first, second) in enumerate(itertools.permutations(SENTENCES, 2))
    )
    functions, counts = (reward_step(), evaluation_step()), []
    try:
        for steps in (1, STEPS):
            for step in functions * steps:
                step(*([next(reports) for _ in range(PAIRS)] for _ in range(2)))
            counts.append(live_objects())
    finally:
        radscore.clear_cache()  # its pools have the small limits
    assert counts[1] - counts[0] < 2 * STEPS * PAIRS
