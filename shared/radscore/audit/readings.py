"""What the labeller read on both sides of every pair, gathered in the same pass as the scores."""

from dataclasses import dataclass

import numpy as np

from radscore.annotators.annotations import Annotations
from radscore.annotators.findings import FINDINGS
from radscore.annotators.mentions import FindingsLabeler, Reading
from radscore.inference.runtime import Runtime
from radscore.scorers.base import Pairs, Rows, Scorer, Scores, Spec
from radscore.scorers.chexbert import ChexbertF1
from radscore.scorers.multilabel import MultilabelScorer
from radscore.workflows.stages import RULES

# A report can name a finding several times, so what it says of one is a set of these bits.
ATTRIBUTES = {
    "side": {"left": 1, "right": 2, "bilateral": 3},
    "severity": {"mild": 1, "moderate": 2, "severe": 4},
    "change": {"new": 1, "worse": 2, "better": 4, "stable": 8, "resolved": 16},
}
# Of a pair's row: the prediction and the reference; the state, then each attribute; the findings.
SHAPE = (2, 1 + len(ATTRIBUTES), len(FINDINGS))


@dataclass(frozen=True, kw_only=True)
class Readings(Scorer):
    """A scorer without scores. As one, it shares the labeller's annotations, chunks and processes."""

    labeler: MultilabelScorer
    rules: FindingsLabeler
    positive: tuple[int, ...]

    spec = Spec(
        module="audit",
        prefix="audit",
        description="",
        names={},
        reward="",
        modality="",
        citation="",
        models=(RULES, *ChexbertF1.spec.models),
    )

    def settings(self, runtime: Runtime) -> dict[str, object]:
        return self.labeler.settings(runtime)

    def compare(self, pairs: Pairs, annotate: Annotations) -> Rows:
        rows = np.zeros((len(pairs.predictions), *SHAPE), np.uint8)
        rows[:, :, 0] = np.stack(self.labeler.states(pairs, annotate)[:2], axis=1)
        for side, texts in enumerate((pairs.predictions, pairs.sole_references())):
            for row, reading in enumerate(annotate(self.rules, texts)):
                self._add_attributes(reading, rows[row, side, 1:])
        return Rows(rows.reshape(len(rows), -1))

    def aggregate(self, totals: np.ndarray, pairs: np.ndarray) -> Scores:
        return {}

    def _add_attributes(self, reading: Reading, cells: np.ndarray) -> None:
        for mention in reading.mentions:
            if mention.state in self.positive:
                for place, (attribute, bits) in enumerate(ATTRIBUTES.items()):
                    if value := getattr(mention, attribute):
                        cells[place, FINDINGS.index(mention.finding)] |= bits[value]


def spell(attribute: str, cell: int) -> str:
    """The words for a cell's bits."""
    bits = ATTRIBUTES[attribute]
    exact = [value for value, bit in bits.items() if bit == cell]
    return " and ".join(exact or [value for value, bit in bits.items() if bit & cell])
