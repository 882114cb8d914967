"""RadGraph: the entities of a report and the relations between them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from radscore.annotators.base import ModelAnnotator
from radscore.annotators.radgraph.archive import MODELS, Archive, read_archive
from radscore.annotators.radgraph.graph import Entity, Graph
from radscore.errors import ModelError, unknown
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.models import loaded
from radscore.inference.runtime import Runtime
from radscore.inference.sources import Source

REPOSITORY = "StanfordAIMI/RRG_scorers"
MAX_WORDS = 10_000  # about five times the longest CT reports


@dataclass(frozen=True, kw_only=True)
class Radgraph(ModelAnnotator[Graph]):
    model: str = "radgraph"  # a published name, or the path of an archive or of its unpacked folder
    revision: str | None = None
    encoder: str | None = None  # where to find the config and tokenizer, if not where the archive says

    kind = "radgraph"

    def settings(self, runtime: Runtime) -> dict[str, object]:
        archive, encoder = self._checkpoints()
        return {"model": archive.checkpoint, "encoder": encoder, "dtype": runtime.dtype}

    def annotate(self, texts: Sequence[str], runtime: Runtime) -> list[Graph]:
        from radscore.annotators.radgraph.network import Network
        from radscore.inference.devices import place

        archive, encoder = self._checkpoints()
        reports = [_words(text, archive) for text in texts]
        return loaded(Network, archive, encoder, place(runtime)).graphs(reports, runtime.batch_size)

    def check_length(self, text: str) -> None:
        if len(text) > MAX_WORDS:
            _words(text, self._checkpoints()[0])

    def to_bytes(self, annotation: Graph) -> bytes:
        # Positions only: the words are split again from the text, so that a store holds none of them.
        return json.dumps(
            [annotation.xl, annotation.long, annotation.entities], separators=(",", ":")
        ).encode()

    def from_bytes(self, payload: bytes, text: str) -> Graph:
        from radscore.annotators.radgraph.words import split_words

        xl, long, stored = json.loads(payload)
        entities = [Entity(start, end, label, list(map(tuple, links))) for start, end, label, links in stored]
        return Graph(split_words(text, xl=xl), entities, xl, long)

    def _checkpoints(self) -> tuple[Archive, Checkpoint]:
        archive = loaded(read_archive, self._find_archive())
        return archive, Source(self.encoder or archive.encoder, option="encoder").folder(weights=False)

    def _find_archive(self) -> Checkpoint:
        if self.model in MODELS:
            return Source(REPOSITORY, self.revision).file(f"{self.model}.tar.gz")
        path = Source(self.model).local
        if path is None:
            raise unknown("RadGraph model", self.model, MODELS)
        if path.is_file():
            return Checkpoint.of_file(path)
        files = [path / "config.json", path / "weights.th", *path.glob("vocabulary/*.txt")]
        return Checkpoint.of_folder(path, path.resolve().name, files)


def _words(text: str, archive: Archive) -> list[str]:
    from radscore.annotators.radgraph.words import split_words

    words = split_words(text, xl=archive.xl)
    if len(words) > MAX_WORDS:
        raise ModelError(
            f"A report of {len(text):,} characters has {len(words):,} words and punctuation marks. "
            f"RadGraph reads up to {MAX_WORDS:,}, since it tests every pair of entities for a "
            "relation. Shorten that report or leave it out."
        )
    return words
