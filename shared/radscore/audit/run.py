"""One audit, from pairs to its content."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any, cast

import numpy as np

from radscore.annotators.mentions import Reading
from radscore.audit import floors
from radscore.audit.cases import worst_cases
from radscore.audit.design import CRITICAL, LABELERS, POLICIES, Design, critical_findings
from radscore.audit.mistakes import KINDS, Mistakes
from radscore.audit.readings import SHAPE, Readings
from radscore.audit.report import Audit
from radscore.audit.studies import Studies
from radscore.inference.runtime import Runtime
from radscore.pipeline.comparison_design import group_labels, printable, text_labels
from radscore.pipeline.plan import Plan, ScorerChoice
from radscore.pipeline.result import Result
from radscore.pipeline.run import prepare_pairs
from radscore.scorers.cleaning import CLEANERS
from radscore.scorers.findings import FindingsF1
from radscore.scorers.multilabel import MultilabelScorer
from radscore.stats.repetition import repeats
from radscore.version import __version__

FORMAT_VERSION = 1
_COMMONEST = 5


def audit_reports(
    predictions: Any,
    references: Any,
    *,
    ids: Any = None,
    group_by: Any = None,
    name: str | None = None,
    scorers: ScorerChoice = None,
    labeler: str = Design.labeler,
    uncertain: str = Design.uncertain,
    critical: str | Iterable[str] = CRITICAL,
    cases: int = Design.cases,
    include_text: bool = False,
    **settings: Any,
) -> Audit:
    """Find what one system misses and invents.

    Args:
        predictions: One text a study.
        references: One text a study.
        ids: One a study, to name the worst cases.
        group_by: One label a study. Each subgroup is audited on its own as well.
        name: The system's, for the page's title.
        scorers: As for `radscore.score`, but "lite" by default. The labeller's F1 is always added.
        labeler: "findings", which needs no weights, or "chexbert".
        uncertain: Whether a hedged finding counts as "positive" or "negative".
        critical: The findings that come first, and that rank the worst cases.
        cases: How many of the worst cases to list.
        include_text: Give those cases' reports, with their evidence.
        **settings: `resamples`, `seed`, `ci_level`, `ci_method`, and the settings of `radscore.score`.

    Raises:
        IncompleteRunError: A model is unavailable. The error's `audit` holds the rest.
    """
    design = Design(
        labeler=labeler,
        uncertain=uncertain,
        critical=critical_findings(critical),
        cases=cases,
        include_text=include_text,
    )
    plan, runtime = design.configure(scorers, settings)
    studies = Studies(
        *checked_pairs(plan, predictions, references),
        ids=None if ids is None else text_labels("id", ids, "ids[{}]".format),
        groups=None if group_by is None else group_labels("group", group_by, "group_by[{}]".format),
        name=name,
    )
    return run_audit(studies, design, plan, runtime).require_complete()


def checked_pairs(plan: Plan, predictions: Any, references: Any) -> tuple[list[str], list[str]]:
    """As they were given, and while errors can still name a pair by its place."""
    (predictions,), references = prepare_pairs(replace(plan, clean=None), [predictions], references)
    return predictions, [reference for (reference,) in references]


def run_audit(studies: Studies, design: Design, plan: Plan, runtime: Runtime) -> Audit:
    """Whatever needs a model that is unavailable is None in the content, and named in `missing`."""
    if not design.include_text:
        studies.check_groups_are_not_text()
    readings = Readings(
        labeler=cast(MultilabelScorer, plan.scorers[LABELERS[design.labeler]]),
        rules=cast(FindingsF1, plan.scorers.get(LABELERS["findings"], FindingsF1())).annotator(),
        positive=POLICIES[design.uncertain],
    )
    module, constant = readings.spec.module, floors.constant_report(studies.references)
    with_readings = replace(plan, scorers={**plan.scorers, module: readings})
    scored, interruption = floors.score_with_floors(
        with_readings, studies.predictions, studies.references, constant, runtime
    )
    read = scored.system.measurements.get(module)
    scored = floors.without(module, scored, plan)
    result, mistakes = scored.system, None
    if read:
        empty = np.column_stack([result.empty_predictions, result.empty_references])
        mistakes = Mistakes(design, plan.resampling.level, read.rows.values.reshape(-1, *SHAPE), empty)

    def as_read(report: str) -> tuple[str, Reading]:
        text = CLEANERS[plan.clean](report) if plan.clean else report
        return text, readings.rules.annotate([text], runtime)[0]

    content = {
        "format_version": FORMAT_VERSION,
        "name": None if studies.name is None else printable(str(studies.name)),
        "collapse": (collapse := result.collapse) and collapse.to_dict(),
        **_summary(result, mistakes),
        "scores": floors.beside_floors(scored),
        "attributes": mistakes and mistakes.by_attribute(),
        "studies": mistakes and _by_kind(result, mistakes),
        "group_by": studies.groups and studies.groups.name,
        "groups": {
            label: _subgroup(result.subset(places), mistakes and mistakes.subset(places))
            for label, places in (studies.groups.places() if studies.groups else {}).items()
        },
        "worst": mistakes and worst_cases(mistakes, studies, as_read),
        "settings": {
            **asdict(design),
            "critical": list(design.critical),
            **asdict(plan.resampling),
            "protocol": plan.protocol,
            "clean": plan.clean,
            "constant_report": constant,
            "rules": readings.rules.settings(runtime),
            "version": __version__,
        },
        "caveats": list(plan.caveats),
        "counts": result.counts,
        "signatures": result.signatures,
        "missing": result.missing,
    }
    return Audit(content, result, interruption)


def _summary(result: Result, mistakes: Mistakes | None) -> dict[str, Any]:
    """What the whole set and each subgroup have in common."""
    assert result.report_numbers is not None
    sides = zip(("predictions", "references"), map(repeats, result.report_numbers.T), strict=True)
    return {
        "n": result.n,
        "distinct": {
            side: {
                "count": len(counts),
                "share": len(counts) / result.n,
                "commonest": counts[:_COMMONEST].tolist(),
            }
            for side, counts in sides
        },
        "overall": mistakes and mistakes.overall(),
        "findings": mistakes and mistakes.by_finding(),
    }


def _subgroup(result: Result, mistakes: Mistakes | None) -> dict[str, Any]:
    return {**_summary(result, mistakes), "scores": _scores(result)}


def _by_kind(result: Result, mistakes: Mistakes) -> dict[str, Any]:
    """Studies whose reference is normal, abnormal or unread, and what their predictions are."""
    ours, theirs = mistakes.kinds.T
    return {
        kind: {
            "n": int(chosen.sum()),
            "predicted": dict(
                zip(KINDS, np.bincount(ours[chosen], minlength=len(KINDS)).tolist(), strict=True)
            ),
            "scores": _scores(result.subset(chosen)) if chosen.any() else {},
        }
        for kind, chosen in ((kind, theirs == number) for number, kind in enumerate(KINDS))
    }


def _scores(result: Result) -> dict[str, Any]:
    return result.to_dict(result.plan.resampling)["scores"]
