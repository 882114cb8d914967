"""One file's records, held in memory."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from radscore.files.reading import limits
from radscore.files.reading.columns import Columns, Header
from radscore.files.reading.formats import FilePath, open_records
from radscore.files.reading.records import Origin, Record, Records, Row
from radscore.files.reading.values import field_value, id_text, is_left_out, report_text, report_texts


@dataclass(frozen=True)
class ReportFile:
    header: Header
    numbers: list[int]
    records: list[Record]
    # The numbers of the blank lines of a one-column file. They stand in `records` as empty reports.
    blank_lines: frozenset[int]

    def __len__(self) -> int:
        return len(self.records)

    @property
    def origin(self) -> Origin:
        return self.header.origin

    def place(self, index: int) -> str:
        return self.origin.place(self.numbers[index])

    def take(self, indices: Sequence[int]) -> "ReportFile":
        numbers = [self.numbers[index] for index in indices]
        return replace(self, numbers=numbers, records=[self.records[index] for index in indices])

    def ids(self, column: str) -> list[str | None]:
        return [id_text(record.get(column)) for record in self.records]

    def field(self, name: str) -> list[Any] | None:
        if (column := self.header.find(name)) is None:
            return None
        values = (field_value(record.get(column)) for record in self.records)
        # Fields sort rows into groups, and macOS spells an accent differently from other systems.
        return [unicodedata.normalize("NFC", value) if isinstance(value, str) else value for value in values]

    def predictions(self, column: str) -> list[str]:
        origin, rows = self.origin, zip(self.numbers, self.records, strict=True)
        return [report_text(record, column, origin, number, "prediction") for number, record in rows]

    def references(self, columns: list[str]) -> list[tuple[str, ...]]:
        origin, rows = self.origin, zip(self.numbers, self.records, strict=True)
        if not columns:
            return [()] * len(self)
        if len(columns) == 1:
            return [report_texts(record, columns[0], origin, number, "reference") for number, record in rows]
        references = []
        for number, record in rows:
            used = [column for column in columns if not is_left_out(record.get(column))] or columns[:1]
            texts = (report_texts(record, column, origin, number, "reference") for column in used)
            references.append(tuple(chain.from_iterable(texts)))
        return references


def load(path: FilePath, columns: Columns, fields: Sequence[str]) -> ReportFile:
    with open_records(path, columns, fields=fields) as source:
        rows = list(_within_limits(source))
    header = Header.of(source.origin, (record for _, record in rows if record))
    if columns.blank_lines == "skip":
        rows = [row for row in rows if row[1] is not None]
    undecided = [number for number, record in rows if record is None and columns.blank_lines is None]
    empty = dict.fromkeys(header.names, "")
    records = [{**empty} if record is None else record for _, record in rows]
    return ReportFile(header, [number for number, _ in rows], records, frozenset(undecided))


def _within_limits(source: Records) -> Iterator[Row]:
    cells = 0
    for count, row in enumerate(source.rows, 1):
        if count > limits.ROWS:
            raise limits.exceeded(source.origin.name, limits.ROWS, "rows")
        if (cells := cells + len(row[1] or ())) > limits.CELLS:
            raise limits.exceeded(source.origin.name, limits.CELLS, "cells")
        yield row
