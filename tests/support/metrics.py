"""Every registered metric, set up to run on the tiny stand-ins."""

import random
from pathlib import Path

import radscore
from radscore.annotators.findings import FINDINGS
from radscore.scorers.registry import SCORERS
from standins.samples import sample_reports

# What a metric needs, beyond its defaults, to run offline. By module.
TEST_OPTIONS = {"green": {"prompt": str(Path(__file__).with_name("judge_prompt.txt"))}}

MODULES = list(SCORERS)
WITH_MODELS = [name for name in MODULES if SCORERS[name].spec.models]
WITH_TEXT_REFERENCES = [name for name in MODULES if SCORERS[name].spec.references != "labels"]


def spec(name):
    return SCORERS[name].spec


def load(name, **options):
    return radscore.load(name, **{**TEST_OPTIONS.get(name, {}), **options})


def score(name, predictions, references, *, options=None, **settings):
    """`options` are the metric's own."""
    options = {name: TEST_OPTIONS.get(name, {}) | (options or {})}
    return radscore.score(predictions, references, scorers=name, options=options, **settings)


def reward(name, *, options=None, **settings):
    return radscore.reward(name, options={name: TEST_OPTIONS.get(name, {}) | (options or {})}, **settings)


def as_references(name, texts):
    """The texts themselves or, for a metric that takes labels, a vector made up from each."""
    if spec(name).references != "labels":
        return list(texts)
    return [random.Random(text).choices((0, 1), k=len(FINDINGS)) for text in texts]


def sample_pairs(name, count):
    return sample_reports(count, seed=1), as_references(name, sample_reports(count, seed=2))


def per_report(name, predictions, references, **options):
    """The values of the metric's reward."""
    scores = load(name, **options).compute(predictions=predictions, references=references, per_report=True)
    return scores[f"{spec(name).reward}_per_report"]
