"""Unpacking a model archive once, safely, beside the Hub cache."""

import atexit
import gzip
import json
import lzma
import ntpath
import os
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

from radscore.errors import WeightsError
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.digests import sha256
from radscore.inference.supply import current_supply

MAX_UNPACKED_BYTES = 16 << 30
MAX_MEMBERS = 1000
MAX_DEPTH = 32
MAX_EXPANSION = 100  # weights hardly shrink at all
_ALLOWED_TO_ANY_ARCHIVE = 16 << 20
_MAX_HEADER_BYTES = 1 << 16
_BLOCK = 1 << 20
_DAMAGE = (
    tarfile.TarError,
    gzip.BadGzipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    ValueError,
    RecursionError,
)


def unpacked(archive: Checkpoint) -> Path:
    """A folder with the archive's files. It appears whole or not at all, and is made again if damaged."""
    folder = current_supply().assets / "unpacked" / archive.fingerprint
    try:
        if not _is_intact(folder):
            _unpack_for_all(archive.path, folder)
    except WeightsError:
        raise
    except (OSError, NotImplementedError):  # the second from a file system without locks
        return _unpacked_for_this_process(archive)
    return folder


def _is_intact(folder: Path) -> bool:
    """A folder with no listing beside it can only be trusted."""
    listing = folder.with_suffix(".json")
    if not (folder.is_dir() and listing.exists()):
        return folder.is_dir()
    try:
        return listing.read_bytes() == _listing(folder)
    except OSError:
        return False


def _listing(folder: Path) -> bytes:
    files = [file for file in folder.rglob("[!.]*") if file.is_file()]  # file managers add hidden ones
    digests = {file.relative_to(folder).as_posix(): sha256(file) for file in files}
    return json.dumps(digests, sort_keys=True).encode()


def _unpack_for_all(archive: Path, folder: Path) -> None:
    from filelock import FileLock

    if not archive.stat().st_size:
        raise WeightsError(f"{archive} is empty. Fetch it again.")
    partial = folder.with_suffix(".partial")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if _is_intact(folder):
            return
        for leftover in (partial, folder):
            shutil.rmtree(leftover, ignore_errors=True)
        try:
            _extract(archive, partial)
            folder.with_suffix(".json").write_bytes(_listing(partial))
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


@cache
def _unpacked_for_this_process(archive: Checkpoint) -> Path:
    """For a cache that is read-only or full."""
    try:
        folder = Path(tempfile.mkdtemp(prefix="radscore-"))
        atexit.register(_remove_own, folder, os.getpid())
        try:
            _extract(archive.path, folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    except WeightsError:
        raise
    except OSError as error:
        raise WeightsError(
            f"Cannot unpack {archive.path} into {current_supply().assets} or a temporary folder: "
            f"{error.strerror or error}. Set HF_ASSETS_CACHE to a folder that has room."
        ) from error
    return folder


def _remove_own(folder: Path, process: int) -> None:
    """A forked child inherits exit handlers, while its parent still needs the folder."""
    if os.getpid() == process:
        shutil.rmtree(folder, ignore_errors=True)


class _Header(tarfile.TarInfo):
    def _proc_member(self, tar: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. It would read a long name or other extra header whole."""
        if not self.isfile() and self.size > _MAX_HEADER_BYTES:
            raise ValueError("an oversized header")
        return super()._proc_member(tar)  # type: ignore[misc]


def _extract(archive: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    try:
        with tarfile.open(archive, tarinfo=_Header) as tar:
            for member in _safe_members(tar, archive):
                if member.isfile() and (content := tar.extractfile(member)):
                    target = folder / member.name
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(content, file, _BLOCK)
            # tarfile stops before the end of the compressed stream, where the checksum is.
            if len(tar.fileobj.read(_ALLOWED_TO_ANY_ARCHIVE)) == _ALLOWED_TO_ANY_ARCHIVE:
                raise ValueError("data after the last file")
    except _DAMAGE as error:
        raise WeightsError(f"{archive} is cut short, damaged or no archive. Fetch it again.") from error


def _safe_members(tar: tarfile.TarFile, archive: Path) -> Iterator[tarfile.TarInfo]:
    limit = min(MAX_UNPACKED_BYTES, max(_ALLOWED_TO_ANY_ARCHIVE, MAX_EXPANSION * archive.stat().st_size))
    size = 0
    for count, member in enumerate(tar, start=1):
        size += abs(member.size)
        name = PureWindowsPath(member.name)  # knows both kinds of separator
        if count > MAX_MEMBERS or size > limit or len(name.parts) > MAX_DEPTH:
            raise WeightsError(
                f"{archive} is larger than any model: it holds over {MAX_MEMBERS} files, {MAX_DEPTH} levels "
                f"of folders or {limit / 1e6:,.0f} MB."
            )
        paths = [name]
        if member.issym() or member.islnk():
            start = name.parent if member.issym() else PureWindowsPath()
            paths.append(PureWindowsPath(ntpath.normpath(start / member.linkname)))
        if any(path.anchor or ".." in path.parts for path in paths):
            raise WeightsError(f"{archive} holds a path or link outside its folder: {member.name!r}.")
        yield member
