"""T5's decoder, one token a step, over keys and values that are written once and stay in place."""

from typing import Any

import torch

from radscore.inference.attention import attend
from radscore.inference.linear import FastLinear, use_fast_linears

_FIRST_CAPACITY = 32


class Memory:
    """What a batch attends to. Keys and values are (layers, 2, rows, heads, tokens, head width)."""

    def __init__(self, source: torch.Tensor, source_mask: torch.Tensor, position_bias: torch.Tensor) -> None:
        self.source = source
        self.source_mask = source_mask  # (rows, 1, 1, tokens), added to the attention scores
        self.own = source.new_empty(*source.shape[:4], _FIRST_CAPACITY, source.shape[5])
        self.length = 0
        self._position_bias = position_bias  # (1, heads, 1, distances), the farthest first

    def advance(self) -> torch.Tensor:
        """Make room for one more token, and return its position bias."""
        if self.length == self.own.shape[4]:
            full, capacity = self.own, min(2 * self.length, self._position_bias.shape[3])
            self.own = full.new_empty(*full.shape[:4], capacity, full.shape[5])
            self.own[..., : self.length, :] = full
        self.length += 1
        return self._position_bias[..., -self.length :].contiguous()

    def drop(self, rows: list[int]) -> list[int]:
        """Fill these rows with the last ones, so that little is copied. Gives each row's old place."""
        remaining = len(self.source_mask) - len(rows)
        places = list(range(remaining))
        movers = sorted(set(range(remaining, len(self.source_mask))) - set(rows))
        holes = [row for row in rows if row < remaining]
        for hole, mover in zip(holes, movers, strict=True):
            places[hole] = mover
        if holes:
            old, new = torch.tensor([movers, holes], device=self.source.device)
            for store in (self.source, self.own[..., : self.length, :]):
                store[:, :, new] = store[:, :, old]
            self.source_mask[new] = self.source_mask[old]
        self.source, self.own = self.source[:, :, :remaining], self.own[:, :, :remaining]
        self.source_mask = self.source_mask[:remaining]
        return places


class T5Decoder:
    def __init__(self, model: Any) -> None:
        self._heads, self._head_width = model.config.num_heads, model.config.d_kv
        self._embed = model.decoder.embed_tokens
        self._bias_between = model.decoder.block[0].layer[0].SelfAttention.compute_bias
        self._layers = [_Layer(block, self._heads) for block in model.decoder.block]
        self._norm = model.decoder.final_layer_norm
        self._vocabulary = FastLinear(model.lm_head.weight, None)

    def start(self, states: list[torch.Tensor], max_steps: int) -> Memory:
        """The memory for the encoder's states, one (tokens, width) tensor a sequence."""
        packed = torch.cat(states)
        lengths = [len(rows) for rows in states]
        filled = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).to(packed.device)
        source = packed.new_zeros(
            len(self._layers), 2, len(states), self._heads, max(lengths), self._head_width
        )
        for layer, store in zip(self._layers, source, strict=True):
            keys_and_values = layer.project_source(packed).unflatten(1, (2, self._heads, -1))
            store.permute(1, 3, 0, 2, 4)[filled] = keys_and_values
        mask = packed.new_zeros(filled.shape).masked_fill_(~filled, -torch.inf)
        by_distance = self._bias_between(max_steps, 1).transpose(2, 3)
        return Memory(source, mask[:, None, None], by_distance.flip(3))

    def step(self, tokens: torch.Tensor, memory: Memory) -> torch.Tensor:
        """Logits for each row's next token, without T5's constant factor, which changes no greedy choice."""
        bias = memory.advance()
        states = self._embed(tokens)
        own = memory.own[..., : memory.length, :]
        for layer, own_part, source_part in zip(self._layers, own, memory.source, strict=True):
            states = layer(states, own_part, bias, source_part, memory.source_mask)
        return self._vocabulary(self._norm(states))


class _Layer:
    def __init__(self, block: Any, heads: int) -> None:
        own, source, feed_forward = block.layer
        self._heads = heads
        self._own_norm, self._source_norm = own.layer_norm, source.layer_norm
        self._project_own = _fused(own.SelfAttention, "qkv")
        self._mix_own = _fused(own.SelfAttention, "o")
        self._query_source = _fused(source.EncDecAttention, "q")
        self.project_source = _fused(source.EncDecAttention, "kv")
        self._mix_source = _fused(source.EncDecAttention, "o")
        self._feed_forward = feed_forward
        use_fast_linears(feed_forward)

    def __call__(
        self,
        states: torch.Tensor,
        own: torch.Tensor,
        position_bias: torch.Tensor,
        source: torch.Tensor,
        source_mask: torch.Tensor,
    ) -> torch.Tensor:
        projected = self._project_own(self._own_norm(states)).unflatten(1, (3, self._heads, -1))
        own[..., -1, :] = projected[:, 1:].transpose(0, 1)
        states = states + self._mix_own(_attend(projected[:, 0], own, position_bias))
        queries = self._query_source(self._source_norm(states)).unflatten(1, (self._heads, -1))
        states = states + self._mix_source(_attend(queries, source, source_mask))
        return self._feed_forward(states)


def _fused(attention: Any, names: str) -> FastLinear:
    return FastLinear(torch.cat([getattr(attention, name).weight for name in names]), None)


def _attend(queries: torch.Tensor, keys_and_values: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    keys, values = keys_and_values
    # T5 does not scale its attention scores.
    return attend(queries[:, :, None], keys, values, bias, scale=1).flatten(1)
