"""RadCliQ: an estimate of the errors that a radiologist would count, from four other scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from radscore.annotators.annotations import Annotations
from radscore.annotators.chexbert import REPOSITORY, Chexbert
from radscore.annotators.radgraph import Radgraph
from radscore.annotators.radgraph.graph import Graph
from radscore.errors import WeightsError
from radscore.inference.runtime import Runtime
from radscore.scorers.base import Pairs, Rows, Scorer, Scores, Spec, means, ratio
from radscore.scorers.bertscore import Bertscore
from radscore.scorers.bleu import Bleu
from radscore.scorers.radgraph import Element, compare_graphs
from radscore.scorers.sembscore import Sembscore

PARTS = {
    "RadCliQ-RadGraph": "radcliq_radgraph",
    "RadCliQ-BERTScore": "radcliq_bertscore",
    "RadCliQ-SembScore": "radcliq_sembscore",
    "RadCliQ-BLEU": "radcliq_bleu",
}
RECIPROCAL = "radcliq_v1_reciprocal"
ENCODER = "distilroberta-base"
BLEU_OPTIONS: dict[str, Any] = {
    "level": "report",
    "tokens": "stops",
    "smoothing": "epsilon",
    "lowercase": True,
    "reference_length": "closest",
}


class Regression(NamedTuple):
    """A linear model over the standardised parts, in the order of PARTS."""

    mean: tuple[float, ...]
    scale: tuple[float, ...]
    weight: tuple[float, ...]
    intercept: float

    def terms(self, parts: np.ndarray) -> np.ndarray:
        return (parts - self.mean) / self.scale * self.weight

    def __call__(self, parts: np.ndarray) -> np.ndarray:
        return self.terms(parts).sum(axis=-1) + self.intercept


# As fitted by Yu et al. and published in CXR-Report-Metric.
V0 = Regression(
    mean=(0.5398376019082272, 0.6312549595000001, 0.7716797866672277, 0.4607372064809605),
    scale=(0.3018344440559102, 0.22466950746141123, 0.24750333805236252, 0.30336670936092264),
    weight=(-0.4796252644863446, -0.6762170542369337, -0.46366575161751994, 0.2165861905287535),
    intercept=1.641666666666666,
)
V1 = Regression(
    mean=(0.5379231241355762, 0.6175725628125001, 0.7647942121140658, 0.44738335396242174),
    scale=(0.3028258411486429, 0.22430938459304575, 0.2539439110169773, 0.2989271671041838),
    weight=(-0.37708368261038905, -0.37030009974480316, -0.25261621789593225, 4.315048405024756e-12),
    intercept=2.466552561323256e-10,
)


@dataclass(frozen=True, kw_only=True)
class Radcliq(Scorer):
    chexbert: str = Chexbert.model
    chexbert_encoder: str = Chexbert.encoder
    radgraph: str = Radgraph.model
    radgraph_encoder: str | None = None
    revision: str | None = None  # of the repository that holds CheXbert and RadGraph
    bertscore: str = ENCODER
    idf: bool = False
    collapse_spaces: bool = True
    truncate: bool = False
    _fitted: Scorer | None = field(default=None, repr=False, compare=False)  # BERTScore with its idf

    spec = Spec(
        module="radcliq",
        prefix="radcliq",
        description="A radiologist's error count, estimated from RadGraph, BERTScore, SembScore and BLEU.",
        names={
            "RadCliQ": {"RadCliQ-v1": "radcliq_v1", "RadCliQ-v0": "radcliq_v0"},
            "1/RadCliQ-v1": {"1/RadCliQ-v1": RECIPROCAL},
            **{name: {name: key} for name, key in PARTS.items()},
        },
        reward="radcliq_v1",
        modality="chest X-ray",
        range=(-1.45, np.inf),
        higher_is_better=False,
        opposite_keys=(RECIPROCAL, *PARTS.values()),
        corpus_only_keys=(RECIPROCAL,),
        nothing_to_compare=None,
        models=(f"{REPOSITORY}/chexbert.pth", f"{REPOSITORY}/radgraph.tar.gz", ENCODER),
        citation=(
            "Yu et al. (2023). Evaluating Progress in Automatic Chest X-Ray Radiology Report Generation. "
            "Patterns."
        ),
    )

    def settings(self, runtime: Runtime) -> dict[str, object]:
        try:
            parts = {
                "chexbert": self._sembscore().settings(runtime),
                "bertscore": self._bertscore().settings(runtime),
                # Last, since a search for missing files cannot see past an archive that it lacks.
                "radgraph": self._graphs().settings(runtime),
            }
        except WeightsError as error:
            raise WeightsError(
                f"{error} For RadCliQ, the options that take paths are chexbert, radgraph, bertscore, "
                "chexbert_encoder and radgraph_encoder."
            ) from error
        return {
            **{name: settings["model"] for name, settings in parts.items()},
            **{f"{name}_encoder": parts[name]["encoder"] for name in ("chexbert", "radgraph")},
            **{name: parts["bertscore"][name] for name in ("idf", "collapse_spaces", "truncate", "dtype")},
        }

    def fit(self, references: Sequence[tuple[str, ...]], runtime: Runtime) -> Scorer:
        return replace(self, _fitted=self._bertscore().fit(references, runtime)) if self.idf else self

    def check_length(self, text: str) -> None:
        self._graphs().check_length(text)

    def compare(self, pairs: Pairs, annotate: Annotations) -> Rows:
        (_, _, f1), flags = compare_graphs(pairs, annotate, self._graphs(), _entities_and_relations)
        columns = [f1.mean(axis=1)]
        bleu = Bleu(**BLEU_OPTIONS)
        for scorer, key in (
            (self._bertscore(), "bertscore_f1"),
            (self._sembscore(), "sembscore"),
            (bleu, "bleu_2"),
        ):
            rows = scorer.compare(pairs, annotate)
            columns.append(scorer.aggregate(rows.values, np.ones(len(f1)))[key])
            flags["long"] |= rows.flags.get("long", False)
        return Rows(np.column_stack(columns), flags)

    def aggregate(self, totals: np.ndarray, pairs: np.ndarray) -> Scores:
        # Both versions are linear, so the score of the parts' means is the mean of the scores.
        parts = means(list(PARTS.values()), totals, pairs)
        stacked = np.stack(list(parts.values()), axis=-1)
        v1 = V1(stacked)
        # A mean at or below 0 is better than any reciprocal can say, which an interval must allow for.
        reciprocal = np.where(v1 > 0, ratio(np.ones(()), v1), np.inf)
        return {"radcliq_v1": v1, "radcliq_v0": V0(stacked), RECIPROCAL: reciprocal, **parts}

    def variant(self, key: str) -> str:
        idf = "idf" if self.idf else "no idf"
        return {
            RECIPROCAL: f"1 / mean, higher is better, {idf}",
            "radcliq_radgraph": "mean of entity F1 and relation F1",
            "radcliq_bertscore": self._bertscore().variant(key),
            "radcliq_sembscore": self._sembscore().variant(key),
            "radcliq_bleu": "BLEU-2, mean of reports",
        }.get(key, f"lower is better, {idf}")

    def _graphs(self) -> Radgraph:
        return Radgraph(model=self.radgraph, revision=self.revision, encoder=self.radgraph_encoder)

    def _sembscore(self) -> Sembscore:
        return Sembscore(
            model=self.chexbert, revision=self.revision, encoder=self.chexbert_encoder, truncate=self.truncate
        )

    def _bertscore(self) -> Scorer:
        return self._fitted or Bertscore(
            model=self.bertscore,
            layer=5,
            baseline=ENCODER,
            idf=self.idf,
            collapse_spaces=self.collapse_spaces,
            truncate=self.truncate,
        )


def _entities_and_relations(graph: Graph) -> tuple[set[Element], set[Element]]:
    named = [(graph.text_of(entity), entity.label) for entity in graph.entities]
    relations: set[Element] = {
        (source, kind, named[target])
        for source, entity in zip(named, graph.entities, strict=True)
        for kind, target in entity.relations
    }
    return set(named), relations
