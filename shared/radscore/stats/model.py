"""What the statistics take and give."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from radscore.errors import OptionError, unknown

METHODS = ("auto", "percentile")
MAX_RESAMPLES = 100_000
# What users call each field of Resampling. `level` and `method` alone are also options of some metrics.
INTERVAL_SETTINGS = {"resamples": "resamples", "seed": "seed", "ci_level": "level", "ci_method": "method"}

Statistic = Callable[[np.ndarray, np.ndarray], Mapping[str, np.ndarray]]


def check_whole_number(name: str, value: object, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise OptionError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")


@dataclass(frozen=True)
class Resampling:
    """How intervals are drawn. With 500 resamples and method "percentile" they are LLaVA-Rad's."""

    resamples: int = 1000
    seed: int = 3
    level: float = 0.95
    method: str = "auto"

    def __post_init__(self) -> None:
        check_whole_number("resamples", self.resamples, 2, MAX_RESAMPLES)
        check_whole_number("seed", self.seed, 0, 2**32 - 1)
        if not isinstance(self.level, Real) or not 0 < self.level < 1:
            raise OptionError(
                f"The interval's level must lie between 0 and 1, such as 0.95, not {self.level!r}."
            )
        if self.method not in METHODS:
            raise unknown("interval method", self.method, METHODS)

    def overridden(self, settings: Mapping[str, Any]) -> "Resampling":
        """With those of a user's settings that concern intervals and are not None."""
        given = {field: settings.get(name) for name, field in INTERVAL_SETTINGS.items()}
        changes: dict[str, Any] = {field: value for field, value in given.items() if value is not None}
        return replace(self, **changes)

    def signature(self) -> str:
        return f"ci:{self.method}|level:{self.level}|resamples:{self.resamples}|seed:{self.seed}"


@dataclass(frozen=True)
class RareCounts:
    """The keys that can hang on a handful of cases, and the columns that count those cases.

    Each key must rise with the true positives and fall with the false positives and false negatives.
    """

    keys: Collection[str]
    true_positives: Sequence[int]
    false_positives: Sequence[int]
    false_negatives: Sequence[int]

    @property
    def columns(self) -> list[int]:
        return [*self.true_positives, *self.false_positives, *self.false_negatives]


@dataclass(frozen=True)
class Sample:
    """One scorer's rows, (pairs, k), and its scores as a function of summed rows and their number.

    The statistic maps totals (..., k) and pair counts (...) to arrays (...), NaN where undefined.
    `failed` marks the pairs that a judge could not score. A key that is NaN on them is tested on the
    pairs judged for both systems; one that gives them a value, such as 0, is tested on all pairs.
    """

    rows: np.ndarray
    statistic: Statistic
    rare: RareCounts | None = None
    failed: np.ndarray | None = None

    def take(self, pairs: np.ndarray) -> "Sample":
        """The sample of a subgroup, given the positions of its pairs."""
        failed = None if self.failed is None else self.failed[pairs]
        return replace(self, rows=self.rows[pairs], failed=failed)

    def only(self, keys: Sequence[str]) -> "Sample":
        """The same rows, giving these keys alone."""

        def statistic(totals: np.ndarray, pairs: np.ndarray) -> dict[str, np.ndarray]:
            scores = self.statistic(totals, pairs)
            return {key: scores[key] for key in keys}

        rare_keys = [key for key in keys if self.rare and key in self.rare.keys]
        rare = replace(self.rare, keys=rare_keys) if self.rare and rare_keys else None
        return replace(self, statistic=statistic, rare=rare)

    def scores(self) -> dict[str, float]:
        totals = self.rows.sum(axis=0, dtype=np.float64)
        scores = self.statistic(totals, np.asarray(float(len(self.rows))))
        return dict(zip(scores, defined(np.array(list(scores.values()), np.float64)).tolist(), strict=True))


def defined(scores: np.ndarray) -> np.ndarray:
    """NaN in place of an infinite score, which only resampling has a use for."""
    return np.where(np.isinf(scores), np.nan, scores)


class Interval(NamedTuple):
    median: float
    low: float
    high: float
