"""The one check of predictions and references. Messages name the row, never its text."""

import re
from collections.abc import Iterable, Mapping, Set
from typing import Any

from radscore.annotators.findings import FINDINGS
from radscore.errors import InputError

MAX_CHARACTERS = 200_000  # the longest CT reports have about a twentieth of this
MAX_REFERENCES = 100
_SURROGATE = re.compile("[\ud800-\udfff]")


def check_texts(values: Any, what: str) -> list[str]:
    return [_check_text(value, what, row) for row, value in enumerate(_as_list(values, what))]


def check_references(values: Any, *, labels: bool = False) -> list[tuple[Any, ...]]:
    """Each pair's reference texts or, with `labels`, its vector of 0s and 1s."""
    check = _check_labels if labels else _check_reference_texts
    return [check(value, row) for row, value in enumerate(_as_list(values, "references"))]


def check_same_length(predictions: list[Any], references: list[Any]) -> None:
    if len(predictions) != len(references):
        raise InputError(f"There are {len(predictions)} predictions but {len(references)} references.")


def _as_list(values: Any, what: str) -> list[Any]:
    if not _is_sequence(values):
        raise InputError(f"{what} must be a list with one entry a report, not {type(values).__name__}.")
    # Arrow's arrays would give their own scalars.
    return values.to_pylist() if hasattr(values, "to_pylist") else list(values)


def _is_sequence(value: Any) -> bool:
    """Iterating any of the excluded kinds would give characters, keys, column names or a random order."""
    excluded = isinstance(value, str | bytes | Mapping | Set) or hasattr(value, "columns")
    return isinstance(value, Iterable) and not excluded and getattr(value, "ndim", 1) > 0


def _check_text(value: Any, what: str, row: int) -> str:
    if not isinstance(value, str):
        found = "None" if value is None else "NaN" if _is_nan(value) else f"of type {type(value).__name__}"
        raise InputError(f'{what}[{row}] is {found}, not text. Write an empty report as "".')
    if len(value) > MAX_CHARACTERS:
        raise InputError(f"{what}[{row}] has {len(value):,} characters; the limit is {MAX_CHARACTERS:,}.")
    if has_lone_surrogate(value):
        raise InputError(f"{what}[{row}] holds half of a UTF-16 character, so it is not valid text.")
    return str(value)


def has_lone_surrogate(text: str) -> bool:
    """JSON can spell half of a character, which no tokenizer or UTF-8 encoder takes."""
    return not text.isascii() and _SURROGATE.search(text) is not None


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and value != value


def _check_reference_texts(value: Any, row: int) -> tuple[str, ...]:
    if isinstance(value, str) or not _is_sequence(value):
        return (_check_text(value, "references", row),)
    texts = tuple(check_texts(value, f"references[{row}]"))
    if not 1 <= len(texts) <= MAX_REFERENCES:
        raise InputError(
            f"references[{row}] holds {len(texts)} references; it must hold 1 to {MAX_REFERENCES}."
        )
    return texts


def _check_labels(value: Any, row: int) -> tuple[int, ...]:
    labels = list(value) if _is_sequence(value) else []
    if len(labels) != len(FINDINGS) or not all(not _is_sequence(x) and x in (0, 1) for x in labels):
        raise InputError(f"references[{row}] must be {len(FINDINGS)} labels, each 0 or 1.")
    return tuple(map(int, labels))
