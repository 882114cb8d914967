"""RaTEScore: each entity is matched to its nearest on the other side, and weighed by the two types."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from radscore.annotators.annotations import Annotations
from radscore.annotators.entities import ENTITY_TYPES, Entity, EntityTagger, EntityVectors
from radscore.annotators.entities.sentences import clinical_sentences
from radscore.errors import OptionError
from radscore.inference.runtime import Runtime
from radscore.scorers.base import Pairs, Rows, Scorer, Scores, Spec, means
from radscore.scorers.ratescore_tables import AFFINITIES

KEYS = ("ratescore", "ratescore_precision", "ratescore_recall")
_POLARITY = {"ABNORMALITY": 1, "DISEASE": 1, "ANATOMY": 0, "NON-ABNORMALITY": -1, "NON-DISEASE": -1}
_ROWS_AT_ONCE = 1024


class Report(NamedTuple):
    entities: list[Entity]  # in order, with repeats
    vectors: list[np.ndarray]  # one for each distinct name
    names: list[int]  # each entity's place among the vectors
    long: bool


class Match(NamedTuple):
    entity: Entity
    partner: Entity
    similarity: float  # their cosine, lowered if they contradict each other
    weight: float


@dataclass(frozen=True, kw_only=True)
class Ratescore(Scorer):
    model: str = EntityTagger.model
    revision: str | None = None
    encoder: str = EntityVectors.model
    encoder_revision: str | None = None
    affinity: Literal["long", "short"] = "long"
    without_entities: float = 0.0
    ties: Literal["type", "topk"] = "type"
    keep_last_entity: bool = True
    truncate: bool = False

    spec = Spec(
        module="ratescore",
        prefix="ratescore",
        description="The similarity of the medical entities in two reports, weighted by their types.",
        names={"RaTEScore": {"RaTEScore": KEYS[0]}},
        reward=KEYS[0],
        modality="any",
        range=(-1.0, 1.0),
        models=(EntityTagger.model, EntityVectors.model),
        citation="Zhao et al. (2024). RaTEScore: A Metric for Radiology Report Generation. EMNLP.",
    )

    def __post_init__(self) -> None:
        if not -1 <= self.without_entities <= 1:
            raise OptionError(f"RaTEScore's without_entities is from -1 to 1, not {self.without_entities}.")

    def tagger(self) -> EntityTagger:
        return EntityTagger(model=self.model, revision=self.revision, truncate=self.truncate)

    def embedder(self) -> EntityVectors:
        return EntityVectors(model=self.encoder, revision=self.encoder_revision, truncate=self.truncate)

    def settings(self, runtime: Runtime) -> dict[str, object]:
        return {
            **self.tagger().settings(runtime),
            **self.embedder().settings(runtime),
            "affinity": self.affinity,
            "without_entities": float(self.without_entities),
            "ties": self.ties,
            "keep_last_entity": self.keep_last_entity,
        }

    def read(self, texts: Sequence[str], annotate: Annotations) -> list[Report]:
        split = {text: clinical_sentences(text) for text in dict.fromkeys(texts)}
        sentences = list(dict.fromkeys(chain.from_iterable(split.values())))
        tagged = dict(zip(sentences, annotate(self.tagger(), sentences), strict=True))
        kept = {
            sentence: entities[:-1] if original_loses_last and not self.keep_last_entity else entities
            for sentence, (entities, original_loses_last, _) in tagged.items()
        }
        spellings = list(dict.fromkeys(entity.text for entities in kept.values() for entity in entities))
        embedded = dict(zip(spellings, annotate(self.embedder(), spellings), strict=True))

        reports = {}
        for text, parts in split.items():
            entities = [entity for sentence in parts for entity in kept[sentence]]
            embeddings = [embedded[entity.text] for entity in entities]
            # By tokens, so that rounding cannot choose between "Edema" and "edema".
            vectors = {embedding.tokens: embedding.vector for embedding in embeddings}
            places = {tokens: place for place, tokens in enumerate(vectors)}
            long = any(tagged[sentence].long for sentence in parts) or any(each.long for each in embeddings)
            names = [places[embedding.tokens] for embedding in embeddings]
            reports[text] = Report(entities, list(vectors.values()), names, long)
        return [reports[text] for text in texts]

    def matches(self, own: Report, other: Report) -> list[Match]:
        """One for each of `own`'s entities. Neither report may be without any."""
        affinity = AFFINITIES[self.affinity]
        nearest = list(self._nearest(own, other))
        found = []
        for entity, name in zip(own.entities, own.names, strict=True):
            cosine, candidates = nearest[name]
            partner = candidates.get(entity.type) or min(
                candidates.values(), key=lambda candidate: contradict(entity, candidate)
            )
            factor = affinity.contradiction if contradict(entity, partner) else 1
            weight = affinity.weights[ENTITY_TYPES.index(entity.type)][ENTITY_TYPES.index(partner.type)]
            found.append(Match(entity, partner, cosine * factor, weight))
        return found

    def compare(self, pairs: Pairs, annotate: Annotations) -> Rows:
        reports = self.read([*pairs.predictions, *pairs.sole_references()], annotate)
        sides = list(zip(reports, reports[len(pairs.predictions) :], strict=False))
        flags = {
            "long": [a.long or b.long for a, b in sides],
            "without_entities": [not (a.entities and b.entities) for a, b in sides],
            "nothing_to_compare": [not (a.entities or b.entities) for a, b in sides],
        }
        values = np.array([self._values(*pair) for pair in sides], float)
        return Rows(values, {name: np.array(marks) for name, marks in flags.items()})

    def aggregate(self, totals: np.ndarray, pairs: np.ndarray) -> Scores:
        return means(KEYS, totals, pairs)

    def variant(self, key: str) -> str:
        return f"{self.affinity} weights, {self.without_entities:g} without entities"

    def _values(self, prediction: Report, reference: Report) -> tuple[float, ...]:
        if not (prediction.entities and reference.entities):
            return (self.without_entities,) * len(KEYS)
        precision = _weighted_mean(self.matches(prediction, reference))
        recall = _weighted_mean(self.matches(reference, prediction))
        # The harmonic mean of a positive and a negative number has no bound.
        score = 2 * precision * recall / (precision + recall) if precision * recall > 0 else 0.0
        return score, precision, recall

    def _nearest(self, own: Report, other: Report) -> Iterator[tuple[float, dict[str, Entity]]]:
        """For each of `own`'s names, its highest cosine and the mentions that it may take, by type."""
        mentions: list[dict[str, Entity]] = [{} for _ in other.vectors]
        for entity, name in zip(other.entities, other.names, strict=True):
            mentions[name].setdefault(entity.type, entity)
        theirs = np.array(other.vectors).T
        for start in range(0, len(own.vectors), _ROWS_AT_ONCE):
            cosines = np.array(own.vectors[start : start + _ROWS_AT_ONCE]) @ theirs
            nearest = zip(cosines.argmax(axis=1).tolist(), cosines.max(axis=1).tolist(), strict=True)
            for row, (best, cosine) in enumerate(nearest):
                candidates = mentions[best]
                if self.ties == "topk" and len(candidates) > 1:
                    chosen = other.entities[_topk_choice(cosines[row, other.names])]
                    candidates = {chosen.type: chosen}
                yield min(cosine, 1.0), candidates


def contradict(entity: Entity, partner: Entity) -> bool:
    return _POLARITY[entity.type] * _POLARITY[partner.type] < 0


def _weighted_mean(matches: list[Match]) -> float:
    return sum(match.similarity * match.weight for match in matches) / sum(match.weight for match in matches)


def _topk_choice(cosines: np.ndarray) -> int:
    """The original leaves ties to `torch.topk`, which takes neither the first nor the last as a rule."""
    import torch

    return int(torch.from_numpy(cosines).topk(1).indices)
