"""RadGraph as the radgraph package runs it, on transformers 4, or as RadEval's copy does on 5."""

import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest import mock

from peers.radeval import import_metric

Span = tuple[int, int]


@cache
def scorer(
    archive: Path, model_type: str, device: str = "cpu", package: str = "radgraph", kept: Path | None = None
) -> Any:
    """Upstream's F1RadGraph. `model_type` picks its word splitter and its label namespace.

    It unpacks the archive into `kept`, unless something is there, or else into a temporary folder.
    """
    import torch

    if package == "radgraph":
        module = import_module("radgraph.radgraph")
    else:
        module = import_metric("radgraph._vendor.core")
    cuda = -1 if device == "cpu" else torch.device(device).index or 0
    with (
        tempfile.TemporaryDirectory() as unpacked,
        mock.patch.object(module, "download_model", return_value=archive),
    ):
        return module.F1RadGraph("all", model_type=model_type, cuda=cuda, model_cache_dir=kept or unpacked)


def annotations(archive: Path, model_type: str, reports: list[str]) -> list[dict[str, Any]]:
    found = scorer(archive, model_type).radgraph(reports)
    return [found[str(index)] for index in range(len(reports))]


def rewards(
    archive: Path, model_type: str, predictions: list[str], references: list[str]
) -> dict[str, list[float]]:
    """Each pair's F1 at each level."""
    per_pair = scorer(archive, model_type)(refs=references, hyps=predictions)[1]
    return dict(zip(["simple", "partial", "complete"], per_pair, strict=True))


def margins(archive: Path, model_type: str, report: str) -> dict[tuple[Span, ...], float]:
    """How far upstream's logits are from deciding otherwise, for each span and each pair of kept spans.

    A span's margin is the smaller of its label's lead and its distance from the pruner's cut.
    """
    annotator = scorer(archive, model_type).radgraph
    entities, relations = annotator.model._ner, annotator.model._relation
    (pruner,) = relations._mention_pruners.values()
    with (
        mock.patch.object(entities, "predict", wraps=entities.predict) as entity_call,
        mock.patch.object(relations, "predict", wraps=relations.predict) as relation_call,
        mock.patch.object(pruner, "forward", wraps=pruner.forward) as pruner_call,
    ):
        annotator([report])
    (entity_logits,), (spans,) = entity_call.call_args.args[:2]
    (kept,), (relation_logits,) = relation_call.call_args.args[:2]
    priors = pruner._scorer(pruner_call.call_args.args[0]).flatten()
    cut = priors.sort(descending=True).values[len(kept) - 1 : len(kept) + 1].mean()
    span_margins = _lead(entity_logits).minimum((priors - cut).abs()).tolist()
    pairs = [(tuple(source), tuple(target)) for source in kept.tolist() for target in kept.tolist()]
    decisions = [(tuple(span),) for span in spans.tolist()] + pairs
    return dict(zip(decisions, span_margins + _lead(relation_logits).flatten().tolist(), strict=True))


def _lead(logits: Any) -> Any:
    best = logits.topk(2).values
    return best[..., 0] - best[..., 1]
