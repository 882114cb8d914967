"""A trained Resident at work on scans."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.numpy import load, save

from radscore.errors import ModelError
from radscore.files.reading.formats import FilePath
from radscore.inference.batching import map_batches
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.devices import inference_on, place
from radscore.inference.progress import progress_bar
from radscore.inference.runtime import Runtime
from radscore.inference.store import Store
from radscore.march.radgenome import Scan
from radscore.march.resident.checkpoint import load_resident, model_file
from radscore.march.resident.features import FOLDER, Features, FeatureStore
from radscore.march.resident.model import Resident

_STUDIES_AT_ONCE = 16


class Reading(NamedTuple):
    vectors: dict[str, np.ndarray]  # what each retriever searches with
    regions: list[str]  # those that were seen
    draft: str

    def to_bytes(self) -> bytes:
        words = np.frombuffer(json.dumps([self.regions, self.draft]).encode(), np.uint8)
        return save({**self.vectors, "words": words})

    @classmethod
    def from_bytes(cls, payload: bytes) -> "Reading":
        vectors = load(payload)
        return cls(vectors, *json.loads(vectors.pop("words").tobytes()))


@dataclass(frozen=True)
class Reader:
    resident: Resident
    store: FeatureStore
    runtime: Runtime = field(default_factory=Runtime)
    name: str = ""  # by which an index knows this model

    @classmethod
    def load(cls, model: FilePath, runtime: Runtime, *, language_model: str | None = None) -> "Reader":
        """Features that training left are used. New ones are kept only in `runtime.cache`."""
        path = model_file(model)
        resident = load_resident(path, place(runtime), language_model=language_model)
        folder, writes = Path(runtime.cache or path.parent / FOLDER), runtime.cache is not None
        store = FeatureStore(resident.eyes.vision_encoder, resident.sizes.view, folder, writes=writes)
        return cls(resident, store, runtime, f"Resident {Checkpoint.of_file(path).fingerprint}")

    def read(self, scans: Sequence[Scan], *, drafts: bool, journal: Store | None = None) -> list[Reading]:
        """`journal` takes each batch as it is finished, and gives what an interrupted run has read."""
        name = f"resident-reading-1|{self.name}|dtype:{self.runtime.dtype}|drafts:{drafts}"
        keys = [self.store.key(scan) for scan in scans]
        stored = journal.get(name, keys) if journal else {}
        readings = {key: Reading.from_bytes(payload) for key, payload in stored.items()}
        unread = [scan for scan, key in zip(scans, keys, strict=True) if key not in readings]
        step = self.runtime.batch_size or _STUDIES_AT_ONCE
        with progress_bar("reading", len(unread), unit="scans", enabled=self.runtime.progress) as bar:
            for start in range(0, len(unread), step):
                batch = {self.store.key(scan): self.store[scan] for scan in unread[start : start + step]}
                # Every study counts alike, so the budget only serves to halve a batch that does not fit.
                features, budget = list(batch.values()), sum(map(len, batch.values()))
                made = map_batches(lambda part: self._read(part, drafts), features, token_budget=budget)
                readings.update(zip(batch, made, strict=True))
                if journal:
                    journal.put_if_possible(name, {key: readings[key].to_bytes() for key in batch})
                bar.update(len(batch))
        return [readings[key] for key in keys]

    def embed_reports(self, reports: Sequence[str]) -> np.ndarray:
        with inference_on(self._device):
            return np.concatenate([self.resident.embed_reports([text]).cpu().numpy() for text in reports])

    @property
    def _device(self) -> torch.device:
        return self.resident.eyes.fc.weight.device

    def _read(self, batch: list[Features], drafts: bool) -> list[Reading]:
        resident = self.resident
        with inference_on(self._device):
            studies = resident.eyes(batch)
            summaries = torch.stack([study.summary for study in studies])
            if not summaries.isfinite().all():
                raise ModelError("The Resident gives values that are not finite. Its weights are unusable.")
            vectors = {"image": summaries.sum(1) / summaries.any(-1).sum(1, keepdim=True)}
            if resident.heads_trained:
                vectors |= {
                    "text": resident.heads.embed_scans(summaries),
                    "logits": resident.heads.logits(summaries),
                }
            texts = resident.write(studies) if drafts else [""] * len(batch)
        arrays = {name: rows.cpu().numpy() for name, rows in vectors.items()}
        return [
            Reading({name: rows[row] for name, rows in arrays.items()}, features.regions, texts[row])
            for row, features in enumerate(batch)
        ]
