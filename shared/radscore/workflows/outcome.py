"""What a job gave, and how it ends."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from radscore.errors import StorageError
from radscore.files.results import Value
from radscore.pipeline.result import IncompleteRunError, Result
from radscore.pipeline.run import prepare_pairs
from radscore.stats import Collapse, find_collapse, number_reports
from radscore.workflows import tracking
from radscore.workflows.jobs import Job
from radscore.workflows.sheets import OVERALL, Lines, Sheet


@dataclass(frozen=True)
class Outcome:
    job: Job
    result: Result  # of the scorers that ran
    filled: list[Lines]  # one a sheet
    reused: list[str]  # modules
    leads: bool  # among several processes, only one prints and saves
    files: list[Path]
    unsaved: list[str]  # why each other file could not be written
    interruption: KeyboardInterrupt | None

    @property
    def tables(self) -> Iterator[tuple[Sheet, Lines]]:
        return zip(self.job.sheets, self.filled, strict=True)

    @property
    def collapse(self) -> Collapse | None:
        if self.result.plan.scorers:
            return self.result.collapse
        # Every score was reused, so the run saw no references.
        job = self.job
        (predictions,), references = prepare_pairs(job.plan, [job.table.predictions], job.references)
        return find_collapse(number_reports(predictions, references))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        output: dict[str, Any] = {"n": self.result.n, **self.job.settings}
        for sheet, lines in self.tables:
            summaries = {line: _summary(self.job.size(sheet, line), values) for line, values in lines.items()}
            if sheet.part == "scores":
                output |= summaries[OVERALL]
            elif sheet.part == "conditions":
                # Two labellers may name the same condition.
                module, _ = next(iter(next(iter(sheet.lines.values())).values()))
                output.setdefault(sheet.part, {})[module] = summaries
            else:
                output[sheet.part] = summaries
        if collapse := self.collapse:
            output["collapse"] = collapse.to_dict()
        extras = {
            "caveats": list(self.job.plan.caveats),
            "missing": self.result.missing,
            "reused": self.reused,
            "files": list(map(str, self.files)),
        }
        return output | {part: content for part, content in extras.items() if content}

    def conclude(self) -> None:
        """Log to Weights & Biases, and fail for all that went wrong. Call this once the scores are shown."""
        if self.interruption:
            self.interruption.args = ("\n".join([*self.interruption.args, *self.unsaved]),)
            raise self.interruption
        failures, request = list(self.unsaved), self.job.request
        if request.wandb_project and self.leads:
            try:
                tracking.log_numbers(self.to_dict(), project=request.wandb_project, name=request.wandb_name)
            except StorageError as error:
                failures.append(str(error))
        if failures:
            missing = [str(IncompleteRunError(self.result))] if self.result.missing else []
            raise UnsavedResultsError("\n".join([*failures, *missing]), self.to_dict())
        self.result.require_complete()


class UnsavedResultsError(StorageError):
    """The scores were computed but could not be saved. `summary` holds them."""

    def __init__(self, message: str, summary: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.summary = summary


def _summary(pairs: int, values: Mapping[str, Value]) -> dict[str, Any]:
    """In the shape of `Result.to_dict`."""
    notes = {name: value.note for name, value in values.items() if value.note}
    return {
        "n": pairs,
        "scores": {name: dict(value.numbers) for name, value in values.items()},
        "signatures": {name: value.full_signature for name, value in values.items()},
        "counts": {name: count for value in values.values() for name, count in value.counts.items()},
        **({"notes": notes} if notes else {}),
    }
