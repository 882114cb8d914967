"""The journal beside an output: it holds finished work only for as long as that output is unfinished."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from radscore.errors import StorageError
from radscore.files.writing import is_leftover, write_text
from radscore.inference.store import FILE_NAME, Store

# A journal without this file is the user's, and is never removed.
_MARK = "temporary-journal.txt"


def beside(output: Path) -> Path:
    return Path(f"{output}.journal")


@contextmanager
def temporary(folder: Path) -> Iterator[Path]:
    """Lets `discard` remove the journal that is begun in `folder`. An empty one goes in any case."""
    if not (folder / FILE_NAME).exists():
        write_text(folder / _MARK, "radscore removes this folder when the command that made it succeeds.\n")
    try:
        yield folder
    finally:
        with suppress(StorageError):
            if not ((folder / FILE_NAME).exists() and Store(folder).contents(0)):
                discard(folder)


def keep(folder: Path) -> None:
    with suppress(OSError):
        (folder / _MARK).unlink()


def discard(folder: Path) -> None:
    if (folder / _MARK).exists():
        # The mark goes last, so that a kill leaves what the next run removes.
        with suppress(OSError):
            ours = [folder / name for name in (FILE_NAME, f"{FILE_NAME}-journal", _MARK)]
            for file in (*filter(is_leftover, folder.iterdir()), *ours):
                file.unlink(missing_ok=True)
            folder.rmdir()


@contextmanager
def journal_for(output: Path) -> Iterator[Store]:
    """For work that is complete when the block ends without an error."""
    with temporary(beside(output)) as folder:
        yield Store(folder)
        discard(folder)
