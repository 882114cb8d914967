"""RadGraph F1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np

from radscore.annotators.annotations import Annotations
from radscore.annotators.radgraph import REPOSITORY, Radgraph
from radscore.annotators.radgraph.graph import Graph
from radscore.inference.runtime import Runtime
from radscore.scorers.base import MEASURES, Pairs, Rows, Scorer, Scores, Spec, means, precision_recall_f1

LEVELS = ("simple", "partial", "complete")
Element = tuple[object, ...]
_KEYS = [f"radgraph_{level}_{measure}" for measure in MEASURES for level in LEVELS]


@dataclass(frozen=True, kw_only=True)
class RadgraphF1(Scorer):
    model: str = Radgraph.model
    revision: str | None = None
    encoder: str | None = None
    level: Literal["simple", "partial", "complete"] = "partial"
    case: Literal["kept", "folded"] = "kept"

    spec = Spec(
        module="radgraph_f1",
        prefix="radgraph",
        description="The overlap of the clinical entities and relations that RadGraph finds in both reports.",
        names={"F1-RadGraph": {"F1-RadGraph": "radgraph_f1"}},
        reward="radgraph_f1",
        modality="chest X-ray; the XL models also chest CT, abdominal CT and brain MRI",
        models=(f"{REPOSITORY}/radgraph.tar.gz",),
        citation=(
            "Delbrouck et al. (2022). Improving the Factual Correctness of Radiology Report Generation with "
            "Semantic Rewards. Findings of EMNLP."
        ),
    )

    def annotator(self) -> Radgraph:
        return Radgraph(model=self.model, revision=self.revision, encoder=self.encoder)

    def settings(self, runtime: Runtime) -> dict[str, object]:
        return {**self.annotator().settings(runtime), "level": self.level, "case": self.case}

    def check_length(self, text: str) -> None:
        self.annotator().check_length(text)

    def compare(self, pairs: Pairs, annotate: Annotations) -> Rows:
        measures, flags = compare_graphs(pairs, annotate, self.annotator(), self._elements)
        return Rows(np.hstack(measures), flags)

    def aggregate(self, totals: np.ndarray, pairs: np.ndarray) -> Scores:
        scores = means(_KEYS, totals, pairs)
        return {
            f"radgraph_{measure}": scores[f"radgraph_{self.level}_{measure}"] for measure in MEASURES
        } | scores

    def variant(self, key: str) -> str:
        level = next((level for level in LEVELS if level in key), self.level)
        return f"{Path(self.model).name}, {level}, case {self.case}"

    def elements_by_entity(self, graph: Graph) -> dict[str, list[list[Element]]]:
        """For each level, what each entity adds to the set that is compared."""
        written = [graph.text_of(entity) for entity in graph.entities]
        folded = [text.lower() for text in written]
        texts = folded if self.case == "folded" else written
        levels: dict[str, list[list[Element]]] = {level: [] for level in LEVELS}
        for text, lower, (_, _, label, relations) in zip(texts, folded, graph.entities, strict=True):
            levels["simple"].append([(text, label)])
            levels["partial"].append([(text, label, bool(relations))])
            # The original folds the case of related entities at this level only.
            related: set[Element] = {(lower, label, kind, folded[to]) for kind, to in relations}
            levels["complete"].append(list(related) or [(text, label)])
        return levels

    def _elements(self, graph: Graph) -> list[set[Element]]:
        return [set(chain.from_iterable(level)) for level in self.elements_by_entity(graph).values()]


def compare_graphs(
    pairs: Pairs,
    annotate: Annotations,
    annotator: Radgraph,
    sets_of: Callable[[Graph], Sequence[set[Element]]],
) -> tuple[Sequence[np.ndarray], dict[str, np.ndarray]]:
    """Precision, recall and F1, each of shape (pairs, sets), and the pairs' flags."""
    graphs = annotate(annotator, [*pairs.predictions, *pairs.sole_references()])
    sides = list(zip(graphs, graphs[len(pairs.predictions) :], strict=False))
    sizes = [
        [(len(a & b), len(a), len(b)) for a, b in zip(*map(sets_of, pair), strict=True)] for pair in sides
    ]
    flags = {
        "long": np.array([a.long or b.long for a, b in sides]),
        "nothing_to_compare": np.array([not (a.entities or b.entities) for a, b in sides]),
    }
    return precision_recall_f1(*np.array(sizes).transpose(2, 0, 1)), flags
