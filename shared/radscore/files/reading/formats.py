"""Opening a file as the format that its content has."""

import io
import os
import re
import stat
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from radscore.errors import InputError, RadscoreError
from radscore.files.reading import limits
from radscore.files.reading.columns import Columns, fold
from radscore.files.reading.delimited import read_delimited
from radscore.files.reading.json_records import read_json
from radscore.files.reading.records import Records
from radscore.files.reading.text import BLOCK_BYTES, read_lines

FilePath = str | os.PathLike[str]

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\n\s*"')
_PACKED = {b"PAR1": "Parquet file", b"PK\x03\x04": "xlsx workbook"}
# These would otherwise fail obscurely or, worse, pass for one report a line.
_OTHER_SUFFIXES = {
    *(".xls", ".xlsb", ".ods", ".doc", ".docx", ".rtf", ".pdf", ".xml", ".html", ".yaml", ".yml"),
    *(".pkl", ".pickle", ".npy", ".npz", ".pt", ".arrow", ".feather", ".gz", ".bz2", ".xz", ".zst", ".zip"),
}


@contextmanager
def open_records(
    path: FilePath, columns: Columns, *, fields: Sequence[str] = (), streamed: bool = False
) -> Iterator[Records]:
    """A file's records. Every failure while they are read becomes an error free of report text."""
    with closing(_origin_and_rows(path, columns, fields, streamed)) as items:
        yield Records(next(items), items)


def _origin_and_rows(
    path: FilePath, columns: Columns, fields: Sequence[str], streamed: bool
) -> Generator[Any, None, None]:
    """A generator can replace a parser's error outright. A context manager would chain it, text and all."""
    name, packed = os.fspath(path), None
    try:
        with Path(path).open("rb") as opened:
            if opened.seekable():
                opened.seek(0)  # on macOS, /dev/stdin opens where it was last read
            packed = _PACKED.get(opened.peek(4)[:4])
            file = opened if streamed and (opened.seekable() or not packed) else _whole(opened, name)
            records = _records(file, name, packed, columns, fields, streamed)
            yield records.origin
            yield from records.rows
            return
    except RadscoreError as error:
        # A parser's own error holds the text that it failed on.
        error.__context__ = None
        raise
    except Exception as error:
        if isinstance(error, MemoryError):
            cause = "is too large for the memory that this process may use"
        elif packed and not isinstance(error, ImportError):
            cause = f"is not a readable {packed}; it may be damaged or cut short ({type(error).__name__})"
        elif isinstance(error, OSError):
            cause = f"cannot be read ({error.strerror})"
        else:
            raise
    raise InputError(f"{name}: {cause}.")


def _whole(file: io.BufferedReader, name: str) -> io.BufferedReader:
    """The file, if it is within the limit. A pipe or a device shows its size only once it is read."""
    status = os.fstat(file.fileno())
    size = status.st_size
    if not stat.S_ISREG(status.st_mode):
        held = io.BytesIO()
        while held.tell() <= limits.BYTES and (block := file.read1(BLOCK_BYTES)):
            held.write(block)
        size, file = held.tell(), io.BufferedReader(held)
        held.seek(0)
    if size > limits.BYTES:
        raise limits.exceeded(name, limits.BYTES, "bytes")
    return file


def _records(
    file: io.BufferedReader,
    name: str,
    packed: str | None,
    columns: Columns,
    fields: Sequence[str],
    streamed: bool,
) -> Records:
    suffix = Path(name).suffix.lower()
    if packed == "Parquet file":
        from radscore.files.reading.parquet import read_parquet

        return read_parquet(file, name, columns.known_names().union(map(fold, fields)), streamed=streamed)
    if suffix in _OTHER_SUFFIXES:
        raise InputError(
            f"{name}: {suffix} files are not read. Use JSON, JSON Lines, CSV, TSV, Parquet or xlsx."
        )
    if packed:
        from radscore.files.reading.workbook import read_workbook

        return read_workbook(file, name, columns)
    if suffix in (".parquet", ".xlsx"):
        raise InputError(
            f"{name}: is not really {suffix}; it may be empty, encrypted, misnamed or a Git LFS pointer."
        )
    may_be_json = suffix in _JSON_SUFFIXES or b"{" in file.peek(16)[:16]
    longest = limits.BYTES if may_be_json else limits.LINE_BYTES
    lines = read_lines(file, name, encoding=columns.encoding, longest=longest)
    head = list(islice(lines, 5))
    is_json = suffix in _JSON_SUFFIXES or _JSON_START.match("".join(line[:200] for line in head))
    return (read_json if is_json else read_delimited)(chain(head, lines), name, columns)
