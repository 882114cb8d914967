"""Greedy decoding of one batch.

It gives the tokens of transformers' `generate` with less work: the prompts' common start is encoded once, no
padding is encoded, the cache is never copied to grow, and a finished sequence leaves the batch.
"""

import inspect
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer

_PLAIN_LAYERS = {"full_attention", "sliding_attention"}


@dataclass(frozen=True)
class Task:
    prompt: Sequence[int] = field(repr=False)
    room: int
    stops: Container[int]

    def __len__(self) -> int:
        return len(self.prompt) + self.room


def has_plain_cache(config: Any) -> bool:
    """Whether keys and values are all that the model remembers, unlike a recurrent or hybrid one."""
    config = config.get_text_config()
    kinds = getattr(config, "layer_types", None) or getattr(config, "layers_block_type", None) or ()
    return bool(getattr(config, "num_attention_heads", None)) and set(kinds) <= _PLAIN_LAYERS


def generate(model: Any, tasks: Sequence[Task]) -> list[list[int]]:
    """Each task's new tokens, with the stop token if it reached one."""
    layers, tokens = _read_prompts(model, tasks)
    cache = Cache(layers=list(layers))
    lengths = torch.tensor([len(task.prompt) for task in tasks], device=model.device)
    padding = lengths.max() - lengths
    answers: list[list[int]] = [[] for _ in tasks]
    active = list(range(len(tasks)))  # the task in each row of the cache
    while True:
        # From the back, so that the row that fills a gap has been dealt with.
        for row in reversed(range(len(active))):
            answer, task = answers[active[row]], tasks[active[row]]
            answer.append(tokens[row])
            if answer[-1] in task.stops or len(answer) == task.room:
                active[row] = active[-1]
                active.pop()
                for layer in layers:
                    layer.replace_with_last(row)
        if not active:
            return answers
        column, skipped = cache.get_seq_length(), padding[active, None]
        tokens = _next_tokens(
            model,
            [answers[place][-1:] for place in active],
            cache,
            attention_mask=torch.arange(column + 1, device=model.device) >= skipped,
            position_ids=column - skipped,
        )


class _BatchLayer(DynamicLayer):
    """One layer's keys and values, padded on the left, in buffers that have room for the longest answer."""

    def __init__(self, like: Any, rows: int, length: int, room: int) -> None:
        super().__init__()
        self._buffers = [
            states.new_empty(rows, states.shape[1], length + room, states.shape[3])
            for states in (like.keys, like.values)
        ]
        self._rows, self._length = rows, length
        self.is_initialized = True
        self._expose()

    def fill(self, row: int, prompt: Any) -> None:
        start = self._length - prompt.keys.shape[2]
        for buffer, states in zip(self._buffers, (prompt.keys, prompt.values), strict=True):
            buffer[row, :, :start] = 0  # A mask does not hide the NaN that unused memory may hold.
            buffer[row, :, start : self._length] = states[0]

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> Any:  # type: ignore[override]
        for buffer, states in zip(self._buffers, (keys, values), strict=True):
            buffer[: self._rows, :, self._length] = states[:, :, 0]
        self._length += 1
        self._expose()
        return self.keys, self.values

    def replace_with_last(self, row: int) -> None:
        self._rows -= 1
        if row < self._rows:
            for buffer in self._buffers:
                buffer[row, :, : self._length] = buffer[self._rows, :, : self._length]
        self._expose()

    def _expose(self) -> None:
        self.keys, self.values = (buffer[: self._rows, :, : self._length] for buffer in self._buffers)


def _read_prompts(model: Any, tasks: Sequence[Task]) -> tuple[list[_BatchLayer], list[int]]:
    """The batch's cache, and each task's first token."""
    shared = _common_start([task.prompt for task in tasks]) if len(tasks) > 1 else 0
    start: Any = DynamicCache()
    if shared:
        _next_tokens(model, [tasks[0].prompt[:shared]], start)
    length, room = max(len(task.prompt) for task in tasks), max(task.room for task in tasks)
    layers: list[_BatchLayer] = []
    tokens = []
    for row, task in enumerate(tasks):
        own = DynamicCache()
        for number, layer in enumerate(start.layers):
            own.update(layer.keys, layer.values, number)
        tokens += _next_tokens(model, [task.prompt[shared:]], own)
        layers = layers or [_BatchLayer(layer, len(tasks), length, room) for layer in own.layers]
        for batch_layer, layer in zip(layers, own.layers, strict=True):
            batch_layer.fill(row, layer)
    return layers, tokens


def _common_start(prompts: list[Sequence[int]]) -> int:
    """It leaves each prompt at least its last token, from which the answer starts."""
    differences = (place for place, column in enumerate(zip(*prompts, strict=False)) if len(set(column)) > 1)
    longest = min(map(len, prompts)) - 1
    return next(differences, longest)


def _next_tokens(model: Any, rows: Sequence[Sequence[int]], cache: Cache, **inputs: Any) -> list[int]:
    # transformers 5 renamed this argument.
    name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
    ids = torch.tensor(rows, device=model.device)
    logits = model(input_ids=ids, use_cache=True, logits_to_keep=1, **{name: cache}, **inputs).logits
    return logits[:, -1].argmax(dim=-1).tolist()
