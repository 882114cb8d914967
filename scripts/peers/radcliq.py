"""RadCliQ, SembScore and Temporal F1 as RadEval runs them."""

import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

from peers import chexbert, radgraph
from peers.radeval import import_metric


@cache
def scorer(checkpoints: Path, device: str = "cpu", kept: Path | None = None) -> Any:
    """Its CompositeMetric. It takes no paths, so it is handed RadEval's own two models, already loaded."""
    module = import_metric("RadCliQv1.radcliq")
    graphs = radgraph.scorer(checkpoints / "radgraph.tar.gz", "radgraph", device, "radeval", kept).radgraph
    with (
        mock.patch.object(module, "RadGraph", return_value=graphs),
        mock.patch.object(
            module, "F1CheXbert", return_value=chexbert.labeler(checkpoints / "chexbert.pth", device)
        ),
    ):
        return module.CompositeMetric()


def sembscores(checkpoints: Path, predictions: list[str], references: list[str], device: str = "cpu") -> Any:
    module = import_metric("RadCliQv1.semb_score")
    with mock.patch.object(
        module, "F1CheXbert", return_value=chexbert.labeler(checkpoints / "chexbert.pth", device)
    ):
        return module.semantic_embedding_scores(references, predictions)


@cache
def temporal() -> ModuleType:
    """With a tagger that finds nothing, since Stanza's model is a download. Its word pattern remains."""
    stanza = mock.Mock()
    stanza.Pipeline.return_value = lambda text: _NOTHING_TAGGED
    import_metric("_base")
    with mock.patch.dict(sys.modules, stanza=stanza):
        return import_metric("f1temporal.f1temporal")


_NOTHING_TAGGED = mock.Mock(entities=())
