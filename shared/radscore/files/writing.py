"""Writing results so that a file is always whole and users' text stays text."""

import csv
import io
import logging
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from radscore.errors import OptionError, RadscoreError, StorageError

logger = logging.getLogger("radscore")

_NAME_CHARACTERS_KEPT = 50  # a name may have 255 bytes
_HIDDEN_PARTIAL = re.compile(r"\.[0-9a-f]{12,32}\.partial")
# A spreadsheet runs a cell that starts with one of these. The quote is here so that escaping can be undone.
_NEEDS_QUOTE = ("=", "+", "-", "@", "\t", "\r", "'")


@contextmanager
def replacing(path: Path, *, private: bool = False, keep_partial: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete.

    A private one is its owner's alone from the start, whatever the mode of the file that it replaces.
    With `keep_partial`, what was written before a failure stays beside it, under a name that says so.
    """
    mode = 0o600 if private else 0o666
    target = Path(os.path.realpath(path))
    shown = target.name[:_NAME_CHARACTERS_KEPT] if keep_partial else ""
    partial = target.with_name(shown + _partial_name())
    with _explaining_failure(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if target.exists() and not private:
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            if keep_partial and partial.exists() and partial.stat().st_size:
                logger.warning(f"What was written so far is in {partial}.")
            else:
                partial.unlink(missing_ok=True)


def _partial_name() -> str:
    return f".{uuid.uuid4().hex[:12]}.partial"


def is_leftover(path: Path) -> bool:
    """Whether this is what a kill during `replacing` leaves. Other programs have .partial files too."""
    return bool(_HIDDEN_PARTIAL.fullmatch(path.name))


def check_writable(
    path: str | os.PathLike[str],
    inputs: Iterable[str | os.PathLike[str] | None] = (),
    *,
    folder: bool = False,
) -> None:
    """Refuse, before the work is done, an output that cannot be written or would replace one of `inputs`.

    With `folder`, the output is a folder to put files in. Either may lie in folders that do not exist yet.
    Nothing is left behind.
    """
    with _explaining_failure(path):
        target = Path(os.path.realpath(path))
        nearest = next(place for place in (target, *target.parents) if _exists(place))
        if nearest == target:
            if any(file and Path(file).exists() and target.samefile(file) for file in inputs):
                raise OptionError(f"{path} is being read, so it cannot be an output.")
            if not (target.is_dir() if folder else target.is_file()):
                raise StorageError(
                    f"Cannot write {path}: it is not {'a folder' if folder else 'a plain file'}."
                )
            nearest = target if folder else target.parent
        # Permission bits say nothing of a full disk, a quota or what a file server allows.
        # On Windows, `tempfile` answers a refusal by trying two billion other names.
        trial = nearest / _partial_name()
        try:
            trial.write_bytes(b"\0")
        finally:
            trial.unlink(missing_ok=True)


def _exists(path: Path) -> bool:
    """`Path.exists` hides a loop of links, and a file that stands where a folder should."""
    try:
        path.stat()
    except FileNotFoundError:
        return False
    return True


@contextmanager
def _explaining_failure(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except RadscoreError:
        raise
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """Numbers keep every digit, None is an empty cell, and text never becomes a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(_NEEDS_QUOTE) or cell.lstrip().startswith(_NEEDS_QUOTE) else cell
