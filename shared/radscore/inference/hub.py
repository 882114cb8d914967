"""One repository of the Hub: its place in a cache, and requests for its files."""

import errno
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from radscore.errors import WeightsError
from radscore.inference.damage import check_checksum
from radscore.inference.model_folders import TOKENIZER_CONFIG, lacking, small_files
from radscore.inference.snapshots import expect, is_awaited, is_known_absent, snapshot_of

logger = logging.getLogger("radscore")

WEIGHT_SUFFIXES = (".pth", ".pt", ".th", ".bin", ".safetensors", ".gz")
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.ENOTDIR)
_COMMIT = re.compile("[0-9a-f]{40}")
# The Hub redirects these old names to their owners, so a cache may hold either spelling.
_OWNERS = {
    "bert-base-uncased": "google-bert",
    "distilbert-base-uncased": "distilbert",
    "distilroberta-base": "distilbert",
    "roberta-base": "FacebookAI",
    "roberta-large": "FacebookAI",
}


class Published(NamedTuple):
    checksum: str
    size: int


@dataclass(frozen=True)
class Repository:
    name: str
    revision: str
    repo_type: str
    licence: str | None

    def root(self, cache: Path) -> Path:
        return cache / self._folder_name(self.name)

    def commit(self, cache: Path) -> str | None:
        """What the revision meant when this cache first met it."""
        return self._commit(self.root(cache))

    def set_commit(self, cache: Path, commit: str) -> None:
        if self.commit(cache) is None:
            reference = self.root(cache) / "refs" / self.revision
            reference.parent.mkdir(parents=True, exist_ok=True)
            # A name that is cut short would hide the files.
            reference.with_name(".partial").write_text(commit)
            reference.with_name(".partial").replace(reference)

    def snapshot(self, cache: Path, commit: str) -> Path:
        return self.root(cache) / "snapshots" / commit

    def snapshots(self, cache: Path) -> Iterator[Path]:
        """The revision's folders in a cache, under each spelling that the Hub takes for this repository."""
        if commit := self.commit(cache):
            yield self.snapshot(cache, commit)
        short = self.name.rpartition("/")[2]
        names = [short, f"{_OWNERS[short]}/{short}"] if short in _OWNERS else []
        spellings = {self._folder_name(n).casefold() for n in (names if self.name in names else [self.name])}
        for root in sorted(root for root in cache.glob("*--*") if root.name.casefold() in spellings):
            if root != self.root(cache) and (commit := self._commit(root)):
                yield root / "snapshots" / commit

    def cached_file(self, cache: Path, filename: str) -> Path | None:
        return next((file for folder in self.snapshots(cache) if (file := folder / filename).is_file()), None)

    def cached_folder(self, cache: Path, *, weights: bool, tokenizer: bool = True) -> Path | None:
        """Other tools leave parts of models. Without its settings, WordPiece would fold case unasked."""
        for folder in self.snapshots(cache):
            settled = (folder / TOKENIZER_CONFIG).is_file() or is_known_absent(folder, TOKENIZER_CONFIG)
            unsettled = tokenizer and not settled and (folder / "vocab.txt").is_file()
            awaited = any(is_awaited(folder, name) for name in small_files(tokenizer=tokenizer))
            if not (unsettled or awaited or lacking(folder, weights=weights, tokenizer=tokenizer)):
                return folder
        return None

    def look_up(self, filename: str, revision: str) -> Published | None:
        """None if that revision has no such file."""
        from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_url

        url = hf_hub_url(self.name, filename, revision=revision, repo_type=self.repo_type)
        try:
            metadata = get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
            raise
        except errors.HfHubHTTPError as error:
            # By its status, since mirrors leave out the header by which the client knows a missing file.
            if error.response.status_code == 404:
                return None
            raise
        return Published(metadata.etag or "", metadata.size or 0)

    def download(self, cache: Path, filename: str, revision: str) -> Path | None:
        """None if that revision has no such file."""
        # Asked first because a download hides the Hub's status, and waits far longer on a silent proxy.
        if (published := self.look_up(filename, revision)) is None:
            return None
        if filename.endswith(WEIGHT_SUFFIXES):
            licence = self.licence or "see the repository's page"
            megabytes = published.size / 1e6
            logger.warning(f"Downloading {self.name}/{filename} ({megabytes:,.0f} MB). Licence: {licence}.")
        file = self._fetch(cache, filename, revision)
        if not file.is_symlink():
            expect(snapshot_of(file, filename), filename, published.checksum)
        try:
            check_checksum(file)  # the client checks only the size
        except WeightsError:
            file.resolve().unlink()
            raise OSError(f"the server sent a {filename} that does not have its checksum") from None
        return file

    def _fetch(self, cache: Path, filename: str, revision: str) -> Path:
        from huggingface_hub import hf_hub_download

        try:
            return Path(
                hf_hub_download(
                    self.name, filename, revision=revision, repo_type=self.repo_type, cache_dir=cache
                )
            )
        except Exception as error:  # its errors share no base class, and do not name the file
            if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
                raise WeightsError(
                    f"Cannot save {self.name}/{filename} in {cache}: {error.strerror}."
                ) from error
            raise OSError(f"{filename}: {str(error) or type(error).__name__}") from error

    def _folder_name(self, name: str) -> str:
        return "--".join([f"{self.repo_type}s", *name.split("/")])

    def _commit(self, root: Path) -> str | None:
        if _COMMIT.fullmatch(self.revision):
            return self.revision
        reference = root / "refs" / self.revision
        commit = reference.read_text("latin-1").strip() if reference.is_file() else ""
        if not re.fullmatch(r"[\w.-]*", commit, re.ASCII):
            raise WeightsError(f"{reference} is damaged. Delete it and fetch the model again.")
        return commit or None
