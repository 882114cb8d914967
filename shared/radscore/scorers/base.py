"""What a scorer is: a `Spec` of facts, options as dataclass fields, `compare` and `aggregate`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from radscore.annotators.annotations import Annotations
from radscore.inference.runtime import Runtime
from radscore.stats import RareCounts

Scores = dict[str, np.ndarray]
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


@dataclass(frozen=True, kw_only=True)
class Spec:
    module: str  # the evaluate module's name
    prefix: str  # starts each of its keys, so that keys are unique across modules
    description: str
    # Each name that `--scorers` takes, with the scores it shows: their printed names and their keys.
    names: Mapping[str, Mapping[str, str]]
    reward: str  # the key whose per-report value suits training
    modality: str
    citation: str
    range: tuple[float, float] = (0.0, 1.0)
    higher_is_better: bool = True
    opposite_keys: tuple[str, ...] = ()  # those that run the other way, on ranges of their own
    corpus_only_keys: tuple[str, ...] = ()  # those that may be undefined for a good report, so no reward
    nothing_to_compare: float | None = 0.0  # `reward` when neither side has anything; None if options move it
    references: Literal["one", "several", "labels"] = "one"
    models: tuple[str, ...] = ()  # the default checkpoints

    def rises(self, key: str) -> bool:
        """Whether a higher value of this key is better."""
        return self.higher_is_better != (key in self.opposite_keys)


class Pairs(NamedTuple):
    predictions: Sequence[str]
    references: Sequence[tuple[Any, ...]]  # a pair's reference texts, or its label vector

    def sole_references(self) -> list[str]:
        return [reference for (reference,) in self.references]

    def all_references(self) -> list[str]:
        return [reference for references in self.references for reference in references]

    def one_by_one(self) -> tuple[list[str], list[str], np.ndarray]:
        """Each reference beside its prediction, and the place of each pair's first reference."""
        counts = np.array([len(references) for references in self.references])
        predictions = [
            text for text, count in zip(self.predictions, counts, strict=True) for _ in range(count)
        ]
        return predictions, self.all_references(), np.cumsum(counts) - counts


@dataclass(frozen=True)
class Rows:
    """What `compare` found, with one entry a pair in every part."""

    values: np.ndarray  # (pairs, columns)
    flags: Mapping[str, np.ndarray] = field(default_factory=dict)  # counted: long, nothing_to_compare, failed
    details: Mapping[str, list[Any]] = field(default_factory=dict)  # per-report output that is no number

    def take(self, places: np.ndarray) -> "Rows":
        details = {key: [column[place] for place in places] for key, column in self.details.items()}
        return Rows(self.values[places], {key: column[places] for key, column in self.flags.items()}, details)

    @staticmethod
    def join(parts: Sequence["Rows"]) -> "Rows":
        return Rows(
            np.concatenate([part.values for part in parts]),
            {key: np.concatenate([part.flags[key] for part in parts]) for key in parts[0].flags},
            {key: [item for part in parts for item in part.details[key]] for key in parts[0].details},
        )


@dataclass(frozen=True, kw_only=True)
class Scorer(ABC):
    """Fields are the options that users can set, except those whose names start with an underscore."""

    spec: ClassVar[Spec]

    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.option_names()}

    @classmethod
    def option_names(cls) -> list[str]:
        return [option.name for option in fields(cls) if not option.name.startswith("_")]

    def settings(self, runtime: Runtime) -> dict[str, object]:
        """For the signature: all that the numbers depend on. Raises ModelError if weights are missing."""
        return self.options()

    def check_length(self, text: str) -> None:  # noqa: B027
        """Raises ModelError for a report that is too long for this metric. It is asked before any work."""

    def fit(self, references: Sequence[tuple[Any, ...]], runtime: Runtime) -> "Scorer":
        """A metric defined on corpus statistics returns a copy that holds them, frozen."""
        return self

    @abstractmethod
    def compare(self, pairs: Pairs, annotate: Annotations) -> Rows:
        """A pair's row may not depend on the other pairs."""

    @abstractmethod
    def aggregate(self, totals: np.ndarray, pairs: np.ndarray) -> Scores:
        """Scores of shape (...) from summed rows (..., columns) and the number of pairs in each sum (...).

        The leading axes are resamples, subgroups or single pairs. An undefined score is NaN, or infinite
        where it lies beyond one end of the scale.
        """

    def breakdown(self, totals: np.ndarray, pairs: np.ndarray) -> Scores:
        """As `aggregate`, for finer scores that are given on request."""
        return {}

    def rare_counts(self) -> RareCounts | None:
        """The keys whose intervals must allow for findings with few cases."""
        return None

    def variant(self, key: str) -> str:
        """A few words beside a printed score, on whatever other tools do differently."""
        return ""

    def notes(self, totals: np.ndarray) -> dict[str, str]:
        """What a reader should know about these keys' values on this corpus."""
        return {}


def is_empty(text: str) -> bool:
    return _LETTER_OR_DIGIT.search(text) is None


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """0 where the denominator is 0, as scikit-learn and the original metrics have it."""
    shape = np.broadcast(numerator, denominator).shape
    return np.divide(numerator, denominator, out=np.zeros(shape), where=denominator != 0)


def precision_recall_f1(shared: np.ndarray, predicted: np.ndarray, actual: np.ndarray) -> list[np.ndarray]:
    return [ratio(shared, predicted), ratio(shared, actual), ratio(2 * shared, predicted + actual)]


def means(keys: Sequence[str], totals: np.ndarray, pairs: np.ndarray) -> Scores:
    """For rows whose columns are already per-report scores."""
    return {key: totals[..., column] / pairs for column, key in enumerate(keys)}


MEASURES = ("precision", "recall", "f1")
