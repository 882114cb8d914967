"""Gathering what scorers need into one folder that serves as HF_HOME anywhere.

It is a Hub cache of plain files, as the Hub client makes on a disk without links, so any way of copying it
works and nothing is stored twice.
"""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from radscore.annotators.green.prompts import SAVED_PROMPT, Prompt
from radscore.errors import StorageError
from radscore.files.writing import write_text
from radscore.inference.damage import check_checksum, check_model_files
from radscore.inference.digests import sha256
from radscore.inference.hub import Repository
from radscore.inference.model_folders import (
    CONFIG,
    TOKENIZER_CONFIG,
    model_files,
    unread_files,
    weights_entry,
)
from radscore.inference.snapshots import expect, is_known_absent, mark_absent, snapshot_of
from radscore.inference.supply import STANDARD
from radscore.offline.needs import Needs, Survey, title
from radscore.pipeline.plan import Plan

_TOKEN_FILES = ("token", "stored_tokens")


@dataclass(frozen=True)
class Download:
    folder: Path
    needs: dict[str, Needs]  # by scorer

    @property
    def left_outside(self) -> list[Path]:
        """Models given by path, which stay where they are."""
        paths = (
            checkpoint.path for needs in self.needs.values() for checkpoint in needs.checkpoints.values()
        )
        return list(dict.fromkeys(path for path in paths if not path.resolve().is_relative_to(self.folder)))

    @property
    def size(self) -> int:
        files = [file for part in ("hub", "assets") for file in (self.folder / part).rglob("*")]
        return sum(file.lstat().st_size for file in files if file.is_file())


def download(plan: Plan, folder: Path) -> Download:
    """Goes on past whatever cannot be had. A second call fetches only what the folder still lacks."""
    folder = folder.expanduser().resolve()
    supply = _IntoFolder(folder)
    with _writing(folder):
        _refuse_a_working_cache(folder)
        folder.mkdir(parents=True, exist_ok=True)
    needs = {title(scorer): supply.needs(scorer) for scorer in plan.scorers.values()}
    if not any(each.missing for each in needs.values()) or not any(supply.partial.rglob("*.incomplete")):
        shutil.rmtree(supply.partial, ignore_errors=True)

    for value in (value for each in needs.values() for value in each.settings.values()):
        if isinstance(value, Prompt) and value.name == "published":
            write_text(supply.assets / SAVED_PROMPT, value.template)
    return Download(folder, needs)


def _refuse_a_working_cache(folder: Path) -> None:
    if any((folder / name).is_file() for name in _TOKEN_FILES):
        raise StorageError(f"{folder} holds a Hub token, which would travel with it. Choose another folder.")
    if any(path.is_symlink() for path in folder.glob("hub/*/snapshots/**/*")):
        raise StorageError(
            f"{folder} holds a Hub cache made of links, which not every copy keeps. Choose another folder; "
            "with HF_HOME set to this one, its files are reused."
        )


class _IntoFolder(Survey):
    """Copies what the user's own cache has, and downloads the rest straight into the folder."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self.partial = home / ".radscore-partial"

    @property
    def cache(self) -> Path:
        return self._home / "hub"

    @property
    def assets(self) -> Path:
        return self._home / "assets" / "radscore"

    def file(self, repository: Repository, filename: str) -> Path | None:
        # A folder's config has to come from the commit that the rest of that folder will come from.
        any_commit = filename != CONFIG or repository.commit(self.cache) is None
        if any_commit and (cached := repository.cached_file(STANDARD.cache, filename)):
            return self._copy(repository, filename, cached)
        return super().file(repository, filename)

    def folder(self, repository: Repository, *, weights: bool, tokenizer: bool = True) -> Path | None:
        cached = repository.cached_folder(STANDARD.cache, weights=weights, tokenizer=tokenizer)
        if cached is None:
            return super().folder(repository, weights=weights, tokenizer=tokenizer)
        own = model_files(cached, weights=weights, tokenizer=tokenizer)
        check_model_files(own, unread=unread_files(own, weights=weights))  # before they get checksums
        folder = self._copy(repository, CONFIG, cached / CONFIG).parent
        index = [entry] if weights and (entry := weights_entry(cached)) else []
        files = dict.fromkeys([*own, *index])
        for file in files:
            expect(folder, file.name, sha256(file))
        for file in files:
            if not (folder / file.name).is_file() or sha256(folder / file.name) != sha256(file):
                self._copy(repository, file.name, file)
        if is_known_absent(cached, TOKENIZER_CONFIG):
            mark_absent(folder, TOKENIZER_CONFIG)
        return folder

    def commit(self, repository: Repository) -> str | None:
        return repository.commit(self.cache) or repository.commit(STANDARD.cache)

    def checksum(self, repository: Repository, filename: str, revision: str) -> str | None:
        if snapshot := _snapshot_that_knows(repository, filename, revision):
            return sha256(snapshot / filename) if (snapshot / filename).is_file() else None
        return super().checksum(repository, filename, revision)

    def download(self, repository: Repository, filename: str, revision: str) -> Path | None:
        if snapshot := _snapshot_that_knows(repository, filename, revision):
            cached = snapshot / filename
            return self._copy(repository, filename, cached) if cached.is_file() else None
        staging = self._staging(repository, filename)
        if (file := repository.download(staging, filename, revision)) is None:
            return None
        with _writing(self._home):
            kept = self._keep(repository, filename, file, file.resolve())
        shutil.rmtree(staging, ignore_errors=True)
        return kept

    def _copy(self, repository: Repository, filename: str, cached: Path) -> Path:
        check_checksum(cached)
        copy = self._staging(repository, filename).with_suffix(".copy")
        with _writing(self._home):
            copy.parent.mkdir(exist_ok=True)
            try:
                shutil.copyfile(cached, copy)
                return self._keep(repository, filename, cached, copy)
            finally:
                copy.unlink(missing_ok=True)  # on a full disk, it would leave no room for smaller files

    def _keep(self, repository: Repository, filename: str, original: Path, whole: Path) -> Path:
        """The folder has one snapshot for each revision, so adding a file never hides another."""
        commit = repository.commit(self.cache) or snapshot_of(original, filename).name
        snapshot = repository.snapshot(self.cache, commit)
        (snapshot / filename).parent.mkdir(parents=True, exist_ok=True)
        repository.set_commit(self.cache, commit)
        expect(snapshot, filename, sha256(original))
        return whole.replace(snapshot / filename)

    def _staging(self, repository: Repository, filename: str) -> Path:
        return self.partial / hashlib.sha256(f"{repository.name}/{filename}".encode()).hexdigest()[:12]


def _snapshot_that_knows(repository: Repository, filename: str, commit: str) -> Path | None:
    """In the user's own cache: one that has the file, or has found that there is none."""
    for snapshot in repository.snapshots(STANDARD.cache):
        if snapshot.name == commit and (
            (snapshot / filename).is_file() or is_known_absent(snapshot, filename)
        ):
            return snapshot
    return None


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except StorageError:
        raise
    except OSError as error:
        raise StorageError(f"Cannot write to {folder}: {error.strerror or error}.") from error
