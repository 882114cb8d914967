"""Where Hub files are kept, and what happens when one is not there."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from radscore.inference.hub import Repository
from radscore.inference.model_folders import CONFIG, WEIGHTS, small_files, weight_files
from radscore.inference.snapshots import expect, is_known_absent, mark_absent


class Supply:
    """Downloads into the standard cache. `radscore download` and `radscore verify` have their own."""

    @property
    def cache(self) -> Path:
        from huggingface_hub import constants

        return Path(constants.HF_HUB_CACHE)

    @property
    def assets(self) -> Path:
        from huggingface_hub import constants

        return Path(constants.HF_ASSETS_CACHE, "radscore")

    def attempt(self, need: Hashable, find: Callable[[], Path], *, is_folder: bool) -> Path:
        """Every search that can fail passes through here."""
        return find()

    def file(self, repository: Repository, filename: str) -> Path | None:
        """For a file that is not in the cache. None if the repository has no such file."""
        from huggingface_hub.errors import RevisionNotFoundError

        # Asking for `main` again would move it, and hide the files that the cache already has.
        if (commit := self.commit(repository)) and commit != repository.revision:
            with suppress(RevisionNotFoundError):
                if found := self.download(repository, filename, commit):
                    return found
        return self.download(repository, filename, repository.revision)

    def folder(self, repository: Repository, *, weights: bool, tokenizer: bool = True) -> Path | None:
        """For a model that is not whole in the cache. All its files come from one commit."""
        commit = repository.commit(self.cache)
        begun = repository.snapshot(self.cache, commit) / CONFIG if commit else None
        config = begun if begun and begun.is_file() else self.file(repository, CONFIG)
        if config is None:
            return None
        folder = config.parent

        def is_settled(name: str) -> bool:
            return (folder / name).is_file() or is_known_absent(folder, name)

        def obtain(name: str) -> bool:
            if not is_settled(name) and not self.download(repository, name, folder.name):
                mark_absent(folder, name)
            return (folder / name).is_file()

        # All are noted before any is fetched: after an interruption, some of them would pass for a tokenizer.
        for name in [name for name in small_files(tokenizer=tokenizer) if not is_settled(name)]:
            if (checksum := self.checksum(repository, name, folder.name)) is None:
                mark_absent(folder, name)
            else:
                expect(folder, name, checksum)
        for name in small_files(tokenizer=tokenizer):
            obtain(name)
        if weights and any(map(obtain, WEIGHTS)):
            for shard in weight_files(folder):
                obtain(shard.name)
        return folder

    def commit(self, repository: Repository) -> str | None:
        return repository.commit(self.cache)

    def checksum(self, repository: Repository, filename: str, revision: str) -> str | None:
        """None if that revision has no such file."""
        published = repository.look_up(filename, revision)
        return published.checksum if published else None

    def download(self, repository: Repository, filename: str, revision: str) -> Path | None:
        return repository.download(self.cache, filename, revision)


STANDARD = Supply()
_current = ContextVar("supply", default=STANDARD)


def current_supply() -> Supply:
    return _current.get()


@contextmanager
def supplied_by(supply: Supply) -> Iterator[None]:
    token = _current.set(supply)
    try:
        yield
    finally:
        _current.reset(token)
