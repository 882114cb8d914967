"""What a Hub cache knows about the files of one commit: which exist, and their checksums.

The Hub client marks absent files under `.no_exist`, and links each present one to a blob named by its
checksum. For files that are still to come or are not links, radscore keeps checksums under `.radscore`.
"""

import re
from pathlib import Path

_CHECKSUM = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")


def is_known_absent(snapshot: Path, filename: str) -> bool:
    return _absence(snapshot, filename).is_file()


def mark_absent(snapshot: Path, filename: str) -> None:
    """As the Hub client does, so that nobody asks for the file again."""
    _write(_absence(snapshot, filename), "")


def expect(snapshot: Path, filename: str, checksum: str) -> None:
    _write(_expectation(snapshot, filename), checksum)


def is_awaited(snapshot: Path, filename: str) -> bool:
    """Whether the commit is known to have a file that the cache lacks."""
    file = snapshot / filename
    return not file.is_file() and (file.is_symlink() or _expectation(snapshot, filename).is_file())


def known_checksum(file: Path) -> str | None:
    """What the file was downloaded with. None outside a cache, or if its server gave no checksum."""
    snapshot = next((folder for folder in file.parents if folder.parent.name == "snapshots"), None)
    if snapshot is None:
        return None
    mark = _expectation(snapshot, file.relative_to(snapshot).as_posix())
    # Only the first link counts: the blob may lead on to a store that names files by another hash.
    if file.is_symlink() and (blob := file.readlink()).parent.name == "blobs":
        checksum = blob.name
    else:
        checksum = mark.read_text("latin-1") if mark.is_file() else ""
    return checksum if _CHECKSUM.fullmatch(checksum) else None


def snapshot_of(file: Path, filename: str) -> Path:
    """`filename` is the file's path within its repository."""
    return file.parents[filename.count("/")]


def _absence(snapshot: Path, filename: str) -> Path:
    return snapshot.parents[1] / ".no_exist" / snapshot.name / filename


def _expectation(snapshot: Path, filename: str) -> Path:
    return snapshot.parents[1] / ".radscore" / snapshot.name / f"{filename}.checksum"


def _write(mark: Path, content: str) -> None:
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.write_text(content)
