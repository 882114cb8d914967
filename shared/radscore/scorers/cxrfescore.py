"""CXRFEScore: each fact of a report is matched to its nearest fact on the other side."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from radscore.annotators.annotations import Annotations
from radscore.annotators.fact_vectors import FactVectors
from radscore.annotators.facts import FactExtractor
from radscore.annotators.facts.parsing import sentence_facts
from radscore.annotators.sentences import split_sentences
from radscore.inference.runtime import Runtime
from radscore.scorers.base import Pairs, Rows, Scorer, Scores, Spec, means
from radscore.scorers.matching import best_matches

KEYS = ("cxrfescore_similarity", "cxrfescore_precision", "cxrfescore_recall")


class Report(NamedTuple):
    facts: list[str]  # distinct, in order
    long: bool  # a sentence took several windows
    cut_off: bool  # the extractor reached its limit on a sentence


@dataclass(frozen=True, kw_only=True)
class Cxrfescore(Scorer):
    model: str = FactVectors.model
    revision: str | None = None
    tokenizer: str | None = None
    extractor: str = FactExtractor.model
    extractor_revision: str | None = None
    keep_measurements: bool = True
    truncate: bool = False

    spec = Spec(
        module="cxrfescore",
        prefix="cxrfescore",
        description="The similarity of the facts stated in two reports, each fact matched to its nearest.",
        names={"CXRFEScore": {"CXRFEScore": KEYS[0]}},
        reward=KEYS[0],
        modality="chest X-ray",
        range=(-1.0, 1.0),
        models=(FactVectors.model, FactExtractor.model),
        citation=(
            "Messina et al. (2024). Extracting and Encoding: Leveraging Large Language Models and Medical "
            "Knowledge to Enhance Radiological Text Representation. Findings of ACL."
        ),
    )

    def fact_extractor(self) -> FactExtractor:
        return FactExtractor(model=self.extractor, revision=self.extractor_revision)

    def fact_encoder(self) -> FactVectors:
        return FactVectors(
            model=self.model, revision=self.revision, tokenizer=self.tokenizer, truncate=self.truncate
        )

    def settings(self, runtime: Runtime) -> dict[str, object]:
        return {
            **self.fact_encoder().settings(runtime),
            **self.fact_extractor().settings(runtime),
            "keep_measurements": self.keep_measurements,
        }

    def read(self, texts: Sequence[str], annotate: Annotations) -> list[Report]:
        """Each report's facts."""
        split = {text: [part.strip() for part in split_sentences(text)] for text in dict.fromkeys(texts)}
        sentences = list(dict.fromkeys(chain.from_iterable(split.values())))
        found = dict(zip(sentences, annotate(self.fact_extractor(), sentences), strict=True))
        facts = {
            sentence: sentence_facts(sentence, extraction.answers, keep_measurements=self.keep_measurements)
            for sentence, extraction in found.items()
        }
        return [
            Report(
                list(dict.fromkeys(fact for sentence in split[text] for fact in facts[sentence])),
                any(found[sentence].long for sentence in split[text]),
                any(found[sentence].cut_off for sentence in split[text]),
            )
            for text in texts
        ]

    def compare(self, pairs: Pairs, annotate: Annotations) -> Rows:
        reports = self.read([*pairs.predictions, *pairs.sole_references()], annotate)
        facts = list(dict.fromkeys(fact for report in reports for fact in report.facts))
        embedded = annotate(self.fact_encoder(), facts)
        vectors = unit_vectors(np.array([embedding.vector for embedding in embedded]))
        row_of = {fact: row for row, fact in enumerate(facts)}
        long_facts = {fact for fact, embedding in zip(facts, embedded, strict=True) if embedding.long}

        sides = list(zip(reports, reports[len(pairs.predictions) :], strict=False))
        values = [
            similarities(*(vectors[[row_of[fact] for fact in side.facts]] for side in pair)) for pair in sides
        ]
        flags = {
            "long": [a.long or b.long or not long_facts.isdisjoint(a.facts + b.facts) for a, b in sides],
            "cut_off": [a.cut_off or b.cut_off for a, b in sides],
            "nothing_to_compare": [not (a.facts or b.facts) for a, b in sides],
        }
        return Rows(np.array(values), {name: np.array(marks) for name, marks in flags.items()})

    def aggregate(self, totals: np.ndarray, pairs: np.ndarray) -> Scores:
        return means(KEYS, totals, pairs)

    def variant(self, key: str) -> str:
        return Path(self.model).name


def similarities(prediction: np.ndarray, reference: np.ndarray) -> tuple[float, float, float]:
    """The values of `KEYS`, from the unit vectors of each side's facts."""
    if not (len(prediction) and len(reference)):
        return 0.0, 0.0, 0.0
    precision, recall = (float(best.mean(dtype=np.float64)) for best in best_matches(prediction, reference))
    return (precision + recall) / 2, precision, recall


def unit_vectors(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)
