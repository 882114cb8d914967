"""Finding weights by Hub name or local path. What is already in the Hub cache costs no request."""

import os
import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import ParamSpec

from radscore.errors import RadscoreError, WeightsError
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.damage import check_checksum, check_model_files
from radscore.inference.hub import WEIGHT_SUFFIXES, Repository
from radscore.inference.model_folders import CONFIG, lacking, model_files, unread_files
from radscore.inference.supply import current_supply

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_found: ContextVar[dict[Hashable, Checkpoint]] = ContextVar("found")

Search = ParamSpec("Search")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except RadscoreError:
        raise
    except OSError as error:
        raise WeightsError(f"Cannot read {error.filename}: {error.strerror}.") from error


@contextmanager
def found_once() -> Iterator[None]:
    """Within this, a model is looked for once, so a run's signatures and annotations name the same files."""
    token = _found.set({})
    try:
        yield
    finally:
        _found.reset(token)


def _remembered(find: Callable[Search, Checkpoint]) -> Callable[Search, Checkpoint]:
    @wraps(find)
    def recall(*arguments: Search.args, **options: Search.kwargs) -> Checkpoint:
        found, key = _found.get({}), (find, arguments, *options.items())
        if key not in found:
            found[key] = find(*arguments, **options)
        return found[key]

    return recall


@dataclass(frozen=True)
class Source:
    """A Hub repository or a local path, as the user or a default named it."""

    name: str
    revision: str | None = None
    option: str = "model"  # the scorer's option that sets `name`, for messages
    licence: str | None = None
    repo_type: str = "model"

    @property
    def local(self) -> Path | None:
        path = Path(os.path.expanduser(self.name))  # noqa: PTH111 (Path's raises for an unknown user)
        with _reading():
            if path.exists() or not _HUB_NAME.fullmatch(self.name) or self.name.endswith(WEIGHT_SUFFIXES):
                return self._existing(path, is_folder=not path.suffix)
        return None

    @_remembered
    @_reading()
    def file(self, filename: str) -> Checkpoint:
        """One file of the repository. A local path may be that file or the folder that holds it."""
        supply = current_supply()
        if local := self.local:
            found = self._existing(local / filename) if local.is_dir() else local
        else:
            found = self._repository.cached_file(supply.cache, filename) or self._obtain(
                filename, lambda: supply.file(self._repository, filename)
            )

        def whole() -> Path:
            check_checksum(found)
            return found

        return Checkpoint.of_file(supply.attempt(found, whole, is_folder=False))

    @_remembered
    @_reading()
    def folder(self, *, weights: bool = True, tokenizer: bool = True) -> Checkpoint:
        """A model in transformers' layout: its config, with its weights, its tokenizer or both."""
        supply, local = current_supply(), self.local
        found = (
            local
            or self._repository.cached_folder(supply.cache, weights=weights, tokenizer=tokenizer)
            or self._download_folder(weights, tokenizer)
        )

        def whole() -> Path:
            if absent := lacking(found, weights=weights, tokenizer=tokenizer):
                raise WeightsError(f"{self.name} has no {', '.join(absent)} (option {self.option}).")
            files = model_files(found, weights=weights, tokenizer=tokenizer)
            check_model_files(files, unread=unread_files(files, weights=weights))
            return found

        folder = supply.attempt(found, whole, is_folder=True)
        label = local.resolve().name if local else self.name.rpartition("/")[2]
        files = model_files(folder, weights=weights, tokenizer=tokenizer)
        return Checkpoint.of_folder(folder, label, files, unread=unread_files(files, weights=weights))

    @property
    def _repository(self) -> Repository:
        return Repository(self.name, self.revision or "main", self.repo_type, self.licence)

    def _existing(self, path: Path, *, is_folder: bool = False) -> Path:
        def find() -> Path:
            if not path.exists():
                raise WeightsError(f"{path} does not exist (option {self.option}).")
            return path

        return current_supply().attempt(path, find, is_folder=is_folder)

    def _download_folder(self, weights: bool, tokenizer: bool) -> Path:
        *parts, last = ["config", *["tokenizer"] * tokenizer, *["weights"] * weights]
        return self._obtain(
            f"the {', '.join(parts)} and {last}",
            lambda: current_supply().folder(self._repository, weights=weights, tokenizer=tokenizer),
            is_folder=True,
        )

    def _obtain(self, what: str, fetch: Callable[[], Path | None], *, is_folder: bool = False) -> Path:
        def find() -> Path:
            try:
                path = fetch()
            except RadscoreError:
                raise
            except Exception as error:  # the Hub client's errors share no base class across its versions
                raise self._unavailable(what, _cause(error)) from error
            if path is None:
                raise self._unavailable(what, f"the repository has no {CONFIG if is_folder else 'such file'}")
            return path

        need = (self.name, self.revision, self.repo_type, what)
        return current_supply().attempt(need, find, is_folder=is_folder)

    def _unavailable(self, what: str, cause: str) -> WeightsError:
        revision = f" at revision {self.revision}" if self.revision else ""
        return WeightsError(
            f"Cannot get {what} from {self.name}{revision} ({cause}). Fetch it with `radscore download` "
            f"where the Hub is reachable, or give its path as the option `{self.option}` "
            f"(--option SCORER.{self.option}=PATH)."
        )


def _cause(error: Exception) -> str:
    from huggingface_hub.errors import OfflineModeIsEnabled, RevisionNotFoundError

    if isinstance(error, OfflineModeIsEnabled):
        return "it is not in the cache, and HF_HUB_OFFLINE is set"
    if isinstance(error, RevisionNotFoundError):
        return "the repository has no such revision"
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403):  # also the answer for a repository that does not exist
        return (
            f"the Hub answered {status}; check the name and, if it is gated, accept its terms and run "
            "`hf auth login`"
        )
    if status:
        return f"the Hub answered {status}"
    return str(error).partition("\n")[0].rstrip(".") or type(error).__name__
