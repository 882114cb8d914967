"""Per-report scores as rewards: higher is better, and saying nothing is worst."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from radscore.errors import OptionError, unknown
from radscore.pipeline.result import Result
from radscore.scorers import registry
from radscore.scorers.base import Scorer, Spec


class Term(NamedTuple):
    scorer: str | Scorer  # a module's name, or a scorer of the user's own
    module: str
    key: str
    weight: float

    def check(self, trial: Result) -> None:
        """Only a result shows which keys a module has."""
        if self.key not in (keys := trial.measurements[self.module].per_report()):
            raise unknown(f"{self.module} score", self.key, keys)
        if self.key in (spec := trial.measurements[self.module].scorer.spec).corpus_only_keys:
            raise OptionError(f"{self.key} is undefined for the best reports. Use {spec.reward} as a reward.")


def find_term(choice: str | Scorer, weight: float) -> Term:
    if isinstance(choice, Scorer):
        return Term(choice, choice.spec.module, choice.spec.reward, weight)
    wanted = str(choice).casefold()
    named = {module: _keys_by_name(scorer.spec) for module, scorer in registry.SCORERS.items()}
    for module, keys in named.items():
        for name, key in keys.items():
            if name.casefold() == wanted:
                return Term(module, module, key, weight)
    for module, scorer in registry.SCORERS.items():
        if wanted.startswith(f"{scorer.spec.prefix}_"):
            return Term(module, module, wanted, weight)
    raise unknown("reward", choice, [name for keys in named.values() for name in keys])


def _keys_by_name(spec: Spec) -> dict[str, str]:
    """A module's name stands for its reward, and so does its first name, unless that is just one score's."""
    printed = {name: key for scores in spec.names.values() for name, key in scores.items()}
    first, shown = next(iter(spec.names.items()))
    for_reward = [spec.module] if list(shown) == [first] else [first, spec.module]
    return printed | dict.fromkeys(for_reward, spec.reward)


def term_rewards(term: Term, result: Result) -> np.ndarray:
    """NaN where there is no score."""
    measurement = result.measurements[term.module]
    spec = measurement.scorer.spec
    sign, worst = (1, spec.range[0]) if spec.rises(term.key) else (-1, spec.range[1])
    values = np.where(measurement.rows.flags.get("failed", False), np.nan, measurement.per_report()[term.key])
    bounded = math.isfinite(worst) and term.key not in spec.opposite_keys
    # A labeller finds nothing wrong in an empty text, and would pay it as a right normal report.
    for_silence = sign * worst if bounded else np.minimum(sign * values, 0)
    return np.where(result.empty_predictions, for_silence, sign * values)


def weighted_sum(terms: Sequence[Term], rewards: Sequence[np.ndarray]) -> np.ndarray:
    return np.sum([term.weight * values for term, values in zip(terms, rewards, strict=True)], axis=0)


def mean_reward(values: np.ndarray) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))
