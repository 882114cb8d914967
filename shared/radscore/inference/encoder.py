"""A text encoder: its tokenizer, and last-layer states for any number of sequences."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from radscore.errors import ModelError, OptionError, WeightsError
from radscore.inference.attention import stock_attention
from radscore.inference.batching import map_batches
from radscore.inference.devices import Placement, inference_on
from radscore.inference.linear import use_fast_linears
from radscore.inference.packed import PackedModel, can_pack
from radscore.inference.pretrained import load_config, load_model, load_tokenizer, moving_to, refuse_faults
from radscore.inference.tensors import Tensors
from radscore.inference.windows import Windows, WindowTokenizer

# A CPU is fastest while activations fit its cache; a GPU needs far more work to be busy.
_CPU_TOKEN_BUDGET = 1024
_GPU_TOKEN_BUDGET = 16384
_USUAL_MAX_LENGTH = 512


class Encoder:
    def __init__(
        self,
        config: Any,
        weights: Path | Tensors,
        tokenizer: Any,
        placement: Placement,
        *,
        max_length: int | None = None,
    ) -> None:
        """`weights` are as for `load_model`."""
        self.config, self.device = config, placement.device
        self._padded = not can_pack(config)
        self._model = (
            _PaddedModel(config, weights, placement, tokenizer.pad_token_id or 0)
            if self._padded
            else _load_packed(config, weights, placement)
        )
        if max(tokenizer.get_vocab().values()) >= self._model.vocabulary_size:
            raise WeightsError(f"The tokenizer in {tokenizer.name_or_path} has more tokens than its model.")
        # Either may declare no limit.
        limits = [limit for limit in (self._model.positions, tokenizer.model_max_length) if 0 < limit < 10**6]
        self.tokenizer = WindowTokenizer(tokenizer, max_length or min(limits, default=_USUAL_MAX_LENGTH))

    @classmethod
    def load(
        cls,
        folder: Path,
        placement: Placement,
        *,
        weights: Tensors | None = None,
        layers: int | None = None,
        max_length: int | None = None,
    ) -> "Encoder":
        """The folder's config and tokenizer, with its own weights unless others are given."""
        config = load_config(folder)
        if layers is not None:
            if not 0 <= layers <= config.num_hidden_layers:
                raise OptionError(f"This encoder has layers 0 to {config.num_hidden_layers}, not {layers}.")
            config.num_hidden_layers = layers
        return cls(config, weights or folder, load_tokenizer(folder), placement, max_length=max_length)

    def states(
        self, sequences: Sequence[list[int]], *, batch_size: int | None = None, first_only: bool = False
    ) -> list[torch.Tensor]:
        """A float32 (tokens, width) tensor a sequence. With `first_only`, only its first token's row."""
        with inference_on(self.device):
            return map_batches(
                partial(self._run, first_only=first_only),
                sequences,
                token_budget=_CPU_TOKEN_BUDGET if self.device.type == "cpu" else _GPU_TOKEN_BUDGET,
                batch_size=batch_size,
                padded=self._padded,
            )

    def window_states(
        self, texts: Sequence[Windows], *, batch_size: int | None = None, first_only: bool = False
    ) -> list[torch.Tensor]:
        """As `states`, with the rows of each text's windows joined, on the CPU."""
        sequences = [sequence for text in texts for sequence in text.sequences]
        states = torch.cat(self.states(sequences, batch_size=batch_size, first_only=first_only)).cpu()
        rows = [len(text.sequences) if first_only else sum(map(len, text.sequences)) for text in texts]
        return list(states.split(rows))

    def _run(self, batch: list[list[int]], *, first_only: bool) -> list[torch.Tensor]:
        states = self._model(batch, first_only=first_only)
        if not torch.cat(states).sum().isfinite():
            raise ModelError("The model gave values that are not finite. If you chose float16, use float32.")
        return states


def _load_packed(config: Any, weights: Path | Tensors, placement: Placement) -> PackedModel:
    tensors = Tensors.read_folder(weights) if isinstance(weights, Path) else weights
    with moving_to(placement, tensors.origin, tensors.by_name.values()):
        model = PackedModel(config, tensors, placement)
    if tensors is weights:
        refuse_faults(tensors, unexpected=model.unused)
    return model


class _PaddedModel:
    """Any other architecture, through its own forward pass."""

    def __init__(self, config: Any, weights: Path | Tensors, placement: Placement, pad_id: int) -> None:
        if hasattr(config, "reference_compile"):
            config.reference_compile = False  # on a GPU it would call torch.compile, which needs a C compiler
        attention = stock_attention(config, placement.device)
        model = load_model(_encoder_class(config), config, weights, placement, attention=attention)
        self._model = model.get_encoder() if hasattr(model, "decoder") else model
        self._device, self._pad_id = placement.device, pad_id
        self.vocabulary_size: int = self._model.get_input_embeddings().num_embeddings
        # Positions can start after the padding index, as RoBERTa's do.
        padding_index = getattr(getattr(self._model, "embeddings", None), "padding_idx", None)
        skipped = 0 if padding_index is None else padding_index + 1
        self.positions: int = getattr(config, "max_position_embeddings", 0) - skipped
        use_fast_linears(self._model)

    def __call__(self, batch: list[list[int]], *, first_only: bool) -> list[torch.Tensor]:
        lengths = [len(sequence) for sequence in batch]
        ids = pad_sequence([torch.tensor(sequence) for sequence in batch], True, self._pad_id)
        mask = torch.arange(ids.shape[1]) < torch.tensor(lengths)[:, None]
        states = self._model(input_ids=ids.to(self._device), attention_mask=mask.to(self._device).long())[0]
        return [
            rows[: 1 if first_only else length].float() for rows, length in zip(states, lengths, strict=True)
        ]


def _encoder_class(config: Any) -> Any:
    for classes in (transformers.MODEL_FOR_TEXT_ENCODING_MAPPING, transformers.MODEL_MAPPING):
        if type(config) in classes:
            return classes[type(config)]
    raise WeightsError(f"transformers has no encoder of the type {config.model_type}.")
