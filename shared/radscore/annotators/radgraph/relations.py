"""The relation head, which tests every ordered pair of a report's spans.

Its input is [a, b, a * b], and most of its work is the first layer on the product. That is the same for
(a, b) and (b, a), and for two one-word spans, as most entities are, it holds the same word twice.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from radscore.annotators.radgraph.archive import Archive
from radscore.annotators.radgraph.feed_forward import FeedForward, best_label, rows_at_once
from radscore.inference.linear import FastLinear
from radscore.inference.tensors import Tensors


class Spans(NamedTuple):
    """In the order of their reports."""

    vectors: torch.Tensor  # [first word, last word, width embedding]
    mention: torch.Tensor  # the pruner's scores
    report: np.ndarray
    several_words: np.ndarray


class RelationHead:
    def __init__(self, archive: Archive, tensors: Tensors, word_size: int, widths: torch.Tensor) -> None:
        name, span_size = f"{archive.namespace}__relation_labels", 2 * word_size + widths.shape[1]
        self._labels = len(archive.relation_labels)
        self._word_size = word_size
        self._device = widths.device
        self._network = FeedForward(
            tensors.under(f"_relation._relation_feedforwards.{name}._linear_layers."),
            (tensors, f"_relation._relation_scorers.{name}", self._labels),
            archive.layers,
            3 * span_size,
            widths.device,
        )
        source, target, product = self._network.weight.split(span_size, dim=1)
        first, last, width = product.split([word_size, word_size, widths.shape[1]], dim=1)
        self._as_source_and_target = FastLinear(torch.cat([source, target]), None)
        self._span_product = FastLinear(product, self._network.bias)
        self._word_product = FastLinear(first + last, self._network.bias + width @ widths[0].square())

    def __call__(self, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
        """Each relation's source, and its `target * labels + label`. Sorted by the first, then the second."""
        roles = self._as_source_and_target(spans.vectors).unflatten(1, (2, -1))
        swapped = roles.flip(1)
        words = spans.vectors[:, : self._word_size].contiguous()
        links = len(spans.report) * self._labels
        found = []
        for one_word, pairs in unordered_pairs(spans.report, spans.several_words, rows_at_once(self._device)):
            product, vectors = (
                (self._word_product, words) if one_word else (self._span_product, spans.vectors)
            )
            a, b = torch.from_numpy(pairs).to(self._device)
            shared = product(vectors.index_select(0, a).mul_(vectors.index_select(0, b)))
            both_ways = roles.index_select(0, a).add_(swapped.index_select(0, b)).add_(shared[:, None])
            scores = self._network.finish(both_ways).add_(
                (spans.mention[a] + spans.mention[b])[:, None, None]
            )
            labels = best_label(scores).cpu().numpy()
            labels[pairs[0] == pairs[1], 1] = -1  # a span and itself have one direction
            pair, way = np.nonzero(labels >= 0)
            found.append(pairs[way, pair] * links + pairs[1 - way, pair] * self._labels + labels[pair, way])
        return np.divmod(np.sort(np.concatenate(found)), links)


def unordered_pairs(
    report: np.ndarray, several_words: np.ndarray, block: int
) -> Iterator[tuple[bool, np.ndarray]]:
    """Every unordered pair within a report, self-pairs included, as arrays of shape (2, up to `block`).

    Each comes with whether all its spans have one word. Those lead their report, and a span is paired with
    the ones before it.
    """
    order = np.lexsort((several_words, report))
    first = np.searchsorted(report, report)
    for one_word in (True, False):
        later = np.flatnonzero(several_words[order] != one_word)
        partners = later - first[later] + 1
        ends, total = np.cumsum(partners), partners.sum()
        for begin in range(0, total, block):
            pair = np.arange(begin, min(begin + block, total))
            at = np.searchsorted(ends, pair, side="right")
            yield one_word, order[np.stack([later[at] + 1 - (ends[at] - pair), later[at]])]
