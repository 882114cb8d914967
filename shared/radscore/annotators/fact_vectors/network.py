"""A stock BERT's first token, through CXR-BERT's projection if the checkpoint has one."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers
from torch.nn import functional

from radscore.annotators.fact_vectors import FactVector
from radscore.annotators.window_vectors import by_text, mean_by_tokens
from radscore.errors import WeightsError
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.devices import Placement, inference_on
from radscore.inference.encoder import Encoder
from radscore.inference.linear import FastLinear
from radscore.inference.pretrained import load_config, load_tokenizer
from radscore.inference.tensors import Tensors
from radscore.inference.windows import Windows

_HEAD = "cls_projection_head."
_UNPROJECTED_MAX_LENGTH = 128  # as the original reads facts with SRR-BERT


class Network:
    def __init__(self, weights: Checkpoint, tokenizer: Checkpoint, placement: Placement) -> None:
        config = load_config(weights.path, transformers.BertConfig)
        if config.model_type not in ("bert", "cxr-bert"):
            raise WeightsError(f"{weights.path} holds a model of the type {config.model_type}, not a BERT.")
        head = Tensors.read_folder(weights.path).under(_HEAD)
        projected = bool(head.by_name) or config.model_type == "cxr-bert"
        self._project = _Projection(head, config.hidden_size) if projected else None
        self.width: int = self._project.width if self._project else config.hidden_size
        config.model_type = "bert"
        self._encoder = Encoder(
            config,
            weights.path,
            # CXR-BERT's repositories name a tokenizer class of their own, which adds nothing to BERT's.
            load_tokenizer(tokenizer.path, transformers.BertTokenizerFast),  # type: ignore[attr-defined]
            placement,
            max_length=None if projected else min(_UNPROJECTED_MAX_LENGTH, config.max_position_embeddings),
        )

    def embed(self, texts: Sequence[str], *, truncate: bool, batch_size: int | None) -> list[FactVector]:
        facts = self._encoder.tokenizer.windows(texts, truncate=truncate)
        states = torch.cat(self._encoder.window_states(facts, batch_size=batch_size, first_only=True))
        windows = by_text((self._project(states) if self._project else states).numpy(), facts)
        return [
            FactVector(self._merge(rows, fact), fact.long) for fact, rows in zip(facts, windows, strict=True)
        ]

    def _merge(self, windows: np.ndarray, fact: Windows) -> np.ndarray:
        mean = mean_by_tokens(windows, fact)
        return mean / np.linalg.norm(mean) if self._project and len(windows) > 1 else mean


class _Projection:
    def __init__(self, head: Tensors, hidden_size: int) -> None:
        weight, bias = head.linear("dense_to_hidden", None, hidden_size)
        self.width = len(weight)
        self._hidden = FastLinear(weight, bias, gelu=True)
        self._norm = head.get("LayerNorm.weight", self.width), head.get("LayerNorm.bias", self.width)
        self._output = FastLinear(*head.linear("dense_to_output", self.width, self.width))

    def __call__(self, states: torch.Tensor) -> torch.Tensor:
        with inference_on(states.device):
            hidden = functional.layer_norm(self._hidden(states), (self.width,), *self._norm, eps=1e-12)
            return functional.normalize(self._output(hidden))
