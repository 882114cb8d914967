"""The flags of the commands that score a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from radscore.cli.file_options import column_options
from radscore.cli.options import (
    RESAMPLING_FLAGS,
    SCORER_FLAGS,
    Flags,
    Function,
    flag_group,
    runtime_options,
    scorer_settings,
)
from radscore.files.reading import Columns
from radscore.inference.runtime import Runtime
from radscore.workflows.request import OUTPUT_MODES, RESULTS_FOLDER, Request, sets_intervals

_PATH = click.Path(path_type=Path)
_INPUT_FLAGS: Flags = {
    "filepath": ("--filepath", {"type": _PATH, "help": "A file of predictions with their references."}),
    "predictions": (
        "--predictions",
        {"type": _PATH, "help": "A file of generated reports, with --references."},
    ),
    "references": ("--references", {"type": _PATH, "help": "A file of references, with --predictions."}),
}
_OUTPUT_FLAGS: Flags = {
    "bootstrap_ci": ("--bootstrap-ci", {"is_flag": True, "help": "Add a bootstrap interval to each score."}),
    "output_mode": (
        "--output-mode",
        {"type": click.Choice(OUTPUT_MODES), "help": "Save a CSV for this file, or add to its experiment's."},
    ),
    "results_dir": (
        "--results-dir",
        {"type": _PATH, "metavar": "DIRECTORY", "help": f"Where CSV files go. Default: {RESULTS_FOLDER}."},
    ),
    "skip_existing": (
        "--skip-existing",
        {"is_flag": True, "help": "Reuse saved scores whose inputs and settings are the same."},
    ),
}
input_options = flag_group("inputs", dict, _INPUT_FLAGS)
GREEN_FLAG = click.option("--compute-green", is_flag=True, help="Add GREEN to the scorers.")


def job_options(*, without: Sequence[str] = ()) -> Function:
    """Gives a command `as_json`, and what `request_and_settings` takes."""
    scoring = {name: flag for name, flag in SCORER_FLAGS.items() if name not in without}
    decorators: list[Function] = [
        input_options,
        flag_group("scoring", dict, scoring | RESAMPLING_FLAGS),
        flag_group("outputs", dict, _OUTPUT_FLAGS),
        click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of the table."),
        column_options,
        runtime_options,
    ]

    def decorate(command: Function) -> Function:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def input_files(inputs: dict[str, Any]) -> tuple[Path, Path | None]:
    """From what `input_options` gives: the file of pairs or predictions, and that of references."""
    filepath, predictions, references = (inputs[name] for name in _INPUT_FLAGS)
    if bool(filepath) == bool(predictions) or (predictions and not references):
        raise click.UsageError("Give either --filepath, or --predictions with --references.")
    return filepath or predictions, references


def request_and_settings(
    *,
    saves: bool,
    inputs: dict[str, Any],
    scoring: dict[str, Any],
    outputs: dict[str, Any],
    columns: Columns,
    runtime: Runtime,
) -> tuple[Request, dict[str, Any]]:
    """With `saves`, results are saved even if no flag asks for it."""
    filepath, references = input_files(inputs)
    saves = saves or outputs["skip_existing"] or outputs["results_dir"] is not None
    request = Request(
        filepath=filepath,
        references=references,
        columns=columns,
        bootstrap_ci=outputs["bootstrap_ci"] or sets_intervals(scoring),
        output_mode=outputs["output_mode"] or ("per-file" if saves else None),
        skip_existing=outputs["skip_existing"],
        results_dir=outputs["results_dir"] or RESULTS_FOLDER,
    )
    return request, scorer_settings(scoring) | vars(runtime)
