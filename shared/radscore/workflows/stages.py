"""Running a plan's metrics in turn, so that those that finish outlast a run that does not."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from radscore.inference.runtime import Runtime
from radscore.pipeline.plan import Plan
from radscore.pipeline.result import IncompleteRunError, Result
from radscore.pipeline.run import run_systems, signatures

RULES = ""  # stands among a scorer's models for the annotators that need none
_NOT_REACHED = "The run was stopped first."


def run_in_stages(
    plan: Plan,
    systems: Sequence[Any],
    references: Any,
    runtime: Runtime,
    *,
    after_stage: Callable[[list[Result]], None] = lambda _: None,
) -> tuple[list[Result], KeyboardInterrupt | None]:
    """What `run_systems` gives and, if the run was cut short, the interruption for the caller to raise.

    `after_stage` gets each stage's own results. Modules that were not reached are `missing`.
    """
    stages = _stages(plan)
    if len(stages) > 1:
        signatures(plan, references, runtime)  # so that wrong options and downloads do not come hours in
    finished: list[list[Result]] = []
    interruption = None
    try:
        for modules in stages:
            scorers = {module: scorer for module, scorer in plan.scorers.items() if module in modules}
            finished.append(run_systems(replace(plan, scorers=scorers), systems, references, runtime))
            after_stage(finished[-1])
    except KeyboardInterrupt as error:
        if not finished:
            raise
        interruption = error
    results = [_joined(plan, parts) for parts in zip(*finished, strict=True)]
    if interruption:
        interruption.args = (str(IncompleteRunError(results[0])),)
    return results, interruption


def _stages(plan: Plan) -> list[set[str]]:
    """Modules that may share annotations go together: those with a model in common, and those with none."""
    models = {module: set(scorer.spec.models or [RULES]) for module, scorer in plan.scorers.items()}
    stages: list[set[str]] = []
    for module in models:
        related = [stage for stage in stages if any(models[module] & models[other] for other in stage)]
        stages = [stage for stage in stages if stage not in related] + [{module}.union(*related)]
    return sorted(stages, key=lambda stage: min(map(list(models).index, stage))) or [set()]


def _joined(plan: Plan, parts: Sequence[Result]) -> Result:
    measured = {module: each for part in parts for module, each in part.measurements.items()}
    causes = {module: cause for part in parts for module, cause in part.missing.items()}
    return replace(
        parts[0],
        plan=plan,
        measurements={module: measured[module] for module in plan.scorers if module in measured},
        missing={name: causes.get(name, _NOT_REACHED) for name in plan.scorers if name not in measured},
    )
