"""Searching an index for each draft, and the file of studies that the Fellows read."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from radscore.errors import InputError, OptionError
from radscore.files.reading.formats import FilePath
from radscore.files.writing import check_writable, replacing
from radscore.march.radgenome import scan_id
from radscore.march.retrieval.embeddings import OWN, read_embeddings
from radscore.march.retrieval.index import Index

Evidence = dict[str, list[dict[str, Any]]]


class Draft(NamedTuple):
    id: str
    patient: str
    prediction: str
    reference: str | None


@dataclass(frozen=True, repr=False)
class Search:
    index: Index
    own: Mapping[str, np.ndarray]  # the queries of the retrievers that the Resident does not serve
    top: int

    @classmethod
    def prepare(
        cls, path: FilePath, ids: Sequence[str], resident: str | None, embeddings: FilePath | None, top: int
    ) -> "Search":
        """Refuses, before any scan is read, vectors from another model than the index's."""
        if top < 1:
            raise OptionError(f"top must be from 1 up, not {top}.")
        index, own = Index.load(path), {}
        given = read_embeddings(embeddings, ids) if embeddings else {}
        for retriever, space in index.spaces.items():
            offered = resident
            if space.model.startswith(OWN):
                array = "logits" if retriever == "logits" else "image"  # reports are found by the image
                if array not in given:
                    raise InputError(f"The {retriever} retriever of {path} needs embeddings with `{array}`.")
                offered, own[retriever] = given[array]
            if offered != space.model:
                raise InputError(
                    f"The {retriever} retriever of {path} was built with {space.model[:40]}, and cannot be "
                    f"searched with {offered[:40] if offered else 'no model'}. Use the same model."
                )
        if given and not own:
            raise InputError(f"{path} was built with a Resident alone, so {embeddings} cannot search it.")
        return cls(index, own, top)

    def run(self, drafts: Sequence[Draft], vectors: Sequence[Mapping[str, np.ndarray]]) -> list[Evidence]:
        """`vectors` are the Resident's for each draft."""
        studies, found = [(scan_id(draft.id), draft.patient) for draft in drafts], {}
        for name in self.index.spaces:
            queries = self.own[name] if name in self.own else np.stack([each[name] for each in vectors])
            found[name] = self.index.search(name, queries, studies, top=self.top)
        return [{name: cases[row] for name, cases in found.items()} for row in range(len(drafts))]


def check_output(output: FilePath, *inputs: FilePath | None) -> None:
    if Path(output).suffix.lower() not in (".jsonl", ".ndjson"):
        raise OptionError(f"Studies are written as JSON Lines, so {output} must be a .jsonl file.")
    check_writable(output, inputs)


def write_studies(output: FilePath, drafts: Sequence[Draft], evidence: Sequence[Evidence] | None) -> Path:
    with replacing(Path(output)) as file:
        for row, draft in enumerate(drafts):
            study = {**draft._asdict(), "evidence": evidence[row] if evidence else None}
            known = {name: value for name, value in study.items() if value is not None}
            file.write(f"{json.dumps(known)}\n".encode())
    return Path(output)
