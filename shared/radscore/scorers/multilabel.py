"""Precision, recall and F1 over findings, for any labeller."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from radscore.annotators.annotations import Annotations
from radscore.annotators.findings import FINDINGS, FIVE_FINDINGS, PRESENT, UNCERTAIN
from radscore.scorers.base import MEASURES, Pairs, Rows, Scorer, Scores, precision_recall_f1, ratio
from radscore.stats import RareCounts

FEW_POSITIVES = 10


@dataclass(frozen=True)
class View:
    """One way of turning states into yes or no: which findings count, and what uncertain counts as."""

    findings: tuple[str, ...]
    size_suffix: str = ""  # ends the keys of its averages, where there are several sets of findings
    uncertain_is_positive: bool = False

    @property
    def policy_suffix(self) -> str:
        return "_plus" if self.uncertain_is_positive else ""

    @property
    def suffix(self) -> str:
        return self.size_suffix + self.policy_suffix


CHEXPERT_VIEWS = tuple(
    View(findings, f"_{len(findings)}", plus)
    for plus in (False, True)
    for findings in (FINDINGS, FIVE_FINDINGS)
)


class States(NamedTuple):
    """(pairs, findings) arrays of BLANK, PRESENT, ABSENT or UNCERTAIN, and whether each pair was long."""

    predicted: np.ndarray
    actual: np.ndarray
    long: np.ndarray | None = None


class Counts(NamedTuple):
    """A view's columns: three counts a finding, then the pair's own precision, recall and F1."""

    true_positives: np.ndarray
    false_positives: np.ndarray
    false_negatives: np.ndarray
    example: np.ndarray

    @property
    def support(self) -> np.ndarray:
        return self.true_positives + self.false_negatives

    def by_finding(self) -> list[np.ndarray]:
        return precision_recall_f1(
            self.true_positives, self.true_positives + self.false_positives, self.support
        )

    def pooled(self) -> list[np.ndarray]:
        hits, invented, missed = (counts.sum(axis=-1) for counts in self[:3])
        return precision_recall_f1(hits, hits + invented, hits + missed)


@dataclass(frozen=True, kw_only=True)
class MultilabelScorer(Scorer):
    @property
    def views(self) -> tuple[View, ...]:
        """The first has every finding, in the order of the states' columns."""
        return CHEXPERT_VIEWS

    @abstractmethod
    def states(self, pairs: Pairs, annotate: Annotations) -> States: ...

    def compare(self, pairs: Pairs, annotate: Annotations) -> Rows:
        states = self.states(pairs, annotate)
        sides = np.stack(states[:2])
        present = sides == PRESENT
        possible = present | (sides == UNCERTAIN)
        blocks = []
        for view in self.views:
            columns = [self.views[0].findings.index(finding) for finding in view.findings]
            predicted, actual = (possible if view.uncertain_is_positive else present)[..., columns]
            counts = Counts(predicted & actual, predicted & ~actual, ~predicted & actual, np.empty(0))
            blocks += [*counts[:3], *counts.pooled()]
        flags: dict[str, Any] = {"nothing_to_compare": ~possible.any(axis=(0, 2))}
        return Rows(np.column_stack(blocks), flags if states.long is None else {"long": states.long, **flags})

    def counts(self, totals: np.ndarray) -> Iterator[tuple[View, Counts]]:
        start = 0
        for view in self.views:
            size = len(view.findings)
            edges = list(accumulate([size, size, size, len(MEASURES)], initial=start))
            yield view, Counts(*(totals[..., first:last] for first, last in pairwise(edges)))
            start = edges[-1]

    def aggregate(self, totals: np.ndarray, pairs: np.ndarray) -> Scores:
        scores: Scores = {}
        for view, counts in self.counts(totals):
            by_finding, support = counts.by_finding(), counts.support
            averages = {
                "micro": counts.pooled(),
                "macro": [values.mean(axis=-1) for values in by_finding],
                "weighted": [
                    ratio((values * support).sum(axis=-1), support.sum(axis=-1)) for values in by_finding
                ],
                "example": [counts.example[..., column] / pairs for column in range(len(MEASURES))],
            }
            for average, values in averages.items():
                scores.update(zip(self._average_keys(average, view), values, strict=True))
        return scores

    def breakdown(self, totals: np.ndarray, pairs: np.ndarray) -> Scores:
        return {
            self.finding_key(finding, measure, view): values[..., column]
            for view, counts in self.counts(totals)
            if view.findings == self.views[0].findings
            for measure, values in zip(
                (*MEASURES, "support"), (*counts.by_finding(), counts.support), strict=True
            )
            for column, finding in enumerate(view.findings)
        }

    def finding_key(self, finding: str, measure: str, view: View) -> str:
        return f"{self.spec.prefix}_{snake_case(finding)}_{measure}{view.policy_suffix}"

    def rare_counts(self) -> RareCounts:
        width = sum(3 * len(view.findings) + len(MEASURES) for view in self.views)
        columns = [counts[:3] for _, counts in self.counts(np.arange(width))]
        keys = {key for view in self.views for key in self._average_keys("macro", view)} | {
            self.finding_key(finding, measure, view)
            for view in self.views
            for finding in view.findings
            for measure in MEASURES
        }
        return RareCounts(keys, *(np.concatenate(kind).tolist() for kind in zip(*columns, strict=True)))

    def variant(self, key: str) -> str:
        return f"uncertain as {'positive' if key.endswith('_plus') else 'negative'}"

    def notes(self, totals: np.ndarray) -> dict[str, str]:
        notes = {}
        for view, counts in self.counts(totals):
            supports = zip(view.findings, counts.support, strict=True)
            if rare := [
                f"{finding} ({support:.0f})" for finding, support in supports if support < FEW_POSITIVES
            ]:
                note = f"Under {FEW_POSITIVES} positive references: {', '.join(rare)}."
                notes.update(dict.fromkeys(self._average_keys("macro", view), note))
        return notes

    def _average_keys(self, average: str, view: View) -> list[str]:
        return [f"{self.spec.prefix}_{average}_{measure}{view.suffix}" for measure in MEASURES]


def printed_names(prefix: str, views: tuple[View, ...], labeler: str = "") -> dict[str, str]:
    """The scores that papers print, such as Micro-F1-14 and Macro-F1-5+, with their keys."""
    names = {}
    for view in views:
        ending = view.size_suffix.replace("_", "-") + "+" * view.uncertain_is_positive
        for average in ("micro", "macro"):
            names[f"{labeler}-{average.title()}-F1{ending}".lstrip("-")] = (
                f"{prefix}_{average}_f1{view.suffix}"
            )
    return names


def snake_case(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")
