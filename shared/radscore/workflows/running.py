"""Carrying out a job: reuse what is saved, score the rest, and save each metric as it finishes."""

from dataclasses import replace
from pathlib import Path

from radscore.errors import StorageError
from radscore.files.results import Row
from radscore.inference.ranks import leads
from radscore.inference.runtime import Runtime
from radscore.pipeline.result import Result
from radscore.pipeline.run import signatures
from radscore.scorers.registry import SCORERS
from radscore.workflows.jobs import Job
from radscore.workflows.outcome import Outcome
from radscore.workflows.sheets import Lines, Sheet, fill, is_count, line_drawing
from radscore.workflows.stages import run_in_stages


def carry_out(job: Job, runtime: Runtime) -> Outcome:
    """A missing model, a failed write or an interruption is noted in the outcome, which holds the rest."""
    saved = [_saved(job, sheet) if job.request.skip_existing else {} for sheet in job.sheets]
    reused = _reusable(job, saved, runtime)
    remaining = {module: scorer for module, scorer in job.plan.scorers.items() if module not in reused}
    for sheet in job.sheets if remaining and job.request.output_mode else ():
        job.request.result_file(sheet.ending).check_writable()
    is_leader = leads(runtime.distributed)
    filled = [_reused_lines(job, sheet, old, reused) for sheet, old in zip(job.sheets, saved, strict=True)]
    files: dict[Path, None] = {}
    unsaved: dict[str, None] = {}

    def keep(results: list[Result]) -> None:
        fresh = [fill(sheet, results[0], job.drawing) for sheet in job.sheets]
        for sheet, lines, new in zip(job.sheets, filled, fresh, strict=True):
            for line, names in sheet.lines.items():
                found = lines[line] | new[line]
                lines[line] = {name: found[name] for name in names if name in found}
        if job.request.output_mode and is_leader:
            for sheet, lines in zip(job.sheets, fresh if remaining else filled, strict=True):
                try:
                    files.update(dict.fromkeys(_save(job, sheet, lines)))
                except StorageError as error:
                    unsaved[str(error)] = None

    # A plan without scorers does not take labels, and compares nothing.
    references = job.references if remaining else [""] * len(job.references)
    (result,), interruption = run_in_stages(
        replace(job.plan, scorers=remaining), [job.table.predictions], references, runtime, after_stage=keep
    )
    return Outcome(job, result, filled, reused, is_leader, list(files), list(unsaved), interruption)


def _saved(job: Job, sheet: Sheet) -> Lines:
    rows = [row for row in job.request.result_file(sheet.ending).saved_rows() if row.inputs == job.inputs]
    by_labels = {frozenset(row.labels.items()): dict(row.values) for row in rows}
    return {line: by_labels.get(frozenset(job.labels(sheet, line).items()), {}) for line in sheet.lines}


def _reusable(job: Job, saved: list[Lines], runtime: Runtime) -> list[str]:
    """The modules whose every value in every sheet is saved as this run would give it."""
    if not any(values for lines in saved for values in lines.values()):
        return []
    # The signature of a user's own labeller says nothing of its code.
    wanted = {m: s for m, s in signatures(job.plan, job.references, runtime).items() if m in SCORERS}
    for sheet, lines in zip(job.sheets, saved, strict=True):
        for line, names in sheet.lines.items():
            drawing = line_drawing(sheet, line, job.drawing)
            for name, (module, key) in names.items():
                interval = drawing.signature() if drawing and not is_count(key) else None
                if name not in lines[line] or not lines[line][name].answers(wanted.get(module), interval):
                    wanted.pop(module, None)
    return list(wanted)


def _reused_lines(job: Job, sheet: Sheet, saved: Lines, reused: list[str]) -> Lines:
    return {
        line: {
            name: saved[line][name] if job.drawing else saved[line][name].without_interval()
            for name, (module, _) in names.items()
            if module in reused
        }
        for line, names in sheet.lines.items()
    }


def _save(job: Job, sheet: Sheet, lines: Lines) -> list[Path]:
    file = job.request.result_file(sheet.ending)
    rows = [
        Row(file.source, job.labels(sheet, line), job.inputs, job.size(sheet, line), values)
        for line, values in lines.items()
        if values
    ]
    return [file.add(rows)] if rows else []
