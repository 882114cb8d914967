"""Turning text into the id sequences that an encoder can take, without dropping any of it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

# Tried in turn on whatever is still too long. Line breaks come second: reports often wrap mid-sentence.
_BOUNDARIES = (
    re.compile(r"(?<=[.!?])(?=\s)"),
    re.compile(r"(?<=;)(?=\s)|(?=\n)"),
    re.compile(r"(?<=\S)(?=\s)"),
)


class Windows(NamedTuple):
    sequences: list[list[int]]  # each with its special tokens
    long: bool  # the text did not fit in one sequence


class WindowTokenizer:
    def __init__(self, tokenizer: Any, max_length: int) -> None:
        self.tokenizer = tokenizer
        (bare,) = self.pieces(["a"])
        wrapped = tokenizer("a")["input_ids"]
        start = wrapped.index(bare[0])
        self.prefix: list[int] = wrapped[:start]
        self.suffix: list[int] = wrapped[start + len(bare) :]
        self.capacity = max_length - len(self.prefix) - len(self.suffix)

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """Ids without special tokens, however many."""
        if not texts:
            return []
        if backend := getattr(self.tokenizer, "backend_tokenizer", None):
            # A tokenizer's file, or its last use, may have left these on.
            backend.no_padding()
            backend.no_truncation()
            return [each.ids for each in backend.encode_batch_fast(texts, add_special_tokens=False)]
        unwanted = {"return_attention_mask": False, "return_token_type_ids": False, "verbose": False}
        return self.tokenizer(list(texts), add_special_tokens=False, **unwanted)["input_ids"]

    def wrap(self, pieces: list[int]) -> list[int]:
        return [*self.prefix, *pieces, *self.suffix]

    def cut(self, pieces: list[int]) -> list[list[int]]:
        """Full windows, with no regard for sentences."""
        return [pieces[start : start + self.capacity] for start in range(0, len(pieces), self.capacity)]

    def windows(self, texts: Sequence[str], *, truncate: bool) -> list[Windows]:
        """A long text is split at sentence ends, or with `truncate` loses its end."""
        result = []
        for text, pieces in zip(texts, self.pieces(texts), strict=True):
            long = len(pieces) > self.capacity
            parts = self._fill_windows(text) if long and not truncate else [pieces[: self.capacity]]
            result.append(Windows([self.wrap(part) for part in parts], long))
        return result

    def _fill_windows(self, text: str) -> list[list[int]]:
        windows: list[list[int]] = [[]]
        for unit in self._units(text, 0):
            if len(windows[-1]) + len(unit) > self.capacity:
                windows.append([])
            windows[-1] += unit
        return windows

    def _units(self, text: str, level: int) -> Iterator[list[int]]:
        parts = _BOUNDARIES[level].split(text)
        for part, pieces in zip(parts, self.pieces(parts), strict=True):
            if len(pieces) > self.capacity and level + 1 < len(_BOUNDARIES):
                yield from self._units(part, level + 1)
            else:
                yield from self.cut(pieces)
