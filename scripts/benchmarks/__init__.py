"""The rows of the benchmarks. Each module that is listed here has a `CASE`."""

from importlib import import_module

from benchmarks.case import Case

_MODELS = [
    "chexbert",
    "radgraph",
    "bertscore",
    "cxrfescore",
    "ct_clinical_efficacy",
    "green",
    "radcliq",
    "sembscore",
    "ratescore",
    "srr_bert",
]
# One a metric, for benchmark_matrix.py.
METRICS = [*_MODELS, "temporal", "bleu", "rouge", "meteor", "cider", "findings"]
# The work that has a target, for benchmark.py.
TARGETS = [*_MODELS, "reward", "together", "temporal", "text", "meteor", "cider", "intervals"]


def load_case(name: str) -> Case:
    return import_module(f"benchmarks.{name}").CASE
