"""CSV, TSV and files of one report a line."""

import importlib.util
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import Any

from radscore.errors import InputError
from radscore.files.reading import grid, limits
from radscore.files.reading.columns import Columns
from radscore.files.reading.grid import Cells, Layout
from radscore.files.reading.records import KEY, TEXT, Origin, Records

_DELIMITERS = "\t,;|"
_SAMPLE_LINES = 1000
_EXCEL_HINT = re.compile(r'"?sep=([^\w\n"])"?[,;\s]*', re.IGNORECASE)


def read_delimited(lines: Iterator[str], name: str, columns: Columns) -> Records:
    origin = Origin(name, "line", has_cells=True)
    head = list(islice(lines, _SAMPLE_LINES))
    hint = _EXCEL_HINT.fullmatch(head[0]) if head else None
    head, start = (head[1:], 2) if hint else (head, 1)
    if table := _table(head, start, hint[1] if hint else _DELIMITERS, origin, columns):
        delimiter, layout = table
        # The header says whether a space follows each delimiter; otherwise a space belongs to the report.
        spaced = all(cell.startswith(" ") for cell in layout.names[1:])
        skipped = max(layout.header - start, 0)
        rows = _cells(chain(head[skipped:], lines), start + skipped, origin, delimiter, spaced=spaced)
        if layout.header:
            layout = Layout(next(rows)[1], layout.header)
    else:
        sample = grid.filled_rows(islice(_reports(head, start), grid.SAMPLE_ROWS))
        layout = grid.one_column(sample, origin, columns)
        rows = _reports(chain(head, lines), start)
    return Records(origin, grid.named_rows(rows, layout, origin))


def _table(
    head: list[str], start: int, delimiters: str, origin: Origin, columns: Columns
) -> tuple[str, Layout] | None:
    """The delimiter and layout of a file with several columns; None if each line is a report."""
    samples = {delimiter: _sample(head, start, origin, delimiter) for delimiter in delimiters}
    if columns.header is not False:
        named = [
            (d, layout) for d, sample in samples.items() if (layout := grid.named_table(sample, columns))
        ]
        if named:
            return min(named, key=lambda table: (table[1].header, -len(table[1].names)))
    for delimiter, sample in samples.items():
        # In a sentence a space follows a comma or semicolon; in a table it seldom does.
        spaced = sum(cell.startswith(" ") for _, cells in sample for cell in cells[1:2])
        tight = len(sample) > 1 and 2 * spaced < len(sample)
        widths = {len(cells) for _, cells in sample}
        is_table = tight and len(widths) == 1 and widths != {1}
        if (
            (tight or len(sample) > 2)
            and grid.starts_with_ids(sample)
            and not is_table
            and not columns.header
        ):
            return delimiter, Layout([KEY, TEXT])
        if is_table and (columns.header is not False or grid.starts_with_ids(sample)):
            return delimiter, grid.unnamed_table(sample, origin, columns)
    return None


def _sample(head: list[str], start: int, origin: Origin, delimiter: str) -> list[Cells]:
    sample: list[Cells] = []
    with suppress(InputError):
        for number, cells in _cells(head, start, origin, delimiter, strict=False):
            sample += grid.filled_rows([(number, cells[: limits.COLUMNS + 1])])
            if len(sample) == grid.SAMPLE_ROWS:
                break
    return sample


@cache
def _private_csv() -> Any:
    """A second instance of Python's CSV parser, whose field limit is not the one that the process shares."""
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(limits.CELL_CHARACTERS)
    return module


def _cells(
    lines: Iterable[str],
    start: int,
    origin: Origin,
    delimiter: str,
    *,
    spaced: bool = False,
    strict: bool = True,
) -> Iterator[Cells]:
    csv = _private_csv()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=strict)
    number = start
    try:
        for cells in reader:
            yield number, cells
            number = start + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.exceeded(
                origin.place(number), limits.CELL_CHARACTERS, "characters in a cell"
            ) from None
        raise InputError(
            f"{origin.place(number)}: a quote is not closed where its cell ends. "
            "Put quotes around such a cell and double those inside it."
        ) from None


def _reports(lines: Iterable[str], start: int) -> Iterator[Cells]:
    """One report a line. Quotes are CSV's only if they enclose a whole report, which may then span lines."""
    numbered = enumerate((line.removesuffix("\n") for line in lines), start)
    ahead: deque[tuple[int, str]] = deque()
    while current := ahead.popleft() if ahead else next(numbered, None):
        number, line = current
        if not line.startswith('"'):
            yield number, [line] if line.strip() else []
            continue
        parts = [line[1:]]
        while '"' not in parts[-1].replace('""', "") and len(parts) < _SAMPLE_LINES:
            if len(parts) > len(ahead):
                ahead.extend(islice(numbered, 1))
            if len(parts) > len(ahead):
                break
            parts.append(ahead[len(parts) - 1][1])
        last = parts[-1].rstrip()
        if last.endswith('"') and '"' not in last[:-1].replace('""', ""):
            line = "\n".join([*parts[:-1], last[:-1]]).replace('""', '"')
            for _ in parts[1:]:
                ahead.popleft()
        yield number, [line]
