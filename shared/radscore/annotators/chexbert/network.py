"""The published CheXbert checkpoint: BERT, with one small head a finding on its first token."""

from collections.abc import Sequence

import torch

from radscore.annotators.chexbert import Labelled
from radscore.annotators.findings import ABSENT, BLANK, FINDINGS, PRESENT, UNCERTAIN
from radscore.annotators.window_vectors import by_text, mean_by_tokens
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.devices import Placement, inference_on
from radscore.inference.encoder import Encoder
from radscore.inference.linear import FastLinear
from radscore.inference.tensors import Tensors

# No Finding is only ever blank or present.
_HEAD_SIZES = [4] * (len(FINDINGS) - 1) + [2]
_WEAKEST_FIRST = (BLANK, ABSENT, UNCERTAIN, PRESENT)


class Network:
    def __init__(self, weights: Checkpoint, encoder: Checkpoint, placement: Placement) -> None:
        tensors = Tensors.read(weights.path, entry="model_state_dict")
        self._encoder = Encoder.load(encoder.path, placement, weights=tensors.under("bert."))
        width = self._encoder.config.hidden_size
        heads = [
            tensors.linear(f"linear_heads.{index}", size, width) for index, size in enumerate(_HEAD_SIZES)
        ]
        self._heads = FastLinear(*map(torch.cat, zip(*heads, strict=True)))

    def label(self, texts: Sequence[str], *, truncate: bool, batch_size: int | None) -> list[Labelled]:
        reports = self._encoder.tokenizer.windows(
            [" ".join(text.split()) for text in texts], truncate=truncate
        )
        vectors = torch.cat(self._encoder.window_states(reports, batch_size=batch_size, first_only=True))
        with inference_on(torch.device("cpu")):
            logits = self._heads(vectors).split(_HEAD_SIZES, dim=1)
            states = torch.stack([head.argmax(dim=1) for head in logits], dim=1)
        return [
            Labelled(
                merge_windows(window_states.tolist()), mean_by_tokens(window_vectors, report), report.long
            )
            for report, window_states, window_vectors in zip(
                reports, by_text(states.numpy(), reports), by_text(vectors.numpy(), reports), strict=True
            )
        ]


def merge_windows(windows: list[list[int]]) -> tuple[int, ...]:
    """Each finding takes its strongest state. No Finding holds only if it holds in every window."""
    if len(windows) == 1:
        return tuple(windows[0])
    *findings, no_finding = zip(*windows, strict=True)
    strongest = (max(states, key=_WEAKEST_FIRST.index) for states in findings)
    return (*strongest, min(no_finding, key=_WEAKEST_FIRST.index))
