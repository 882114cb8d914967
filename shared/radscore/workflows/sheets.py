"""Tables of scores, described before anything runs and filled from one result's rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from radscore.files.results import Value
from radscore.pipeline.result import Measurement, Result, interval_fields, plain
from radscore.stats import Interval, Resampling, Sample, intervals
from radscore.workflows.fields import WEIGHTED_AVERAGE, Groups
from radscore.workflows.weighting import weighted_intervals, weighted_scores

Names = Mapping[str, tuple[str, str]]  # each score's printed name, with its module and key
Lines = dict[str, dict[str, Value]]  # a sheet's values, by line and name
Part = Literal["scores", "categories", "conditions", "targets"]
OVERALL = ""  # the only line of a table without groups


@dataclass(frozen=True)
class Sheet:
    part: Part  # its key in the JSON output
    ending: str  # of its file's name
    lines: Mapping[str, Names]
    heading: str | None = None  # of the column that names the lines
    groups: Groups = field(default_factory=dict)  # a line that is not here covers every pair


@dataclass(frozen=True)
class Drawing:
    """How intervals are drawn."""

    resampling: Resampling
    studies: Sequence[str] | None = None  # each pair's study, where a study has several pairs

    def signature(self) -> str:
        return self.resampling.signature() + ("|clusters:id" if self.studies else "")

    def within_group(self) -> "Drawing":
        """A study has one pair in each group."""
        return replace(self, studies=None)


def line_drawing(sheet: Sheet, line: str, drawing: Drawing | None) -> Drawing | None:
    return drawing.within_group() if drawing and line in sheet.groups else drawing


def fill(sheet: Sheet, result: Result, drawing: Drawing | None) -> Lines:
    """Each line's values, for the modules that the result has."""
    ungrouped = [names for line, names in sheet.lines.items() if line not in sheet.groups]
    weights = list(sheet.groups.values()) if WEIGHTED_AVERAGE in sheet.lines else None
    # Lines over every pair share one set of resamples.
    overall = _values(result, [place for names in ungrouped for place in names.values()], drawing, weights)
    filled = {}
    for line, names in sheet.lines.items():
        found = overall
        if line in sheet.groups:
            group = result.subset(sheet.groups[line])
            found = _values(group, names.values(), line_drawing(sheet, line, drawing))
        filled[line] = {name: found[place] for name, place in names.items() if place in found}
    return filled


def _values(
    result: Result,
    places: Iterable[tuple[str, str]],
    drawing: Drawing | None,
    groups: Sequence[np.ndarray] | None = None,
) -> dict[tuple[str, str], Value]:
    """With `groups`, each value is the average of theirs, weighted by size."""
    keys: dict[str, list[str]] = {}
    for module, key in places:
        if module in result.measurements:
            keys.setdefault(module, []).append(key)
    samples = [_sample(result.measurements[module], wanted) for module, wanted in keys.items()]
    limits: list[dict[str, Interval]] = [{} for _ in samples]
    if drawing and groups:
        limits = weighted_intervals(samples, groups, drawing.resampling, drawing.studies)
    elif drawing:
        limits = intervals(samples, drawing.resampling, drawing.studies)

    values = {}
    for module, sample, limit in zip(keys, samples, limits, strict=True):
        measurement = result.measurements[module]
        counts = replace(result, measurements={module: measurement}).counts
        notes = {} if groups else measurement.scorer.notes(measurement.totals)
        for key, score in (weighted_scores(sample, groups) if groups else sample.scores()).items():
            numbers: dict[str, Any] = {"score": int(score) if is_count(key) else plain(score)}
            interval = drawing.signature() if drawing and not is_count(key) else None
            if interval:
                numbers |= interval_fields(limit[key])
            values[module, key] = Value(numbers, measurement.signature, interval, counts, notes.get(key))
    return values


def is_count(key: str) -> bool:
    """A finding's support describes the references, and gets no interval."""
    return key.removesuffix("_plus").endswith("_support")


def _sample(measurement: Measurement, keys: Sequence[str]) -> Sample:
    averages = measurement.sample().scores().keys()
    return measurement.sample(breakdown=not averages >= set(keys)).only(keys)
