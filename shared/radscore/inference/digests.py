"""The SHA-256 of model files. A large file is read once, and its digest noted for later processes."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import time_ns
from typing import NamedTuple

from radscore.errors import WeightsError

NOTED_FROM_BYTES = 8 << 20


class _Stamp(NamedTuple):
    """Any write changes it: no program can set `changed` back."""

    size: int
    inode: int
    modified: int
    changed: int

    @classmethod
    def of(cls, path: Path) -> "_Stamp":
        status = path.stat()
        return cls(status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)

    def is_settled(self) -> bool:
        """Until its file system's clock ticks, a file can change again and keep its stamp."""
        tick = 0.02 if self.changed % 10**9 else 2
        return abs(time_ns() - self.changed) > tick * 10**9


def sha256(path: Path) -> str:
    try:
        real = path.resolve()
        stamp = _Stamp.of(real)
        return _digest(real, stamp) if stamp.is_settled() else hash_file(real)
    except OSError as error:
        raise WeightsError(f"Cannot read {path}: {error.strerror}.") from error


def has_checksum(path: Path, checksum: str) -> bool:
    """The Hub gives a large file's SHA-256 and a small one's git id. Some mirrors give a plain SHA-1."""
    digest = sha256(path)
    return checksum == digest if len(checksum) == len(digest) else checksum in _sha1s(path, digest)


def hash_file(path: Path, algorithm: str = "sha256", *, prefix: bytes = b"") -> str:
    digest = hashlib.new(algorithm, prefix, usedforsecurity=False)
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


@cache
def _sha1s(path: Path, digest: str) -> tuple[str, str]:
    """`digest` is here so that a rewritten file is read again."""
    return hash_file(path, "sha1", prefix=b"blob %d\0" % path.stat().st_size), hash_file(path, "sha1")


@cache
def _digest(path: Path, stamp: _Stamp) -> str:
    if stamp.size < NOTED_FROM_BYTES:
        return hash_file(path)
    notes = [folder / "digests" / hashlib.sha256(bytes(path)).hexdigest()[:32] for folder in _note_folders()]
    for note in notes:
        with suppress(OSError):
            content = note.read_bytes()
            if content == _sealed(content[:64], stamp):
                return content[:64].decode()
    digest = hash_file(path)
    for note in notes:
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_bytes(_sealed(digest.encode(), stamp))
            break
    return digest


def _sealed(digest: bytes, stamp: _Stamp) -> bytes:
    """A note that is stale, half written or damaged does not match its seal."""
    return b"%s %s\n" % (digest, hashlib.sha256(digest + b" %d %d %d %d" % stamp).hexdigest().encode())


def _note_folders() -> tuple[Path, Path]:
    """The second is for an HF_HOME that is read-only."""
    from huggingface_hub import constants
    from platformdirs import user_cache_path

    return Path(constants.HF_ASSETS_CACHE, "radscore"), user_cache_path("radscore", appauthor=False)
