"""The opt-in annotation store: one SQLite file, whose transactions survive kills and parallel writers.

Annotations can always be made again, so a store that cannot be read or written costs a run time, never its
scores. docs/cache.md describes the format, which later releases must still read.
"""

import logging
import os
import shutil
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, TypeVar

from radscore.errors import StorageError
from radscore.inference.checkpoints import equivalents

logger = logging.getLogger("radscore")

Outcome = TypeVar("Outcome")

FORMAT_VERSION = 1
FILE_NAME = "annotations.sqlite"
_SECONDS_TO_WAIT_FOR_WRITERS = 600
_SECONDS_AN_ATTEMPT = 1  # Ctrl-C is not noticed while SQLite waits
# Left free for the run's results: this much, or a tenth of a small disk.
_SPARE_BYTES = 256 << 20
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS annotations (
    annotator TEXT NOT NULL,
    text_hash BLOB NOT NULL,
    payload BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (annotator, text_hash)
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
# One statement, since another process may create the table between two.
_LAYOUT = """
SELECT user_version, (SELECT count(*) FROM sqlite_master),
    (SELECT count(*) FROM pragma_table_info('annotations') WHERE name = 'text_hash')
FROM pragma_user_version
"""
# The casts keep a damaged value from being decoded as text, and then quoted in an error.
_ENTRY = """
SELECT CAST(payload AS BLOB), CAST(checksum AS INTEGER) FROM annotations WHERE annotator = ? AND text_hash = ?
"""
_ANY_ENTRY = "SELECT 1 FROM annotations WHERE annotator = ? LIMIT 1"


class Contents(NamedTuple):
    """What a store holds for one annotator."""

    annotator: str
    entries: int
    payload_bytes: int
    samples: list[tuple[bytes, int]]  # a text's hash, and the size of its payload


class Store:
    """Nothing touches the disk before the first look-up, so a run without models makes no file."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.path = Path(folder).expanduser() / FILE_NAME
        self._readable = self._writable = True

    def get(self, annotator: str, hashes: Iterable[bytes]) -> dict[bytes, bytes]:
        """The entries that are there and undamaged."""
        hashes = list(hashes)
        found: dict[bytes, bytes] = {}

        def look_up(connection: sqlite3.Connection) -> None:
            connection.execute("BEGIN")  # one lock for all look-ups
            for name in equivalents(annotator):
                if connection.execute(_ANY_ENTRY, (name,)).fetchone():
                    for text_hash in [text_hash for text_hash in hashes if text_hash not in found]:
                        row = connection.execute(_ENTRY, (name, text_hash)).fetchone()
                        if row and row[0] is not None and _checksum(name, text_hash, row[0]) == row[1]:
                            found[text_hash] = row[0]

        if self._readable:
            try:
                self._transact("read", look_up)
            except StorageError as error:
                self._readable = self._writable = False
                logger.warning(f"{error} The run goes on without it.")
        return found

    def put(self, annotator: str, payloads: Mapping[bytes, bytes], *, leave_room: bool = False) -> None:
        rows = [(annotator, key, data, _checksum(annotator, key, data)) for key, data in payloads.items()]

        def insert(connection: sqlite3.Connection) -> None:
            if leave_room and self._would_fill_disk(sum(map(len, payloads.values()))):
                raise OSError("its disk is nearly full")
            connection.executemany("INSERT OR REPLACE INTO annotations VALUES (?, ?, ?, ?)", rows)

        self._transact("write", insert)

    def put_if_possible(self, annotator: str, payloads: Mapping[bytes, bytes]) -> None:
        if payloads and self._writable:
            try:
                self.put(annotator, payloads, leave_room=True)
            except StorageError as error:
                self._writable = False
                logger.warning(f"{error} The run goes on, but saves no more annotations.")

    def contents(self, samples: int) -> list[Contents]:
        totals = "SELECT annotator, count(*), sum(length(payload)) FROM annotations GROUP BY 1 ORDER BY 1"
        first = "SELECT text_hash, length(payload) FROM annotations WHERE annotator = ? LIMIT ?"
        return self._transact(
            "read",
            lambda connection: [
                Contents(annotator, entries, size, connection.execute(first, (annotator, samples)).fetchall())
                for annotator, entries, size in connection.execute(totals).fetchall()
            ],
        )

    def _would_fill_disk(self, size: int) -> bool:
        total, _, free = shutil.disk_usage(self.path.parent)
        return total > 0 and free - size < min(_SPARE_BYTES, total // 10)  # some mounts report no sizes

    def _transact(self, action: str, work: Callable[[sqlite3.Connection], Outcome]) -> Outcome:
        try:
            return self._when_unlocked(work)
        except StorageError:
            raise
        except (OSError, sqlite3.OperationalError) as error:
            cause = getattr(error, "strerror", None) or error
            raise StorageError(f"Cannot {action} the cache {self.path}: {cause}.") from error
        except (sqlite3.DatabaseError, UnicodeDecodeError):
            # SQLite's own message may quote the file's bytes.
            raise StorageError(f"The cache {self.path} is damaged. Move it away to start anew.") from None

    def _when_unlocked(self, work: Callable[[sqlite3.Connection], Outcome]) -> Outcome:
        """A connection for each use, so that threads and forked workers never share one."""
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(mode=0o600)  # annotations say much about a patient
        deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_WRITERS
        while True:
            try:
                connection = sqlite3.connect(self.path, timeout=_SECONDS_AN_ATTEMPT)
                with closing(connection), connection:
                    self._check_format(connection)
                    return work(connection)
            except sqlite3.OperationalError as error:
                if "is locked" not in str(error) or time.monotonic() > deadline:
                    raise

    def _check_format(self, connection: sqlite3.Connection) -> None:
        version, tables, has_our_table = connection.execute(_LAYOUT).fetchone()
        if version > FORMAT_VERSION:
            raise StorageError(f"The cache {self.path} has format {version}. Upgrade radscore to read it.")
        if not tables:
            connection.executescript(_SCHEMA)
        elif version < 1 or not has_our_table:
            raise StorageError(f"{self.path} is another program's database, not a cache.")


def _checksum(annotator: str, text_hash: bytes, payload: bytes) -> int:
    """It covers the key too, since a damaged index can lead to another text's entry."""
    return zlib.crc32(payload, zlib.crc32(annotator.encode() + text_hash))
