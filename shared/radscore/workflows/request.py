"""What to read and where its results go."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from radscore.errors import OptionError, unknown
from radscore.files.reading import Columns, PairTable, read_pairs
from radscore.files.reading.formats import FilePath
from radscore.files.results import ResultFile, Source
from radscore.stats import INTERVAL_SETTINGS
from radscore.workflows import tracking

OUTPUT_MODES = ("per-file", "per-experiment")
RESULTS_FOLDER = "results"
_INPUTS_FOLDER = "outputs"
_SHARED_STEM = "leaderboard"


@dataclass(frozen=True, kw_only=True)
class Request:
    filepath: FilePath
    references: FilePath | None = None
    columns: Columns = field(default_factory=Columns)
    bootstrap_ci: bool = False
    output_mode: str | None = "per-file"  # None saves nothing
    skip_existing: bool = False
    results_dir: FilePath = RESULTS_FOLDER
    wandb_project: str | None = None
    wandb_name: str | None = None

    def __post_init__(self) -> None:
        if self.output_mode is not None and self.output_mode not in OUTPUT_MODES:
            raise unknown("output mode", self.output_mode, OUTPUT_MODES)
        if self.skip_existing and self.output_mode is None:
            raise OptionError("skip_existing needs an output mode, to know where results are saved.")
        if self.wandb_project:
            tracking.check_installed()
        elif self.wandb_name:
            raise OptionError("A name for Weights & Biases needs a project too.")

    def read(self, fields: Sequence[str] = (), *, need_references: bool = True) -> PairTable:
        return read_pairs(
            self.filepath,
            self.references,
            columns=self.columns,
            fields=fields,
            need_references=need_references,
        )

    @property
    def source(self) -> Source:
        """Paths start at the folder that holds the results folder, so that a project can be moved."""
        project = _absolute(Path(self.results_dir).expanduser()).parent
        paths = {"file": self.filepath, "references": self.references}
        source = {name: _path_from(project, path).as_posix() for name, path in paths.items() if path}
        # One file can hold several systems or splits.
        flags = asdict(self.columns)
        chosen = [f"{flag}={flags[flag]}" for flag in ("prediction", "reference", "sheet") if flags[flag]]
        return source | ({"selection": " ".join(chosen)} if chosen else {})

    def result_file(self, ending: str) -> ResultFile:
        """outputs/<experiment>/<dataset>/ gives results/<experiment>/<dataset>/."""
        path = _path_from(Path.cwd(), self.filepath)
        folders = path.parent.parts
        start = max((n + 1 for n, name in enumerate(folders) if name == _INPUTS_FOLDER), default=len(folders))
        below, results = folders[start:], Path(self.results_dir).expanduser()
        if self.output_mode == "per-experiment":
            return ResultFile(results.joinpath(*below[:2]), _SHARED_STEM, ending, self.source, shared=True)
        stem = f"file-{path.stem}" if path.stem.casefold().startswith(_SHARED_STEM) else path.stem
        return ResultFile(results.joinpath(*below), stem, ending, self.source, shared=False)


def sets_intervals(settings: Mapping[str, Any]) -> bool:
    """Whoever says how intervals are drawn wants them."""
    return any(settings.get(name) is not None for name in INTERVAL_SETTINGS)


def _absolute(path: FilePath) -> Path:
    # Links are not followed: outputs/ is often one to a scratch disk.
    return Path(os.path.normpath(Path(path).absolute()))


def _path_from(folder: Path, path: FilePath) -> Path:
    absolute = _absolute(path)
    return absolute.relative_to(folder) if absolute.is_relative_to(folder) else absolute
