"""RadGraph's DyGIE++ model, run on many reports at once."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch

from radscore.annotators.radgraph.archive import Archive
from radscore.annotators.radgraph.graph import Entity, Graph
from radscore.annotators.radgraph.heads import Heads
from radscore.inference.batching import map_batches
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.devices import Placement, inference_on
from radscore.inference.encoder import Encoder
from radscore.inference.tensors import Tensors

_ENCODER_PREFIX = "_embedder.token_embedder_bert._matched_embedder.transformer_model."
_WORD_BUDGET = 32768
# The training data's reader dropped the slash of these two.
_READ_AS = {"/.": ".", "/?": "?"}


class Network:
    def __init__(self, archive: Archive, encoder: Checkpoint, placement: Placement) -> None:
        tensors = Tensors.read(archive.weights)
        self._xl = archive.xl
        self._device = placement.device
        self._encoder = Encoder.load(
            encoder.path, placement, weights=tensors.under(_ENCODER_PREFIX), max_length=archive.max_length
        )
        self._bare_window = archive.max_length if self._encoder.config.model_type == "modernbert" else None
        self._heads = Heads(archive, tensors, self._encoder.config.hidden_size, placement.device)

    def graphs(self, reports: Sequence[list[str]], batch_size: int | None) -> list[Graph]:
        """From each report's words."""
        # The models were trained on words tokenised one by one, which for BPE differs from running text.
        vocabulary = list(dict.fromkeys(chain.from_iterable(reports)))
        tokenizer = self._encoder.tokenizer
        pieces_of = dict(
            zip(vocabulary, tokenizer.pieces([_READ_AS.get(w, w) for w in vocabulary]), strict=True)
        )
        pieces = [[pieces_of[word] for word in words] for words in reports]

        def find_entities(batch: list[list[list[int]]]) -> list[list[Entity]]:
            return self._heads.entities(
                self._word_vectors(batch, batch_size), [len(report) for report in batch]
            )

        with inference_on(self._device):
            entities = map_batches(find_entities, pieces, token_budget=_WORD_BUDGET, padded=False)
        return [
            Graph(words, found, self._xl, sum(map(len, report)) > tokenizer.capacity)
            for words, found, report in zip(reports, entities, pieces, strict=True)
        ]

    def _word_vectors(self, reports: list[list[list[int]]], batch_size: int | None) -> torch.Tensor:
        """The mean of each word's pieces, for all words of all reports in a row. No pieces give zeros."""
        ids = [list(chain.from_iterable(report)) for report in reports]
        states = self._shifted_states(ids, batch_size) if self._bare_window else self._states(ids, batch_size)
        nothing = torch.zeros(1, self._encoder.config.hidden_size, device=self._device)
        pieces = torch.cat([nothing, *chain.from_iterable(states)])  # so that it is never empty
        # Pieces past a report's last state are left out of their word's mean.
        ends = [
            np.cumsum([0, *map(len, report)]).clip(max=sum(map(len, parts)))
            for report, parts in zip(reports, states, strict=True)
        ]
        counts = np.concatenate([np.diff(report) for report in ends])
        if self._device.type == "mps":  # torch has embedding_bag there only in its newest releases
            pieces = pieces.cpu()
        offsets = torch.from_numpy(np.cumsum(counts) - counts).to(pieces.device)
        rows = torch.arange(1, len(pieces), device=pieces.device)
        return torch.nn.functional.embedding_bag(rows, pieces, offsets, mode="mean").to(self._device)

    def _states(self, reports: list[list[int]], batch_size: int | None) -> list[list[torch.Tensor]]:
        """The states of each report's pieces, window by window."""
        tokenizer = self._encoder.tokenizer
        windows = [tokenizer.cut(report) for report in reports]
        wrapped = [tokenizer.wrap(window) for report in windows for window in report]
        states = iter(self._encoder.states(wrapped, batch_size=batch_size))
        skip = len(tokenizer.prefix)
        return [[next(states)[skip : skip + len(window)] for window in report] for report in windows]

    def _shifted_states(self, reports: list[list[int]], batch_size: int | None) -> list[list[torch.Tensor]]:
        """As `_states`, the way the original reads ModernBERT, on which its published outputs rest.

        It adds no start or end token there, yet drops each window's first and last state as if it had, and
        keeps the report's last. So a piece gets a later piece's state, and the last pieces get none.
        """
        size = self._bare_window
        assert size
        windows = [[report[at : at + size] for at in range(0, len(report), size)] for report in reports]
        states = iter(self._encoder.states(list(chain.from_iterable(windows)), batch_size=batch_size))
        shifted: list[list[torch.Tensor]] = []
        for report, parts in zip(reports, windows, strict=True):
            rows = [next(states) for _ in parts]
            if len(report) < 2:
                shifted.append([])
                continue
            inner = torch.cat([window[1 : size - 1] for window in rows])
            shifted.append([inner[: len(report) - 2 * len(rows)], rows[-1][-1:]])
        return shifted
