"""BERT, RoBERTa and DistilBERT run on sequences laid end to end, without padding them to one length.

They are built from their tensors, since importing transformers' models would double the time to start.
"""

from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from radscore.inference.attention import attend
from radscore.inference.devices import Placement
from radscore.inference.linear import FastLinear
from radscore.inference.tensors import Tensors


class _Family(NamedTuple):
    """The names that a family gives the parts of a post-norm transformer."""

    prefix: str  # of the encoder, in a checkpoint that also has a head
    layers: str
    query_key_value: tuple[str, str, str]
    parts: tuple[str, str, str, str, str]  # attention output and norm; feed-forward up, down and norm
    activation: str  # these two are in the config
    inner_width: str


_BERT = _Family(
    "bert.",
    "encoder.layer",
    ("attention.self.query", "attention.self.key", "attention.self.value"),
    (
        "attention.output.dense",
        "attention.output.LayerNorm",
        "intermediate.dense",
        "output.dense",
        "output.LayerNorm",
    ),
    "hidden_act",
    "intermediate_size",
)
_ROBERTA = _BERT._replace(prefix="roberta.")
_DISTILBERT = _Family(
    "distilbert.",
    "transformer.layer",
    ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    ("attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
    "activation",
    "hidden_dim",
)
_FAMILIES = {"bert": _BERT, "roberta": _ROBERTA, "xlm-roberta": _ROBERTA, "distilbert": _DISTILBERT}
_DISTILBERT_EPSILON = 1e-12  # fixed, whatever its config says
# oneDNN compiles and keeps a kernel, 2 ms and 0.6 MB, for each number of rows. A filler keeps those few.
_ROW_STEP = 16


class _Run(NamedTuple):
    """Neighbouring sequences of one length, which attention can take as a batch without a mask."""

    sequences: int
    length: int


def can_pack(config: Any) -> bool:
    family = _FAMILIES.get(config.model_type)
    return (
        family is not None
        and getattr(config, family.activation) == "gelu"
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
        and not getattr(config, "quantization_config", None)
        and config.num_hidden_layers > 0
        and config.hidden_size % config.num_attention_heads == 0
    )


class PackedModel:
    def __init__(self, config: Any, tensors: Tensors, placement: Placement) -> None:
        family = _FAMILIES[config.model_type]
        weights = _Weights(config, tensors, family, placement)
        self._embeddings = _Embeddings(config, weights, family)
        self._layers = [
            _Layer(config, weights, family, f"{family.layers}.{number}")
            for number in range(config.num_hidden_layers)
        ]
        self.unused = list(weights.left)
        self.vocabulary_size: int = config.vocab_size
        self.positions: int = config.max_position_embeddings - self._embeddings.first_position

    def __call__(self, batch: list[list[int]], *, first_only: bool) -> list[torch.Tensor]:
        filler = [0] * (-sum(map(len, batch)) % _ROW_STEP)
        filled = [*batch, filler] if filler else batch
        lengths = [len(sequence) for sequence in filled]
        runs = [_Run(len(list(equal)), length) for length, equal in groupby(lengths)]
        states = self._embeddings(np.fromiter(chain.from_iterable(filled), np.int64), lengths)
        for layer in self._layers:
            states = layer(states, runs, first_only=first_only and layer is self._layers[-1])
        return list(states.float().split(1 if first_only else lengths))[: len(batch)]


class _Norm(NamedTuple):
    weight: torch.Tensor
    bias: torch.Tensor
    epsilon: float

    def __call__(self, states: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(states, self.weight.shape, *self)


class _Weights:
    """Hands out each of a checkpoint's tensors once, checked and on its device."""

    def __init__(self, config: Any, tensors: Tensors, family: _Family, placement: Placement) -> None:
        self._config, self._placement, prefix = config, placement, family.prefix
        self._epsilon = _DISTILBERT_EPSILON if family is _DISTILBERT else config.layer_norm_eps
        self._tensors = (
            tensors.under(prefix) if any(n.startswith(prefix) for n in tensors.by_name) else tensors
        )
        # BERT's first checkpoints have TensorFlow's names for a norm's two tensors.
        self.left = {
            name.replace("LayerNorm.gamma", "LayerNorm.weight").replace(
                "LayerNorm.beta", "LayerNorm.bias"
            ): tensor
            for name, tensor in self._tensors.by_name.items()
        }

    def take(self, name: str, *shape: int, copy: bool = True) -> torch.Tensor:
        if name not in self.left:
            raise self._tensors.mismatch("lacks", [name])
        if self.left[name].shape != shape:
            raise self._tensors.mismatch("has the wrong shape for", [name])
        return self.left.pop(name).detach().to(*self._placement, copy=copy)

    def linear(self, *names: str, inputs: int, outputs: int, gelu: bool = False) -> FastLinear:
        """Several layers over one input are run as one."""
        weights = [self.take(f"{name}.weight", outputs, inputs, copy=False) for name in names]
        bias = torch.cat([self.take(f"{name}.bias", outputs) for name in names])
        return FastLinear(torch.cat(weights) if len(names) > 1 else weights[0], bias, gelu=gelu)

    def norm(self, name: str) -> _Norm:
        weight, bias = (self.take(f"{name}.{part}", self._config.hidden_size) for part in ("weight", "bias"))
        return _Norm(weight, bias, self._epsilon)


class _Embeddings:
    def __init__(self, config: Any, weights: _Weights, family: _Family) -> None:
        def table(name: str, rows: int) -> torch.Tensor:
            return weights.take(f"embeddings.{name}_embeddings.weight", rows, config.hidden_size)

        self._words = table("word", config.vocab_size)
        self._positions = table("position", config.max_position_embeddings)
        self._segment = 0 if family is _DISTILBERT else table("token_type", config.type_vocab_size)[0]
        self._norm = weights.norm("embeddings.LayerNorm")
        # RoBERTa counts from after its padding id, and gives that place to a padding token in the text.
        self._padding_id = config.pad_token_id if family is _ROBERTA else -1
        self.first_position = self._padding_id + 1

    def __call__(self, ids: np.ndarray, lengths: list[int]) -> torch.Tensor:
        counted = ids != self._padding_id
        counts = counted.cumsum()
        earlier = np.repeat((counts - counted)[np.cumsum(lengths) - lengths], lengths)
        positions = (counts - earlier) * counted + self._padding_id
        words, places = torch.from_numpy(np.stack([ids, positions])).to(self._words.device)
        states = functional.embedding(words, self._words).add_(self._segment)
        return self._norm(states.add_(functional.embedding(places, self._positions)))


class _Layer:
    def __init__(self, config: Any, weights: _Weights, family: _Family, name: str) -> None:
        projections = [f"{name}.{part}" for part in family.query_key_value]
        mix, attention_norm, up, down, output_norm = (f"{name}.{part}" for part in family.parts)
        width, inner = config.hidden_size, getattr(config, family.inner_width)
        self._heads = config.num_attention_heads
        self._project = weights.linear(*projections, inputs=width, outputs=width)
        self._mix = weights.linear(mix, inputs=width, outputs=width)
        self._up = weights.linear(up, inputs=width, outputs=inner, gelu=True)
        self._down = weights.linear(down, inputs=inner, outputs=width)
        self._attention_norm, self._output_norm = weights.norm(attention_norm), weights.norm(output_norm)

    def __call__(self, states: torch.Tensor, runs: list[_Run], *, first_only: bool) -> torch.Tensor:
        contexts = []
        for projected in _by_run(self._project(states), runs):
            query, key, value = projected.unflatten(-1, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
            context = attend(query[:, :, :1] if first_only else query, key, value)
            contexts.append(context.transpose(1, 2).reshape(-1, states.shape[1]))
        if first_only:
            states = torch.cat([part[:, 0] for part in _by_run(states, runs)])
        states = self._attention_norm(self._mix(torch.cat(contexts)).add_(states))
        return self._output_norm(self._down(self._up(states)).add_(states))


def _by_run(packed: torch.Tensor, runs: list[_Run]) -> list[torch.Tensor]:
    """Views of shape (sequences, length, ...)."""
    parts = packed.split([run.sequences * run.length for run in runs])
    return [part.unflatten(0, tuple(run)) for part, run in zip(parts, runs, strict=True)]
