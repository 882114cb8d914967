"""What each scoring command reads, scores and tabulates."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from radscore.errors import OptionError
from radscore.files.reading import PairTable
from radscore.pipeline.plan import Plan
from radscore.scorers.base import MEASURES
from radscore.scorers.multilabel import CHEXPERT_VIEWS, MultilabelScorer, View, printed_names
from radscore.workflows import fields
from radscore.workflows.request import Request
from radscore.workflows.sheets import OVERALL, Drawing, Names, Part, Sheet

# Whether each mode counts an uncertain finding as positive.
UNCERTAIN_MODES = {"rrg": False, "rrg+": True}


@dataclass(frozen=True)
class Job:
    request: Request
    plan: Plan
    table: PairTable
    references: Sequence[tuple[Any, ...]]  # texts or label vectors
    sheets: Sequence[Sheet]
    studies: Sequence[str] | None = None
    # Settings under which one name means another number. Each value gets rows of its own.
    settings: Mapping[str, str] = field(default_factory=dict)

    @property
    def drawing(self) -> Drawing | None:
        return Drawing(self.plan.resampling, self.studies) if self.request.bootstrap_ci else None

    def size(self, sheet: Sheet, line: str) -> int:
        return len(sheet.groups.get(line, self.references))

    def labels(self, sheet: Sheet, line: str) -> dict[str, str]:
        protocol = {"protocol": self.plan.protocol} if self.plan.protocol else {}
        return {**protocol, **self.settings, **({sheet.heading: line} if sheet.heading else {})}

    @cached_property
    def inputs(self) -> str:
        """A hash of all that the tables depend on in the files. Saved results need it to stay the same."""
        digest = hashlib.sha256()
        for pair in zip(self.table.predictions, self.references, strict=True):
            digest.update(json.dumps(pair).encode())
        groups = {name: places.tolist() for sheet in self.sheets for name, places in sheet.groups.items()}
        digest.update(json.dumps([groups, self.studies]).encode())
        return digest.hexdigest()


def whole_file(request: Request, plan: Plan, *, save_breakdowns: bool = False) -> Job:
    _check_takes_text(plan)
    sheets = [Sheet("scores", "", {OVERALL: plan.names})]
    if save_breakdowns:
        sheets += _breakdowns(plan)
    table = request.read()
    return Job(request, plan, table, table.references, sheets)


def by_category(request: Request, plan: Plan) -> Job:
    """Every score for each category, and their weighted average."""
    _check_takes_text(plan)
    table = request.read([fields.CATEGORY])
    groups = fields.categories(table)
    lines = dict.fromkeys([*groups, fields.WEIGHTED_AVERAGE], plan.names)
    sheet = Sheet("categories", "_weighted", lines, fields.CATEGORY, groups)
    return Job(request, plan, table, table.references, [sheet], _repeated_studies(table))


def by_target(request: Request, plan: Plan) -> Job:
    """Each condition's CheXbert F1 over the rows that are tagged with it."""
    table = request.read([fields.CATEGORY])
    groups = fields.target_conditions(table, required=True)
    (scorer,) = _labellers(plan)
    sheet = _findings_sheet("targets", "_chexbert_class", scorer, _both_policies(scorer), groups)
    return Job(request, plan, table, table.references, [sheet])


def against_labels(request: Request, plan: Plan, *, uncertain_mode: str = "rrg") -> Job:
    """Label F1 overall, for each condition, and for each condition over the rows that are tagged with it."""
    table = request.read([fields.LABEL, fields.CATEGORY], need_references=False)
    vectors, groups = fields.label_vectors(table), fields.target_conditions(table, required=False)
    (scorer,) = _labellers(plan)
    views = tuple(v for v in CHEXPERT_VIEWS if v.uncertain_is_positive == UNCERTAIN_MODES[uncertain_mode])
    averages = printed_names(scorer.spec.prefix, views)
    names = {name.removesuffix("+"): (scorer.spec.module, key) for name, key in averages.items()}
    sheets = [
        Sheet("scores", "_label_f1", {OVERALL: names}),
        _findings_sheet("conditions", "_label_f1_per_condition", scorer, {"": views[0]}),
    ]
    if groups:
        sheets.append(_findings_sheet("targets", "_label_target_f1", scorer, {"": views[0]}, groups))
    settings = {"uncertain_mode": uncertain_mode}
    return Job(
        request, replace(plan, names=names), table, vectors, sheets, _repeated_studies(table), settings
    )


def _check_takes_text(plan: Plan) -> None:
    if plan.takes_labels:
        raise OptionError("label_f1 needs each row's labels. Run it with radscore-label-f1.")


def _breakdowns(plan: Plan) -> list[Sheet]:
    if not (scorers := _labellers(plan)):
        raise OptionError("Breakdowns need a scorer that labels findings, such as CheXbert.")
    return [
        _findings_sheet("conditions", f"_{each.spec.prefix}_breakdown", each, _both_policies(each))
        for each in scorers
    ]


def _labellers(plan: Plan) -> list[MultilabelScorer]:
    return [scorer for scorer in plan.scorers.values() if isinstance(scorer, MultilabelScorer)]


def _both_policies(scorer: MultilabelScorer) -> dict[str, View]:
    complete = [view for view in scorer.views if view.findings == scorer.views[0].findings]
    return {"+" * view.uncertain_is_positive: view for view in complete}


def _findings_sheet(
    part: Part,
    ending: str,
    scorer: MultilabelScorer,
    views: Mapping[str, View],
    groups: fields.Groups | None = None,
) -> Sheet:
    """A line a finding. `views` are keyed by what ends their scores' names."""

    def names(finding: str) -> Names:
        return {
            measure.title() + mark: (scorer.spec.module, scorer.finding_key(finding, measure, view))
            for mark, view in views.items()
            for measure in (*MEASURES, "support")
        }

    findings: Iterable[str] = groups or scorer.views[0].findings
    heading = fields.CATEGORY if groups else "condition"
    return Sheet(part, ending, {finding: names(finding) for finding in findings}, heading, groups or {})


def _repeated_studies(table: PairTable) -> list[str] | None:
    """Occlusion data has a study once for each target, and those rows are not independent."""
    return table.ids if table.ids and 1 < len(set(table.ids)) < len(table.ids) else None
