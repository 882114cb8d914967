"""Two systems that never look at an image, and whether the audited one beats them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from radscore import stats
from radscore.inference.runtime import Runtime
from radscore.pipeline.plan import Plan
from radscore.pipeline.result import Result, interval_fields, plain
from radscore.workflows.stages import run_in_stages

NORMAL_REPORT = (
    "The heart size and mediastinal contours are normal. The lungs are clear. "
    "There is no focal consolidation, pleural effusion, or pneumothorax. No acute osseous abnormality."
)


class Scored(NamedTuple):
    system: Result
    floors: dict[str, Result]


def constant_report(references: Sequence[str]) -> str:
    """Written as most references are, or BLEU's floor would sink on case and punctuation alone."""

    def mostly(marks: list[bool]) -> bool:
        return 2 * sum(marks) > len(marks)

    report = NORMAL_REPORT.lower() if mostly([text.islower() for text in references]) else NORMAL_REPORT
    if mostly([text.rstrip().endswith(" .") for text in references]):
        comma = " ," if any(" , " in text for text in references) else ""
        report = report.replace(".", " .").replace(",", comma)
    return report


def score_with_floors(
    plan: Plan, predictions: Sequence[str], references: Sequence[str], constant: str, runtime: Runtime
) -> tuple[Scored, KeyboardInterrupt | None]:
    """In one run, so that each text is annotated once."""
    # Round a random ring, each study takes its neighbour's prediction, and so none keeps its own. Scoring in
    # that order also lets most annotations go at once.
    ring = np.random.default_rng(plan.resampling.seed).permutation(len(predictions))
    own = [predictions[row] for row in ring]
    floors = {"constant": [constant] * len(own)}
    if len(own) > 1:
        floors["shuffled"] = own[1:] + own[:1]
    results, interruption = run_in_stages(
        plan, [own, *floors.values()], [references[row] for row in ring], runtime
    )
    places = np.argsort(ring)
    system, *others = [results.pop(0).subset(places) for _ in range(len(results))]
    return Scored(system, dict(zip(floors, others, strict=True))), interruption


def beside_floors(scored: Scored) -> dict[str, Any]:
    system, floors = scored
    if not system.names:
        return {}
    resampling, intervals = system.plan.resampling, system.intervals()
    samples = [result.samples() for result in (system, *floors.values())]
    tested = stats.paired_tests(samples, [(0, place) for place in range(1, len(samples))], resampling)
    tests = dict(zip(floors, map(system.by_name, tested), strict=True))
    scores, notes = {}, system.notes
    for name, (module, key) in system.names.items():
        higher = system.measurements[module].scorer.spec.rises(key)
        scores[name] = {
            "score": plain(system.scores[name]),
            **interval_fields(intervals[name]),
            "higher_is_better": higher,
            "variant": system.variants[name],
            "note": notes.get(name),
            "floors": {
                floor: _floor(result.scores[name], tests[floor][name], higher, resampling.level)
                for floor, result in floors.items()
            },
        }
    return scores


def _floor(score: float, test: stats.Difference, higher_is_better: bool, level: float) -> dict[str, Any]:
    """Both tests must agree, as in a comparison."""
    alpha = round(1 - level, 12)
    clear = test.p_bootstrap <= alpha and test.p_randomisation <= alpha
    direction = "better" if (test.difference > 0) == higher_is_better else "worse"
    numbers = {"score": score, "difference": test.difference, "ci_l": test.low, "ci_h": test.high}
    return {
        **{key: plain(value) for key, value in numbers.items()},
        "verdict": direction if clear else "unclear",
    }


def without(module: str, scored: Scored, plan: Plan) -> Scored:
    """The results as `plan`, which lacks that module, would have given them."""

    def trimmed(result: Result) -> Result:
        measurements = {name: each for name, each in result.measurements.items() if name != module}
        missing = {name: cause for name, cause in result.missing.items() if name != module}
        return replace(result, plan=plan, measurements=measurements, missing=missing)

    return Scored(trimmed(scored.system), {name: trimmed(floor) for name, floor in scored.floors.items()})
