"""A labeller's reading of both sides, finding by finding."""

from collections import defaultdict
from collections.abc import Mapping

from markupsafe import Markup

from radscore.adapters.demo.markup import SIDES, mark, paragraph, passage, side_by_side, table
from radscore.adapters.demo.views.base import Scored, View
from radscore.annotators.findings import BLANK, PRESENT, STATE_NAMES
from radscore.annotators.mentions import Reading
from radscore.scorers.findings import FindingsF1
from radscore.scorers.multilabel import MultilabelScorer
from radscore.scorers.srrbert import SrrbertF1

UNMENTIONED = "–"
_SHOWN = ("f1", "precision", "recall")
_OUTCOMES = (mark("found", "match"), mark("invented", "invented"), mark("missed", "missed"))  # as in Counts


def label_table(scorer: MultilabelScorer, scored: Scored) -> View:
    words = {state: name or UNMENTIONED for state, name in enumerate(STATE_NAMES)}
    return _outcomes(scorer, scored, "finding", words, "Only a finding that is present counts.")


def carried_labels(scorer: SrrbertF1, scored: Scored) -> View:
    """A label may itself say Absent, so a report has it or not. Those that neither has are left out."""
    rule = "A report has a label if any of its sentences does, and a label's status is part of it."
    return _outcomes(scorer, scored, "label", {PRESENT: "yes", BLANK: UNMENTIONED}, rule, every_row=False)


def _outcomes(
    scorer: MultilabelScorer,
    scored: Scored,
    noun: str,
    words: Mapping[int, str],
    rule: str,
    *,
    every_row: bool = True,
) -> View:
    states = scorer.states(scored.pairs, scored.annotate)
    view, counts = next(scorer.counts(scorer.compare(scored.pairs, scored.annotate).values[0]))
    rows = [
        [
            finding,
            *(words[side[0, column]] for side in (states.actual, states.predicted)),
            next((outcome for outcome, kind in zip(_OUTCOMES, counts, strict=False) if kind[column]), ""),
        ]
        for column, finding in enumerate(view.findings)
        if every_row or states.actual[0, column] or states.predicted[0, column]
    ]
    found, invented, missed = (int(kind.sum()) for kind in counts[:3])
    summary = paragraph(
        f"{found} found, {missed} missed and {invented} invented. {rule} "
        f"F1 is 2 × found / (2 × found + missed + invented), or 0 if neither side has a {noun}."
    )
    # A macro average over one pair is mostly the zeros of findings that neither side has.
    headline = {name.title(): f"{scorer.spec.prefix}_micro_{name}{view.suffix}" for name in _SHOWN}
    return View(summary + table([noun.title(), *SIDES, "Outcome"], rows), headline)


def mentions(scorer: FindingsF1, scored: Scored) -> View:
    """The table, under the words that each label came from."""
    view = label_table(scorer, scored)
    readings = scored.annotate(scorer.annotator(), scored.texts)
    return view._replace(why=side_by_side(map(_highlighted, scored.texts, readings)) + view.why)


def _highlighted(text: str, reading: Reading) -> Markup:
    tags = defaultdict(list)
    for mention in reading.mentions:
        tags[mention.start, mention.end].append(f"{mention.finding}: {STATE_NAMES[mention.state]}")
    parts: list[object] = []
    position = 0
    for start, end in sorted(tags):  # Words that two mentions share are marked in the first.
        words = text[max(start, position) : end]
        parts += [text[position:start], mark(words, "partial", tag=", ".join(tags[start, end]))]
        position = max(position, end)
    return passage([*parts, text[position:]])
