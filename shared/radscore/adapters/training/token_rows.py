"""From the arrays that a Trainer collects to rows of tokens, and from those to text."""

from itertools import filterfalse
from typing import Any

import numpy as np

from radscore.adapters.training.answers import Tags
from radscore.adapters.training.evaluation import TEACHER_FORCED
from radscore.errors import InputError, OptionError

IGNORED = -100  # pads predictions and inputs as well as labels
Tokens = list[int]


def token_rows(arrays: Any, what: str) -> list[Tokens]:
    """Takes an array, a tensor, a list of rows or of batches, or a tuple that starts with one of those."""
    if isinstance(arrays, tuple):
        return token_rows(arrays[0], what)
    if isinstance(arrays, list):
        is_row = all(isinstance(item, int) for item in arrays)
        return [arrays] if is_row else [row for part in arrays for row in token_rows(part, what)]
    if not are_tokens(arrays):
        raise InputError(
            TEACHER_FORCED if what == "predictions" else f"The {what} are not rows of token ids."
        )
    return arrays.tolist() if arrays.ndim == 2 else [arrays.tolist()]


def are_tokens(arrays: Any) -> bool:
    if isinstance(arrays, tuple | list):
        return not arrays or isinstance(arrays[0], int) or are_tokens(arrays[0])
    return "int" in str(getattr(arrays, "dtype", "")) and arrays.ndim in (1, 2)


class Decoder:
    def __init__(self, tokenizer: Any, tags: Tags) -> None:
        self._tokenizer = getattr(tokenizer, "tokenizer", tokenizer)  # a processor holds one
        if not hasattr(self._tokenizer, "added_tokens_decoder"):
            raise OptionError(
                "The first argument must be the tokenizer or processor of the model in training."
            )
        self._tags = tags

    def contents(self, rows: list[Tokens]) -> list[Tokens]:
        dropped = self._dropped()
        return [list(filterfalse(dropped.__contains__, row)) for row in rows]

    def masked(self, rows: list[Tokens]) -> list[Tokens]:
        dropped = self._dropped()
        return [[IGNORED if token in dropped else token for token in row] for row in rows]

    def text(self, content: Tokens, *, prompt: Tokens | None = None) -> str:
        ending = self._tokenizer.decode(prompt[-8:]) if prompt else ""  # room for a tag and its line breaks
        # transformers would check a list token by token, which takes longer than decoding it.
        return self._tags.report(self._tokenizer.decode(np.array(content, np.int64)), prompt=ending)

    def _dropped(self) -> set[int]:
        """Padding and special tokens, except reasoning tags, whose content would pass for the report."""
        added = self._tokenizer.added_tokens_decoder
        tags = {id_ for id_, token in added.items() if self._tags.pattern.fullmatch(token.content)}
        special = {id_ for id_, token in added.items() if token.special}
        return {IGNORED, *special, *self._tokenizer.all_special_ids} - tags


def starts_with(row: Tokens, start: Tokens) -> bool:
    return row[: len(start)] == start


def repeats_input(predictions: list[Tokens], inputs: list[Tokens]) -> bool:
    """With its padding, which an encoder-decoder's output does not have at its start."""
    pairs = zip(predictions, inputs, strict=True)
    return all(starts_with(row, [token for token in given if token != IGNORED]) for row, given in pairs)


def masks_a_prompt(label: Tokens) -> bool:
    return label[:1] == [IGNORED] and any(token != IGNORED for token in label)


def holds_its_label(given: Tokens, label: Tokens) -> bool:
    """Whether an input is laid out for training, with the label's tokens in the same places."""
    same = [ours == theirs for ours, theirs in zip(given, label, strict=False) if theirs != IGNORED]
    return len(same) > 1 and all(same)
