"""Adding rows to a result table without losing what others have put there."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from radscore.errors import RadscoreError, StorageError
from radscore.files.reading.text import marked_encoding
from radscore.files.results.encoding import decode, encode
from radscore.files.results.rows import Row, Source
from radscore.files.writing import check_writable, replacing

logger = logging.getLogger("radscore")

MAX_BYTES = 1 << 28
_LOCK_NAME = ".radscore.lock"
_SECONDS_TO_WAIT_FOR_WRITERS = 600


class _Found(NamedTuple):
    path: Path
    content: bytes
    rows: list[Row]


@dataclass(frozen=True)
class ResultFile:
    """Where one source's rows go: `folder/<stem><ending>.csv`, or beside it if that name is taken."""

    folder: Path
    stem: str
    ending: str
    source: Source
    shared: bool  # whether other sources' rows belong in it too

    def saved_rows(self) -> list[Row]:
        """The source's rows. Files are replaced whole, so reading needs no lock."""
        with self._explaining_failure():
            return [row for row in self._find().rows if row.source == self.source]

    def check_writable(self) -> None:
        check_writable(self.folder, folder=True)
        with self._explaining_failure():
            self._find()

    def add(self, rows: Sequence[Row]) -> Path:
        from filelock import FileLock

        with self._explaining_failure():
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / _LOCK_NAME, _SECONDS_TO_WAIT_FOR_WRITERS):
                found = self._find()
                if found.content and found.content != encode(found.rows):
                    _keep_copy(found)
                merged = _merged(found, rows)
                with replacing(found.path) as file:
                    file.write(encode(merged))
        _warn_of_mixed_settings(found.path, merged, rows)
        return found.path

    def _find(self) -> _Found:
        tag = "radscore" if self.shared else hashlib.sha256(json.dumps(self.source).encode()).hexdigest()[:8]
        beside = self.folder / f"{self.stem}-{tag}{self.ending}.csv"
        if not beside.exists():
            plain = _read(self.folder / f"{self.stem}{self.ending}.csv")
            ours = plain.rows and (self.shared or all(row.source == self.source for row in plain.rows))
            if ours or not plain.content:
                return plain
        return _read(beside)

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except RadscoreError:
            raise
        except OSError as error:
            raise StorageError(f"Cannot keep results in {self.folder}: {error.strerror or error}.") from error


def _read(path: Path) -> _Found:
    if not path.exists():
        return _Found(path, b"", [])
    if path.stat().st_size > MAX_BYTES:
        raise StorageError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a result table.")
    content = path.read_bytes()
    # The details are ASCII, so it does not matter what a spreadsheet made of the other cells.
    text = content.decode(marked_encoding(content) or "ascii", errors="ignore")
    return _Found(path, content, list(decode(text, str(path))))


def _keep_copy(found: _Found) -> None:
    names = (found.path.with_name(f"{found.path.name}.{number}.bak") for number in count(1))
    copy = next(name for name in names if not name.exists())
    with replacing(copy) as file:
        file.write(found.content)
    logger.warning(
        f"{found.path} was changed by another program. That version is kept as {copy}, and the table is "
        f"written again from the {len(found.rows)} row(s) whose details column is intact."
    )


def _merged(found: _Found, rows: Sequence[Row]) -> list[Row]:
    source, inputs = rows[0].source, rows[0].inputs
    current = [row for row in found.rows if row.source != source or row.inputs == inputs]
    if len(current) < len(found.rows):
        logger.warning(f"{source['file']} has changed, so its earlier scores are removed from {found.path}.")
    by_key = {_key(row): row for row in current}
    replaced: dict[str, None] = {}
    for row in rows:
        saved = by_key.setdefault(_key(row), row)
        for name, value in row.values.items():
            if saved.values.get(name, value).signature != value.signature:
                replaced[name] = None
        by_key[_key(row)] = saved.updated_by(row)
    if replaced:
        logger.warning(f"{found.path} held {', '.join(replaced)} under another signature, now replaced.")
    return list(by_key.values())


def _key(row: Row) -> str:
    return json.dumps([row.source, row.labels], sort_keys=True)


def _warn_of_mixed_settings(path: Path, table: Sequence[Row], added: Sequence[Row]) -> None:
    """A column invites comparison, which numbers made in different ways do not bear."""
    first = added[0]
    mixed = {
        name: None
        for row in table
        if row.labels == first.labels
        for name, value in first.values.items()
        if row.values.get(name, value).signature != value.signature
    }
    if mixed:
        logger.warning(f"Rows of {path} differ in their signatures for {', '.join(mixed)}.")
