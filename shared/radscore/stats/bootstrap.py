"""Bootstrap intervals of corpus scores."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from radscore.stats import draws
from radscore.stats.model import Interval, RareCounts, Resampling, Sample

# Half a case per finding, as in Jeffreys' prior. scripts/simulate_coverage.py measures what it gives.
PSEUDO_COUNT = 0.5


class Resampled(NamedTuple):
    """A score in every draw, and the draws that its lower and its upper limit are read from."""

    plain: np.ndarray
    worse: np.ndarray
    better: np.ndarray

    def interval(self, level: float) -> Interval:
        tail = (1 - level) / 2
        if self.worse is self.better:
            return Interval(*_quantiles(self.plain, 0.5, tail, 1 - tail))
        return Interval(
            *_quantiles(self.plain, 0.5), *_quantiles(self.worse, tail), *_quantiles(self.better, 1 - tail)
        )


def intervals(
    samples: Sequence[Sample], resampling: Resampling, clusters: draws.Clusters = None
) -> list[dict[str, Interval]]:
    """An interval for every key of every sample, all from one set of draws.

    `clusters` labels each pair, with its patient for instance; whole clusters are then resampled.
    """
    if not samples:
        return []
    codes = draws.cluster_codes(clusters, len(samples[0].rows))
    tables = [draws.unit_rows(sample.rows, codes) for sample in samples]
    return [
        {key: values.interval(resampling.level) for key, values in scores.items()}
        for scores in resample(samples, tables, resampling, pseudo_count=PSEUDO_COUNT)
    ]


def resample(
    samples: Sequence[Sample], tables: Sequence[np.ndarray], resampling: Resampling, *, pseudo_count: float
) -> list[dict[str, Resampled]]:
    """Every key of every sample in every draw, given each sample's unit rows."""
    count, seed = resampling.resamples, resampling.seed
    ordinary = draws.weighted_totals(tables, draws.with_replacement(seed), count)
    results = [
        {key: Resampled(values, values, values) for key, values in evaluate(sample, totals).items()}
        for sample, totals in zip(samples, ordinary, strict=True)
    ]
    del ordinary
    rare = {i: sample.rare for i, sample in enumerate(samples) if sample.rare and resampling.method == "auto"}
    smooth = draws.weighted_totals([tables[i] for i in rare], draws.smooth(seed), count)
    for (i, counts), totals in zip(rare.items(), smooth, strict=True):
        worse, better = _with_unseen_cases(totals, counts, tables[i], pseudo_count, seed)
        versions = [evaluate(samples[i], version) for version in (totals, worse, better)]
        for key in results[i].keys() & set(counts.keys):
            results[i][key] = Resampled(*(version[key] for version in versions))
    return results


def evaluate(sample: Sample, totals: np.ndarray) -> Mapping[str, np.ndarray]:
    """The scores of summed unit rows. A draw may hold nothing to divide by, which gives NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return sample.statistic(totals[..., :-1], totals[..., -1])


def _with_unseen_cases(
    totals: np.ndarray, counts: RareCounts, table: np.ndarray, pseudo_count: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    cases = cases_a_unit(table[:, counts.columns], otherwise=table[:, -1].mean())
    worse, better = unseen_cases(counts, totals.shape, pseudo_count, seed)
    return totals + cases * worse, totals + cases * better


def unseen_cases(counts: RareCounts, shape: tuple[int, ...], pseudo_count: float, seed: int) -> np.ndarray:
    """Two additions to (draws, columns) totals: a part of an error for each finding, and a part of a hit.

    No resample can show a hit for a finding that had none, or an error for one that had none, which is
    why percentile intervals are too short. Leaning each limit its own way follows Clopper and Pearson.
    """
    hits, errors = list(counts.true_positives), [*counts.false_positives, *counts.false_negatives]
    random = np.random.default_rng([seed, draws.PSEUDO_COUNT_STREAM])
    worse, better = added = np.zeros((2, shape[1], shape[0]))
    worse[errors] = random.standard_gamma(pseudo_count / 2, (len(errors), shape[0]))
    better[hits] = random.standard_gamma(pseudo_count, (len(hits), shape[0]))
    return added.transpose(0, 2, 1)


def cases_a_unit(cells: np.ndarray, *, otherwise: float) -> float:
    """An unseen patient brings as many cases as the seen ones do. Without clusters this is 1."""
    return np.vdot(cells, cells) / cells.sum() if cells.any() else otherwise


def _quantiles(values: np.ndarray, *shares: float) -> list[float]:
    """Linear quantiles of the draws in which the score is defined; NaN if it is in none.

    An infinite draw is beyond the scale rather than unknown: it keeps its rank, and a quantile there is NaN.
    """
    defined = np.sort(values[~np.isnan(values)])
    if not defined.size:
        return [np.nan] * len(shares)
    # np.quantile gives the same, but its overhead would be most of the time of a many-keyed scorer.
    found = np.interp(np.multiply(shares, defined.size - 1), np.arange(defined.size), defined)
    return [value if math.isfinite(value) else np.nan for value in found.tolist()]
