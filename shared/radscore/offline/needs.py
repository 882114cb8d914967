"""Everything that a scorer needs, learnt by letting it look for its own files."""

import tempfile
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path

from radscore.errors import ModelError, RadscoreError
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.model_folders import CONFIG, WEIGHTS
from radscore.inference.runtime import Runtime
from radscore.inference.supply import Supply, supplied_by
from radscore.scorers.base import Scorer
from radscore.scorers.green import Green


@dataclass
class Needs:
    missing: list[str] = field(default_factory=list)  # one message for each thing
    settings: dict[str, object] = field(default_factory=dict)  # the scorer's, if nothing is missing

    @property
    def checkpoints(self) -> dict[str, Checkpoint]:
        return {name: value for name, value in self.settings.items() if isinstance(value, Checkpoint)}


class Survey(Supply):
    """A scorer stops at the first thing that it lacks.

    So it is asked again, and gets an empty file or folder in place of that thing, until it reaches its end.
    Those only ever pass through `settings`, whose result is then thrown away.
    """

    def needs(self, scorer: Scorer) -> Needs:
        needs = Needs()
        self._failed: set[Hashable] = set()
        with tempfile.TemporaryDirectory() as scratch, supplied_by(self):
            self._empty = _empty_model(Path(scratch))
            scorer = _past_the_prompt(scorer, Path(scratch, "prompt.txt"), needs)
            while True:
                known = len(self._failed)
                try:
                    settings = scorer.settings(Runtime())
                except Exception as error:
                    if len(self._failed) > known:
                        needs.missing.append(str(error))
                        continue
                    if known:  # It tried to read an empty file, which can raise anything.
                        needs.missing[-1] += " Once it is there, it may name further files."
                    elif isinstance(error, RadscoreError):
                        needs.missing.append(str(error))
                    else:
                        raise
                    return needs
                return needs if needs.missing else Needs([], settings)

    def attempt(self, need: Hashable, find: Callable[[], Path], *, is_folder: bool) -> Path:
        if need in self._failed or (isinstance(need, Path) and need.is_relative_to(self._empty)):
            return self._empty if is_folder else self._empty / CONFIG
        try:
            return find()
        except RadscoreError:
            self._failed.add(need)
            raise


def _empty_model(folder: Path) -> Path:
    for name in (CONFIG, "vocab.txt", WEIGHTS[0]):
        (folder / name).touch()
    return folder


def _past_the_prompt(scorer: Scorer, substitute: Path, needs: Needs) -> Scorer:
    """GREEN's prompt is the one need that is not a model's file."""
    if isinstance(scorer, Green):
        try:
            scorer.annotator()
        except ModelError as error:
            needs.missing.append(str(error))
            substitute.write_text("{reference} {candidate}")
            return replace(scorer, prompt=str(substitute))
    return scorer


def title(scorer: Scorer) -> str:
    """The name that users know it by."""
    first, *others = scorer.spec.names
    return first.rpartition("-")[0] if others and first[-1].isdigit() else first
