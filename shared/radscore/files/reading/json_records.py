"""JSON and JSON Lines, told apart by content since either is saved under the other's name."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from radscore.errors import InputError
from radscore.files.reading import grid, limits
from radscore.files.reading.columns import Columns, is_id_name, is_report_name, is_usual_name, name_listing
from radscore.files.reading.records import KEY, TEXT, Origin, Record, Records, Row
from radscore.files.reading.values import id_example

_NOT_SPACE = re.compile(r"\S")
_LINES_JOINED_AT_ONCE = 100  # a short line takes less memory than a string of its own


class _RepeatedKeyError(Exception):
    pass


class _SyntaxError(InputError):
    """From a first line, this may only mean that its value goes on."""


def _object(pairs: list[tuple[str, Any]]) -> Record:
    """Python's parser would keep the last value of a repeated key and lose the others in silence."""
    record = dict(pairs)
    if len(record) < len(pairs):
        raise _RepeatedKeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def read_json(lines: Iterator[str], name: str, columns: Columns) -> Records:
    numbered = enumerate(lines, 1)
    start, first = next(((number, line) for number, line in numbered if line.strip()), (1, ""))
    values: Iterator[tuple[int, Any]]
    try:
        head = list(_values(first, name, start))
    except _SyntaxError:
        values = _values(_joined(chain([first], lines), name), name, start)
    else:
        values = chain(head, chain.from_iterable(_values(line, name, number) for number, line in numbered))
    head = list(islice(values, 2))
    if len(head) == 1 and (records := _document(head[0][1], name, columns)):
        return records
    return Records(Origin(name, "line"), ((number, _record(value)) for number, value in chain(head, values)))


def _joined(lines: Iterator[str], name: str) -> str:
    parts, size = [], 0
    while part := "".join(islice(lines, _LINES_JOINED_AT_ONCE)):
        if (size := size + len(part)) > limits.BYTES:
            raise limits.exceeded(name, limits.BYTES, "bytes in one JSON value; use JSON Lines")
        parts.append(part)
    return "".join(parts)


def _values(text: str, name: str, line: int) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with the line on which it starts."""
    # Parsed, "[]" or "0," takes up to 30 times its size. Reports add too few of these signs to matter.
    if len(text) > limits.CELLS and sum(map(text.count, ",[{")) > limits.CELLS:
        raise limits.exceeded(f"{name}, line {line}", limits.CELLS, "commas and brackets in one JSON value")
    first_line, start, end = line, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            position = min(error.pos, len(text.rstrip()))
            line = first_line + text.count("\n", 0, position)
            column = position - text.rfind("\n", 0, position)
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            raise _SyntaxError(f"{name}, line {line}, column {column}: not valid JSON. {cause}.") from None
        except _RepeatedKeyError as error:
            key = name_listing(error.args) if is_usual_name(error.args[0]) else id_example(error.args[0])
            raise InputError(
                f"{name}: a key{key} is repeated in the value that starts on line {line}."
            ) from None
        except ValueError:
            raise InputError(f"{name}, line {line}: a number has too many digits.") from None
        except RecursionError:
            raise limits.exceeded(f"{name}, line {line}", limits.NESTING, "levels of nesting") from None
        if text.count("[", start, end) + text.count("{", start, end) > limits.NESTING and _too_deep(value):
            raise limits.exceeded(f"{name}, line {line}", limits.NESTING, "levels of nesting")
        yield line, value


def _too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(limits.NESTING):
        inner = chain.from_iterable(item.values() if type(item) is dict else item for item in level)
        level = [item for item in inner if type(item) is dict or type(item) is list]
    return bool(level)


def _starts_with_id(row: Any) -> bool:
    return isinstance(row, list) and len(row) > 1 and isinstance(row[0], str) and bool(id_example(row[0]))


def _record(value: Any) -> Record:
    return value if isinstance(value, dict) else {TEXT: value}


def _document(value: Any, name: str, columns: Columns) -> Records | None:
    """The records of a file that is one JSON value, or None if that value is itself one record."""
    if isinstance(value, list):
        if value and all(map(_starts_with_id, value)):
            raise InputError(
                f"{name}: its lists start with what may be an id or a first reference. "
                'Save them as {"id": "text"}, or as records with named keys.'
            )
        return Records(Origin(name, "record"), enumerate(map(_record, value), 1))
    if not isinstance(value, dict):
        return None
    lists = [
        key for key, item in value.items() if isinstance(item, list) and item and isinstance(item[0], dict)
    ]
    named = [value[key] for key in islice(value, 100) if key not in lists and is_report_name(key, columns)]
    if any(isinstance(item, str) for item in named):
        return None
    if named:
        return _document(_transposed(value, named, name), name, columns)
    if columns.sheet in lists or len(lists) == 1:
        return _document(value[columns.sheet if columns.sheet in lists else lists[0]], name, columns)
    if lists:
        raise InputError(
            f"{name}: holds {len(lists)} lists of records{name_listing(lists[:5])}. Choose with --sheet."
        )
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return _split_table(value, name)
    return Records(Origin(name, "entry"), _entries(value))


def _split_table(table: Record, name: str) -> Records:
    """From pandas' orient="split". Its index holds ids, unless it counts the rows or a column has them."""
    origin, rows, index = Origin(name, "record"), table["data"], table.get("index")
    names = grid.distinct_names([str(column) for column in table["columns"]])
    has_ids = isinstance(index, list) and len(index) == len(rows) and index != list(range(len(rows)))
    has_ids = has_ids and not any(map(is_id_name, names))

    def record(number: int, row: Any) -> Record:
        if isinstance(row, list) and len(row) != len(names):
            raise InputError(f"{origin.place(number)}: has {len(row)} values for {len(names)} columns.")
        named = dict(zip(names, row, strict=True)) if isinstance(row, list) else _record(row)
        return {KEY: table["index"][number - 1], **named} if has_ids else named

    return Records(origin, ((number, record(number, row)) for number, row in enumerate(rows, 1)))


def _entries(by_id: Record) -> Iterator[Row]:
    for number, (key, value) in enumerate(by_id.items(), 1):
        yield number, {KEY: key, **_record(value)}


def _transposed(by_column: Record, reports: list[Any], name: str) -> list[Record]:
    """Records from `{"predictions": [...], ...}` or, as pandas writes, `{"prediction": {id: text}, ...}`."""
    if all(isinstance(column, dict) for column in reports):
        by_id: dict[str, Record] = {key: {} for column in reports for key in column}
        for title, column in by_column.items():
            for key in by_id.keys() & column if isinstance(column, dict) else ():
                by_id[key][title] = column[key]
        return [{KEY: key, **record} for key, record in by_id.items()]
    if not all(isinstance(column, list) for column in reports):
        raise InputError(f"{name}: the reports at its top level must all be lists, or all be objects by id.")
    lengths = sorted({len(column) for column in reports})
    if len(lengths) > 1:
        raise InputError(f"{name}: its lists of reports differ in length ({lengths[0]} and {lengths[-1]}).")
    kept = {
        title: column
        for title, column in by_column.items()
        if isinstance(column, list) and len(column) in lengths
    }
    return [dict(zip(kept, row, strict=True)) for row in zip(*kept.values(), strict=True)]
