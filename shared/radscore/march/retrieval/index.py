"""The index of training cases. Later releases must read this format; see docs/march-resident.md."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from radscore.errors import InputError, StorageError
from radscore.files.reading.formats import FilePath
from radscore.march.stored import Stored

_STORED = Stored("radscore.index", "an index", StorageError)
_QUERIES_AT_ONCE = 256


class Case(NamedTuple):
    id: str
    patient: str
    report: str


class Space(NamedTuple):
    model: str  # what made the vectors
    vectors: np.ndarray  # one row a study


@dataclass(frozen=True, repr=False)
class Index:
    cases: Sequence[Case]
    spaces: Mapping[str, Space]  # by retriever

    def save(self, path: FilePath) -> None:
        cases = json.dumps([case._asdict() for case in self.cases]).encode()
        tensors = {
            name: np.ascontiguousarray(space.vectors, np.float32) for name, space in self.spaces.items()
        }
        record = {"models": {name: space.model for name, space in self.spaces.items()}}
        _STORED.write(Path(path), partial(save, {**tensors, "cases": np.frombuffer(cases, np.uint8)}), record)

    @classmethod
    def load(cls, path: FilePath) -> "Index":
        path = Path(path)
        if not path.is_file():
            raise StorageError(f"{path} is not a file. `radscore march index` builds an index.")
        record = _STORED.read_record(path)
        with _STORED.understanding(path), safe_open(path, "np") as file:
            cases = [Case(**case) for case in json.loads(file.get_tensor("cases").tobytes())]
            spaces = {name: Space(model, file.get_tensor(name)) for name, model in record["models"].items()}
            for space in spaces.values():
                if space.vectors.shape[:-1] != (len(cases),) or not np.isfinite(space.vectors).all():
                    raise ValueError
        return cls(cases, spaces)

    def search(
        self, retriever: str, queries: np.ndarray, studies: Sequence[tuple[str, str]], *, top: int = 3
    ) -> list[list[dict[str, Any]]]:
        """For each query, with its id and patient, the nearest cases of `top` different other patients."""
        keys = self.spaces[retriever].vectors
        if queries.shape[1] != keys.shape[1]:
            raise InputError(
                f"The {retriever} retriever's vectors have {keys.shape[1]} values, not {queries.shape[1]}."
            )
        keys, queries = _comparable(retriever, keys, queries)
        indexed_as = {case.id: case.patient for case in self.cases}
        # Even if the nearest cases are all those of a few patients, two of them barred, this many suffice.
        enough = (top + 2) * max(Counter(case.patient for case in self.cases).values(), default=0)
        found = []
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            rows = slice(start, start + _QUERIES_AT_ONCE)
            for similarities, (study, patient) in zip(queries[rows] @ keys.T, studies[rows], strict=True):
                barred = {patient, indexed_as.get(study, patient)}
                found.append(self._nearest(similarities, enough, barred, top))
        return found

    def _nearest(
        self, similarities: np.ndarray, among: int, barred: set[str], top: int
    ) -> list[dict[str, Any]]:
        nearest: list[dict[str, Any]] = []
        for row in _best_first(similarities, among):
            case = self.cases[row]
            if case.patient not in barred:
                barred.add(case.patient)  # reconstructions of one scan share their report
                similarity = round(float(similarities[row]), 4)
                nearest.append({"id": case.id, "report": case.report, "similarity": similarity})
                if len(nearest) == top:
                    break
        return nearest


def _best_first(values: np.ndarray, count: int) -> np.ndarray:
    """The places of at least the `count` highest values, without sorting the rest. Ties keep their order."""
    lowest = np.partition(values, -count)[-count] if count < len(values) else -np.inf
    places = np.flatnonzero(values >= lowest)
    return places[np.argsort(-values[places], kind="stable")]


def _comparable(retriever: str, keys: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors, whose products are the similarities."""
    if retriever == "logits":
        keys, queries = ((1 + np.tanh(logits / 2)) / 2 for logits in (keys, queries))
    if retriever != "text":  # all chests look alike, so what counts is how one differs from the average
        keys, queries = keys - keys.mean(axis=0), queries - keys.mean(axis=0)
    return _unit(keys), _unit(queries)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
