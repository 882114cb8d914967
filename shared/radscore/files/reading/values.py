"""One value of a record as a report, an id or a field."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from radscore.errors import InputError
from radscore.files.reading import limits
from radscore.files.reading.records import Origin, Record
from radscore.pipeline.inputs import MAX_REFERENCES, has_lone_surrogate

_WHOLE_NUMBER_AS_FLOAT = re.compile(r"(0|[1-9]\d*)\.0")
_PLAIN_ID = re.compile(r"(?=.*\d)[\w./\\:-]{0,99}[^\W_]", re.ASCII)
# A quoted text, what follows it in a list, and the list's end.
_ITEM = re.compile(r"""('[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*")\s*(?:,\s*)?(\]\s*$)?""")
_KINDS = {bool: "true or false", int: "a number", float: "a number", dict: "an object", list: "a nested list"}


@dataclass(frozen=True)
class BrokenCell:
    """A cell without a usable value, which is an error only if it is needed."""

    cause: str


MISSING = BrokenCell("is missing")


def report_texts(record: Record, column: str, origin: Origin, number: int, noun: str) -> tuple[str, ...]:
    """The one or several texts in a record's column."""
    value = record.get(column, MISSING)
    if origin.has_cells and isinstance(value, str) and value.startswith(("['", '["')):
        value = _spelt_out_list(value, origin.place(number))
    texts = tuple(value) if isinstance(value, list) else (value,)
    if not texts:
        raise InputError(
            f'{origin.place(number)}: the {noun} is an empty list. Write "" for an empty report.'
        )
    for text in texts:
        if not isinstance(text, str):
            raise InputError(f"{origin.place(number)}: the {noun} {_why_not_text(text)}.")
        if len(text) > limits.REPORT_CHARACTERS:
            raise limits.exceeded(origin.place(number), limits.REPORT_CHARACTERS, "characters in a report")
        if has_lone_surrogate(text):
            raise InputError(f"{origin.place(number)}: the {noun} holds half of a Unicode surrogate pair.")
    return texts


def report_text(record: Record, column: str, origin: Origin, number: int, noun: str) -> str:
    texts = report_texts(record, column, origin, number, noun)
    if len(texts) > 1:
        raise InputError(f"{origin.place(number)}: the {noun} is a list of {len(texts)} texts, not one.")
    return texts[0]


def _spelt_out_list(cell: str, place: str) -> str | list[str]:
    """The list that Python, JSON or numpy spelt into a cell, or the cell if it is not one.

    numpy puts no commas between the items, which Python's own parser would join into one text.
    """
    items, position = [], 1
    while (item := _ITEM.match(cell, position)) and (text := _unquoted(item[1])) is not None:
        items.append(text)
        if len(items) > MAX_REFERENCES:
            raise limits.exceeded(place, MAX_REFERENCES, "texts in a list")
        if item[2]:
            return items
        position = item.end()
    return cell


def _unquoted(item: str) -> str | None:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError):
            return parse(item)
    return None


def _why_not_text(value: Any) -> str:
    if isinstance(value, BrokenCell):
        return value.cause
    if value is None or value != value:
        return f'is {"null" if value is None else "NaN"}. Write "" for an empty report'
    return f"is {_KINDS.get(type(value), type(value).__name__)}, not text"


def field_value(value: Any) -> Any:
    """The value, or None for each format's way of leaving it out."""
    if isinstance(value, str):
        return value.strip() or None
    return None if isinstance(value, BrokenCell) or value != value else value


def is_left_out(value: Any) -> bool:
    """As a numbered column is in a row with fewer references. A spreadsheet's error is not."""
    return value is MISSING or (not isinstance(value, BrokenCell) and field_value(value) is None)


def id_text(value: Any) -> str | None:
    """One spelling for 7, "7" and 7.0, which formats turn into one another. "007" stays as it is."""
    if (value := field_value(value)) is None:
        return None
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    return text[:-2] if text.endswith(".0") and _WHOLE_NUMBER_AS_FLOAT.fullmatch(text) else text


def id_example(text: str) -> str:
    """An id in brackets for a message, or nothing if it could be report text."""
    return f" ({text!r})" if _PLAIN_ID.fullmatch(text) else ""
