"""From word vectors to entities: label every span, keep the likeliest, and relate them.

A span's vector is [first word, last word, width embedding]. Each head starts with a linear layer, so the
parts of that layer are applied once a word, and then added.
"""

from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional

from radscore.annotators.radgraph.archive import Archive
from radscore.annotators.radgraph.feed_forward import FeedForward, best_label, rows_at_once
from radscore.annotators.radgraph.graph import Entity
from radscore.annotators.radgraph.relations import RelationHead, Spans
from radscore.inference.linear import FastLinear
from radscore.inference.tensors import Tensors

_WIDTHS = "_endpoint_span_extractor._span_width_embedding.weight"


class _SpanHead:
    def __init__(
        self, archive: Archive, tensors: Tensors, outputs: int, word_size: int, widths: torch.Tensor
    ) -> None:
        parts = [word_size, word_size, widths.shape[1]]
        layers, output = tensors.under("0._module._linear_layers."), (tensors, "1._module", outputs)
        self._network = FeedForward(layers, output, archive.layers, sum(parts), widths.device)
        first, last, width = self._network.weight.split(parts, dim=1)
        self._as_first, self._as_last = FastLinear(first, None), FastLinear(last, None)
        self._widths = functional.linear(widths, width, self._network.bias)

    def __call__(self, words: torch.Tensor) -> torch.Tensor:
        """Scores of shape (first word, width, outputs), with no regard for where reports end."""
        widths = len(self._widths)
        as_last = functional.pad(self._as_last(words), (0, 0, 0, widths - 1)).unfold(0, widths, 1).mT
        block = max(rows_at_once(words.device) // widths, 1)
        blocks = zip(self._as_first(words)[:, None].split(block), as_last.split(block), strict=True)
        return torch.cat([self._network.finish((first + self._widths).add_(last)) for first, last in blocks])


class Heads:
    def __init__(self, archive: Archive, tensors: Tensors, word_size: int, device: torch.device) -> None:
        self._archive = archive
        self._widths = widths = tensors.get(_WIDTHS, None, None)[: archive.max_span_width].to(device)
        label = tensors.under(f"_ner._ner_scorers.{archive.namespace}__ner_labels.")
        prune = tensors.under(f"_relation._mention_pruners.{archive.namespace}__relation_labels._scorer.")
        self._label = _SpanHead(archive, label, len(archive.entity_labels), word_size, widths)
        self._prune = _SpanHead(archive, prune, 1, word_size, widths)
        self._relate = RelationHead(archive, tensors, word_size, widths)

    def entities(self, words: torch.Tensor, lengths: list[int]) -> list[list[Entity]]:
        """`words` holds the word vectors of all reports in a row, and `lengths` each report's word count."""
        if not len(words):
            return [[] for _ in lengths]
        bounds = np.cumsum([0, *lengths])
        words_left = np.repeat(bounds[1:], lengths) - np.arange(len(words))
        in_report = np.arange(len(self._widths)) < words_left[:, None]
        labels, mention = best_label(self._label(words)), self._prune(words)[..., 0]
        label_at = labels.cpu().numpy()

        start, width = np.nonzero(in_report & (label_at >= 0))
        report = np.searchsorted(bounds, start, side="right") - 1
        columns = np.stack([start - bounds[report], width, label_at[start, width]]).tolist()
        names = self._archive.entity_labels
        found = [Entity(at, at + more, names[label], []) for at, more, label in zip(*columns, strict=True)]
        first_entity = np.searchsorted(start, bounds)

        # The original scores all pairs of kept spans, then drops those whose ends are not entities.
        best = self._best_spans(np.where(in_report, mention.cpu().numpy(), -np.inf), bounds)
        if len(kept := np.flatnonzero(best[start, width])):
            first, more = torch.from_numpy(np.stack([start[kept], width[kept]])).to(words.device)
            vectors = torch.cat([words[first], words[first + more], self._widths[more]], dim=1)
            self._link(
                Spans(vectors, mention[first, more], report[kept], width[kept] > 0),
                [found[entity] for entity in kept.tolist()],
                (kept - first_entity[report[kept]]).tolist(),
            )
        return [found[begin:end] for begin, end in pairwise(first_entity.tolist())]

    def _best_spans(self, mention: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Whether each span is among its report's best, of which there are `spans_per_word` a word."""
        # In float32, as the original: the product's rounding can move the ceiling.
        quotas = np.ceil(np.diff(bounds).astype(np.float32) * np.float32(self._archive.spans_per_word))
        costs, best = -mention.ravel(), np.zeros(mention.size, bool)
        reports = pairwise((bounds * mention.shape[1]).tolist())
        for (begin, end), quota in zip(reports, quotas.astype(int).tolist(), strict=True):
            best[begin:end][costs[begin:end].argsort(kind="stable")[:quota]] = True
        return best.reshape(mention.shape)

    def _link(self, spans: Spans, entities: list[Entity], places: list[int]) -> None:
        """Fill in the relations of these spans' entities, given each one's place in its report."""
        sources, links = self._relate(spans)
        # Shared between sources, since a report that repeats itself can have millions of relations.
        choices = ((label, place) for place in places for label in self._archive.relation_labels)
        chosen = np.fromiter(choices, object)[links].tolist()
        bounds = np.searchsorted(sources, np.arange(len(entities) + 1)).tolist()
        for entity, (begin, end) in zip(entities, pairwise(bounds), strict=True):
            entity.relations.extend(chosen[begin:end])
