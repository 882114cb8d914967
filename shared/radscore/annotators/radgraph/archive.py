"""What a published RadGraph archive says about its model."""

import json
from dataclasses import dataclass
from pathlib import Path

from radscore.errors import WeightsError
from radscore.inference.archives import unpacked
from radscore.inference.checkpoints import Checkpoint

MODELS = ("radgraph", "radgraph-xl", "modern-radgraph-xl")
_ENTITY_LABELS = "__ner_labels.txt"


@dataclass(frozen=True)
class Archive:
    checkpoint: Checkpoint
    weights: Path
    namespace: str
    xl: bool
    encoder: str
    max_length: int | None
    max_span_width: int
    spans_per_word: float
    layers: int
    entity_labels: tuple[str, ...]  # without the null label
    relation_labels: tuple[str, ...]


def read_archive(checkpoint: Checkpoint) -> Archive:
    """`checkpoint` is the archive, or a folder that it was unpacked to."""
    folder = checkpoint.path if checkpoint.path.is_dir() else unpacked(checkpoint)
    name = checkpoint.label.removesuffix(".tar.gz")
    try:
        config = json.loads((folder / "config.json").read_bytes())
        model, reader = config["model"], config["dataset_reader"]
        if model["modules"].get("coref", {}).get("coref_prop", 0):
            raise WeightsError(
                f"{checkpoint.path} uses coreference propagation, which radscore does not run."
            )
        namespace = _namespace(folder / "vocabulary", name)
        if namespace == "echograph":
            raise WeightsError(
                f"{checkpoint.path} is EchoGraph, whose word splitting radscore does not have."
            )
        _, *entity_labels = _labels(folder / "vocabulary" / f"{namespace}{_ENTITY_LABELS}")
        return Archive(
            checkpoint=checkpoint,
            weights=folder / "weights.th",
            namespace=namespace,
            # An early archive of the first model calls its namespace "None".
            xl=(namespace if namespace in MODELS else name).endswith("-xl"),
            encoder=model["embedder"]["token_embedders"]["bert"]["model_name"],
            max_length=reader["token_indexers"]["bert"].get("max_length"),
            max_span_width=int(reader["max_span_width"]),
            spans_per_word=float(model["modules"]["relation"]["spans_per_word"]),
            layers=int(model["feedforward_params"]["num_layers"]),
            entity_labels=tuple(entity_labels),
            relation_labels=_labels(folder / "vocabulary" / f"{namespace}__relation_labels.txt"),
        )
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise WeightsError(f"{checkpoint.path} is not a whole RadGraph model: {error!r}.") from error


def _namespace(vocabulary: Path, model_name: str) -> str:
    # macOS leaves "._" twins of files in archives.
    found = [path.name.removesuffix(_ENTITY_LABELS) for path in vocabulary.glob(f"[!.]*{_ENTITY_LABELS}")]
    if model_name in found:
        return model_name
    if len(found) != 1:
        raise ValueError(f"{len(found)} sets of entity labels")
    return found[0]


def _labels(path: Path) -> tuple[str, ...]:
    return tuple(path.read_text(encoding="utf-8").splitlines())
