"""Scoring a whole file, for `radscore` and `radscore.cli.run`."""

from collections.abc import Mapping
from typing import Any

from radscore.files.reading import Columns
from radscore.files.reading.formats import FilePath
from radscore.inference.runtime import Runtime
from radscore.pipeline.plan import Plan, ScorerChoice
from radscore.pipeline.scoring import configure_with_intervals
from radscore.scorers.base import Scorer
from radscore.scorers.protocols import PROTOCOLS
from radscore.workflows.jobs import whole_file
from radscore.workflows.outcome import Outcome, UnsavedResultsError
from radscore.workflows.request import RESULTS_FOLDER, Request, sets_intervals
from radscore.workflows.running import carry_out


def run(
    filepath: FilePath,
    scorers: ScorerChoice = None,
    *,
    references: FilePath | None = None,
    columns: Columns | None = None,
    bootstrap_ci: bool | None = None,
    output_mode: str | None = "per-file",
    results_dir: FilePath = RESULTS_FOLDER,
    skip_existing: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Score a file, save its results, print their paths, and return what `radscore --json` prints.

    Args:
        filepath: A file of pairs or, with `references`, of predictions.
        bootstrap_ci: By default, intervals are added if one of their settings is given.
        output_mode: "per-file", "per-experiment", or None to save nothing.
        **settings: `save_breakdowns`, `compute_green`, `wandb_project`, `wandb_name`, `resamples`, `seed`,
            `ci_level`, `ci_method`, and those of `radscore.score`.

    Raises:
        IncompleteRunError: A model is unavailable. The other scores are saved.
        StorageError: The results' folder cannot be written. Nothing was scored.
        UnsavedResultsError: A file could not be written after all. The error's `summary` holds the scores.
    """
    request = Request(
        filepath=filepath,
        references=references,
        columns=columns or Columns(),
        bootstrap_ci=sets_intervals(settings) if bootstrap_ci is None else bootstrap_ci,
        output_mode=output_mode,
        results_dir=results_dir,
        skip_existing=skip_existing,
        wandb_project=settings.pop("wandb_project", None),
        wandb_name=settings.pop("wandb_name", None),
    )
    outcome = score_file(request, scorers, **settings)
    for path in outcome.files:
        print(f"Saved {path}")
    try:
        outcome.conclude()
    except UnsavedResultsError as error:
        # A script that does not catch this still shows its scores.
        summary = outcome.to_dict()
        raise UnsavedResultsError(f"{error}\nThe scores are {summary['scores']}.", summary) from None
    return outcome.to_dict()


def score_file(
    request: Request, scorers: ScorerChoice, *, save_breakdowns: bool = False, **settings: Any
) -> Outcome:
    plan, runtime = configure_job(scorers, **settings)
    return carry_out(whole_file(request, plan, save_breakdowns=save_breakdowns), runtime)


def configure_job(
    scorers: ScorerChoice, *, compute_green: bool = False, **settings: Any
) -> tuple[Plan, Runtime]:
    return configure_with_intervals(with_green(scorers, settings) if compute_green else scorers, settings)


def with_green(scorers: ScorerChoice, settings: Mapping[str, Any]) -> list[str | Scorer]:
    if scorers is None:
        protocol = PROTOCOLS.get(settings.get("protocol") or "")
        scorers = protocol.scorers if protocol else "default"
    return [*([scorers] if isinstance(scorers, str | Scorer) else scorers), "GREEN"]
