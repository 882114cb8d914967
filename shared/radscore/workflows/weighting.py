"""The average of groups' scores, weighted by the groups' sizes."""

from collections.abc import Sequence

import numpy as np

from radscore.stats import Interval, RareCounts, Resampling, Sample, draws
from radscore.stats.bootstrap import PSEUDO_COUNT, Resampled, cases_a_unit, evaluate, unseen_cases

_BLOCK_CELLS = 1 << 21


def weighted_scores(sample: Sample, groups: Sequence[np.ndarray]) -> dict[str, float]:
    scores = [sample.take(group).scores() for group in groups]
    sizes = [len(group) for group in groups]
    return {key: float(np.average([each[key] for each in scores], weights=sizes)) for key in scores[0]}


def weighted_intervals(
    samples: Sequence[Sample], groups: Sequence[np.ndarray], resampling: Resampling, clusters: draws.Clusters
) -> list[dict[str, Interval]]:
    """The whole file is resampled, and each draw is grouped and averaged as the file was."""
    if not samples:
        return []
    pairs = len(samples[0].rows)
    codes = draws.cluster_codes(clusters, pairs)
    units = np.arange(pairs) if codes is None else codes
    grouped = [_Grouped(sample, groups, units, resampling) for sample in samples]
    rare = [each for each in grouped if each.rare]
    # Every group's totals are held for a block of draws, which costs what one pass over the file does.
    widest = len(groups) * max(sample.rows.shape[1] + 1 for sample in samples)
    step = max(1, _BLOCK_CELLS // max(pairs, widest))
    ordinary, smooth = draws.with_replacement(resampling.seed), draws.smooth(resampling.seed)
    members, count = [units[group] for group in groups], int(units.max()) + 1
    for start in range(0, resampling.resamples, step):
        block = slice(start, min(start + step, resampling.resamples))
        for weights, takers in ((ordinary, grouped), (smooth, rare)):
            if takers:
                drawn = weights((block.stop - block.start, count)).T.copy()
                by_group = [drawn[places] for places in members]
                for each in takers:
                    each.add(block, by_group, is_smooth=weights is smooth)
    return [each.intervals() for each in grouped]


class _Grouped:
    """One sample's weighted averages, filled in a block of draws at a time."""

    def __init__(
        self, sample: Sample, groups: Sequence[np.ndarray], units: np.ndarray, resampling: Resampling
    ) -> None:
        self.sample, self.level = sample, resampling.level
        self.rare = sample.rare if resampling.method == "auto" else None
        self.tables = [draws.unit_rows(sample.rows[group], None) for group in groups]
        self.drawn = {key: np.empty((3, resampling.resamples)) for key in sample.scores()}
        self.rare_keys = set(self.rare.keys) & self.drawn.keys() if self.rare else set()
        if self.rare:
            self.unseen = _unseen_cases(self.rare, self.tables, groups, units, resampling)

    def add(self, block: slice, weights: Sequence[np.ndarray], *, is_smooth: bool) -> None:
        """`weights` has a (pairs, draws) array for each group. Keys with rare counts take the smooth ones."""
        if not (keys := self.rare_keys if is_smooth else self.drawn.keys() - self.rare_keys):
            return
        totals = np.stack([each.T @ table for each, table in zip(weights, self.tables, strict=True)])
        versions = [totals]
        if is_smooth:
            cases, worse, better = self.unseen
            versions += [totals + cases[:, None, None] * parts[block] for parts in (worse, better)]
        sizes, scores = totals[..., -1], [evaluate(self.sample, version) for version in versions]
        for key in keys:
            # A group that a draw leaves out adds nothing.
            sums = [(np.where(sizes > 0, each[key], 0) * sizes).sum(axis=0) for each in scores]
            self.drawn[key][:, block] = np.divide(sums, sizes.sum(axis=0))

    def intervals(self) -> dict[str, Interval]:
        return {key: Resampled(*versions).interval(self.level) for key, versions in self.drawn.items()}


def _unseen_cases(
    rare: RareCounts,
    tables: Sequence[np.ndarray],
    groups: Sequence[np.ndarray],
    units: np.ndarray,
    resampling: Resampling,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A factor for each group, and each draw's errors and hits."""
    cases, count = [], units.max() + 1
    for table, group in zip(tables, groups, strict=True):
        codes = np.unique(units[group], return_inverse=True)[1]
        cells = draws.unit_rows(table[:, rare.columns], codes)[:, :-1]
        cases.append(cases_a_unit(cells, otherwise=len(group) / count))
    worse, better = unseen_cases(
        rare, (resampling.resamples, tables[0].shape[1]), PSEUDO_COUNT, resampling.seed
    )
    return np.array(cases), worse, better
