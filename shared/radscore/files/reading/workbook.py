"""Excel workbooks, read a row at a time."""

import os
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, BinaryIO

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import column_index_from_string

from radscore.errors import InputError
from radscore.files.reading import grid, limits
from radscore.files.reading.columns import Columns, is_report_name
from radscore.files.reading.grid import Cells, Layout
from radscore.files.reading.records import Origin, Records
from radscore.files.reading.values import BrokenCell

_SMALL_WORKBOOK_BYTES = 10_000
_MERGED_RANGE = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')


def read_workbook(file: BinaryIO, name: str, columns: Columns) -> Records:
    _check_unpacked_size(file, name)
    book = _Book(file, name)
    samples = {title: book.sample(title) for title in _titles(book.formulas, name, columns.sheet)}
    filled = [title for title, sample in samples.items() if sample]
    titles = (
        [title for title in filled if _names_reports(samples[title], columns)] or filled or list(samples)[:1]
    )
    if len(titles) != 1:
        raise InputError(f"{name}: reports could be on any of the sheets {titles}. Choose one with --sheet.")
    [title] = titles
    origin = Origin(name if len(samples) == 1 else f"{name}, sheet {title!r}", "row", has_cells=True)
    sample, rows = samples[title], book.rows(title)
    used = {index for _, cells in sample for index, cell in enumerate(cells) if grid.is_filled(cell)}
    margin = min(used, default=0)
    sample = [(number, cells[margin:]) for number, cells in sample]
    layout = _layout(sample, origin, columns)
    return Records(origin, grid.named_rows(_within(rows, margin, layout, origin), layout, origin))


def _check_unpacked_size(file: BinaryIO, name: str) -> None:
    """Before any XML is parsed, since a tag costs a hundred times its size in memory."""
    archive, tags = zipfile.ZipFile(file), 0
    if sum(member.file_size for member in archive.infolist()) > limits.BYTES:
        raise limits.exceeded(name, limits.BYTES, "bytes once unpacked")
    most_tags = limits.TAGS_PER_BYTE * max(file.seek(0, os.SEEK_END), _SMALL_WORKBOOK_BYTES)
    for member in archive.infolist():
        if member.filename.lower().endswith((".xml", ".rels")):
            with archive.open(member) as xml:
                while block := xml.read(limits.CELL_CHARACTERS):
                    if len(block) == limits.CELL_CHARACTERS and b"<" not in block:
                        raise limits.exceeded(name, limits.CELL_CHARACTERS, "characters in a cell")
                    if (tags := tags + block.count(b"<")) > most_tags:
                        raise limits.exceeded(name, limits.TAGS_PER_BYTE, "XML tags for each of its bytes")


def _titles(workbook: Any, name: str, wanted: str | None) -> list[str]:
    titles = [sheet.title for sheet in workbook.worksheets]
    if wanted is None:
        return [title for title in titles if workbook[title].sheet_state == "visible"]
    if found := [title for title in titles if title.casefold() == wanted.casefold()]:
        return found
    raise InputError(f"{name}: no sheet {wanted!r} among {titles}.")


def _names_reports(sample: list[Cells], columns: Columns) -> bool:
    layout = grid.named_table(sample, columns)
    return any(is_report_name(name, columns) for name in (layout.names if layout else sample[0][1]))


def _layout(sample: list[Cells], origin: Origin, columns: Columns) -> Layout:
    width = max((len(cells) for _, cells in sample), default=1)
    if width == 1:
        return grid.one_column(sample, origin, columns)
    named = grid.named_table(sample, columns) if columns.header is not False else None
    return named or grid.unnamed_table(sample, origin, columns)


def _within(rows: Iterator[Cells], margin: int, layout: Layout, origin: Origin) -> Iterator[Cells]:
    """Rows without the empty columns on the left. A sheet stores no empty cells, so those are put back."""
    for number, cells in rows:
        if any(map(grid.is_filled, cells[:margin])):
            raise InputError(f"{origin.place(number)}: has a cell to the left of the table.")
        cells = cells[margin:]
        yield number, cells + [""] * (len(layout.names) - len(cells)) if cells else []


class _Book:
    """A workbook's cells as text."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.name = name
        self.formulas = openpyxl.load_workbook(file, read_only=True, keep_links=False)
        # Asked only for results, openpyxl gives a formula that was never calculated as an empty cell.
        self.results = cache(
            lambda: openpyxl.load_workbook(file, read_only=True, keep_links=False, data_only=True)
        )

    def sample(self, title: str) -> list[Cells]:
        """The first filled rows, all of one width."""
        rows = grid.filled_rows(islice((row for row in self.rows(title) if row[1]), grid.SAMPLE_ROWS))
        width = max((len(cells) for _, cells in rows), default=0)
        return [(number, cells + [""] * (width - len(cells))) for number, cells in rows]

    def rows(self, title: str) -> Iterator[Cells]:
        characters, spanned = 0, 0
        merges = _merged_down(self.formulas[title])
        carried: dict[int, tuple[int, str | BrokenCell]] = {}
        for number, texts in self._texts(title):
            if not (texts or carried or number in merges):
                yield number, []
                continue
            carried = {column: merged for column, merged in carried.items() if merged[0] >= number}
            texts |= {column: text for column, (_, text) in carried.items()}
            carried |= {column: (last, texts.get(column, "")) for column, last in merges.get(number, ())}
            # A string stored once can stand in any number of cells.
            characters += sum(len(text) for text in texts.values() if isinstance(text, str))
            if characters > limits.BYTES:
                raise limits.exceeded(self.name, limits.BYTES, "bytes once unpacked")
            if (spanned := spanned + max(texts, default=0)) > limits.CELLS:
                raise limits.exceeded(self.name, limits.CELLS, "cells")
            last = max((column for column, text in texts.items() if grid.is_filled(text)), default=-1)
            yield number, [texts.get(column, "") for column in range(last + 1)]

    def _texts(self, title: str) -> Iterator[tuple[int, dict[int, str | BrokenCell]]]:
        """Each row's stored cells, by column."""
        results = None
        for number, row in self._numbered(self.formulas[title]):
            if not row:
                yield number, {}
                continue
            shown, stored = row, [cell.column - 1 for cell in row if cell is not EMPTY_CELL]
            if any(row[column].data_type == "f" for column in stored):
                results = results or self._numbered(self.results()[title])
                shown = next(calculated for at, calculated in results if at == number)
            yield number, {column: _text(row[column], shown[column]) for column in stored}

    def _numbered(self, sheet: Any) -> Iterator[tuple[int, Any]]:
        # Some programs record a wrong size for the sheet, at which openpyxl would stop.
        sheet.reset_dimensions()
        cells = 0
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > limits.ROWS:
                raise limits.exceeded(self.name, limits.ROWS, "rows")
            if (cells := cells + len(row)) > limits.CELLS:
                raise limits.exceeded(self.name, limits.CELLS, "cells")
            yield number, row


def _merged_down(sheet: Any) -> dict[int, set[tuple[int, int]]]:
    """By first row, the column and last row of each merged cell, whose value stands for all its rows.

    openpyxl tells these only if it loads the whole workbook.
    """
    merges: dict[int, set[tuple[int, int]]] = {}
    window = b""
    with sheet._get_source() as xml:
        while block := xml.read(1 << 20):
            window = window[-100:] + block
            for letters, first, last in _MERGED_RANGE.findall(window):
                merges.setdefault(int(first), set()).add(
                    (column_index_from_string(letters.decode()) - 1, int(last))
                )
    return merges


def _text(stored: Any, shown: Any) -> str | BrokenCell:
    if shown.data_type == "e":
        return BrokenCell("is a spreadsheet error such as #NAME?")
    if shown.value is None:
        uncalculated = stored.data_type == "f" and shown.data_type == "n"
        return BrokenCell("is a formula that was never calculated") if uncalculated else ""
    if isinstance(shown.value, str):
        # Excel stores a carriage return as _x000D_.
        return shown.value.replace("_x000D_", "\r").replace("\r\n", "\n")
    # A column formatted as 000 shows the id 007 and stores 7.
    digits = len(shown.number_format) if set(shown.number_format) == {"0"} else 0
    return str(shown.value).removesuffix(".0").zfill(digits)
