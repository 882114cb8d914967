"""Rows of cells, from a delimited file or a sheet: finding the header and naming the cells under it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from radscore.errors import InputError
from radscore.files.reading import limits
from radscore.files.reading.columns import Columns, fold
from radscore.files.reading.records import KEY, TEXT, Origin, Row
from radscore.files.reading.values import MISSING

# How many rows, from the first filled one, decide the layout.
SAMPLE_ROWS = 50
_TITLE_ROWS = 5

Cells = tuple[int, list[Any]]
_NAME = re.compile(r"(\S+( \S+){0,3}(?<![.:!?]))?")
_ID = re.compile(r"\s*(?=\S*\d)\S{1,200}\s*")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    # The number of the header's row; 0 where there is none.
    header: int = 0

    @property
    def is_one_column(self) -> bool:
        return not any(map(is_filled, self.names[1:]))


def is_filled(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def filled_rows(rows: Iterable[Cells]) -> list[tuple[int, list[str]]]:
    return [(number, [str(cell) for cell in cells]) for number, cells in rows if any(map(is_filled, cells))]


def named_table(sample: list[Cells], columns: Columns) -> Layout | None:
    """A header of two or more columns that has a known name, perhaps under a title."""
    known = columns.known_names()
    candidates = [
        (recognised, index)
        for index, (_, cells) in enumerate(sample)
        if len(cells) > 1 and (recognised := sum(_is_known(cell, known) for cell in cells))
    ]
    # One known name may be a title, such as "Predictions", so a row with several goes first.
    for recognised, index in sorted(candidates, key=lambda candidate: candidate[0] == 1):
        if _is_header(sample, index, several_known=recognised > 1):
            return Layout(sample[index][1], sample[index][0])
    return None


def _is_header(sample: list[Cells], index: int, *, several_known: bool) -> bool:
    above, cells, below = sample[:index], sample[index][1], sample[index + 1 :]
    if cells[-1].startswith(" ") and cells[-1].rstrip().endswith("."):
        return False  # A sentence, such as "Findings, impression and history are unchanged."
    if not above and (several_known or not any(" " in cell or "." in cell for cell in cells)):
        return True
    narrower_above = all(sum(map(is_filled, title)) < len(cells) for _, title in above)
    fits_below = 2 * sum(len(row) == len(cells) for _, row in below) >= len(below)
    if several_known:
        return not _has_sentence(sample[: index + 1]) or (narrower_above and fits_below)
    return narrower_above and fits_below and all(_NAME.fullmatch(cell.strip()) for cell in cells)


def _has_sentence(rows: list[Cells]) -> bool:
    return any(cell.rstrip().endswith(".") for _, cells in rows for cell in cells)


def unnamed_table(sample: list[Cells], origin: Origin, columns: Columns) -> Layout:
    """A table of two or more columns in which no name is known."""
    number, first = sample[0]
    if not any(is_filled(cell) for _, cells in sample for cell in cells[1:]):
        return Layout([TEXT, ""])
    if len(first) == 2 and starts_with_ids(sample) and not columns.header:
        return Layout([KEY, TEXT])
    if columns.header or (columns.header is None and len(sample) > 1 and all(map(_is_one_word, first))):
        return Layout(first, number)
    lines = " If each line is one report, pass --no-header." if origin.unit == "line" else ""
    raise InputError(
        f"{origin.name}: has {len(first)} columns but no header with a known name. Add one, such as "
        f"'id', 'prediction' and 'reference', or name the columns with --prediction-column etc.{lines}"
    )


def one_column(sample: list[Cells], origin: Origin, columns: Columns) -> Layout:
    """A list of reports, whose first line is a header only if it cannot be a report."""
    if columns.header is False or not sample:
        return Layout([TEXT])
    known = columns.known_names()
    first_number, [first] = sample[0]
    for index, (number, [name]) in enumerate(sample[:_TITLE_ROWS]):
        if _is_known(name, known):
            if columns.header or not _has_sentence(sample[:index]):
                return Layout([name], number)
            raise _header_or_report(origin.place(number))
    # pandas heads an unnamed column with 0.
    if columns.header or first.strip() == "0":
        return Layout([TEXT], first_number)
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9]*_\w+", first.strip()):
        raise _header_or_report(origin.place(first_number))
    return Layout([TEXT])


def _header_or_report(place: str) -> InputError:
    return InputError(f"{place}: could be a header or a report. Pass --header or --no-header.")


def starts_with_ids(sample: list[Cells]) -> bool:
    ids = {cells[0] for _, cells in sample if len(cells) > 1 and _ID.fullmatch(cells[0])}
    return len(ids) == len(sample)


def _is_known(cell: str, known: frozenset[str]) -> bool:
    # "Findings:" opens a report; it names no column.
    return len(cell) < 200 and fold(cell) in known and not cell.rstrip().endswith((".", ":"))


def _is_one_word(cell: str) -> bool:
    return bool(_NAME.fullmatch(cell.strip())) and " " not in cell.strip()


def named_rows(rows: Iterable[Cells], layout: Layout, origin: Origin) -> Iterator[Row]:
    """The records under the header. Blank rows and repeats of the header are dropped."""
    if len(layout.names) > limits.COLUMNS:
        raise limits.exceeded(origin.name, limits.COLUMNS, "columns")
    names = distinct_names(layout.names)
    width, one_column = len(names), layout.is_one_column
    for number, cells in rows:
        if number <= layout.header:
            continue
        if not any(map(is_filled, cells)):
            if one_column:
                yield number, {names[0]: cells[0]} if len(cells) == 1 else None
        elif len(cells) > width and any(map(is_filled, cells[width:])):
            quoting = " Put quotes around text that holds the delimiter." if origin.unit == "line" else ""
            raise InputError(f"{origin.place(number)}: has {len(cells)} cells for {width} columns.{quoting}")
        elif one_column or cells != layout.names:
            yield number, dict(zip(names, cells + [MISSING] * (width - len(cells)), strict=False))


def distinct_names(names: Sequence[str]) -> list[str]:
    """A space keeps a repeated name apart, so that asking for it is seen to be ambiguous."""
    stripped = [name.strip() for name in names]
    last = {name: index for index, name in enumerate(stripped)}
    return [name if last[name] == index else f"{name} " for index, name in enumerate(stripped)]
