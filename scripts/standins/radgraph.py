"""The RadGraph archives: a DyGIE++ model as AllenNLP packs it."""

import json
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from standins.encoders import CXR_BERT, MODERNBERT, PUBMEDBERT, encoder_weights, load_encoder, seeded
from standins.hub import SCORERS_REPO, Hub
from standins.radgraph_heads import Heads, fit_heads
from standins.training_traces import save_checkpoint

V1_LABELS = ("ANAT-DP", "OBS-DP", "OBS-DA", "OBS-U")
XL_LABELS = tuple(
    f"{kind}::{certainty}"
    for kind in ("Observation", "Anatomy", "Observation::measurement", "Anatomy::measurement")
    for certainty in ("definitely present", "definitely absent", "uncertain")
)[:11]
RELATIONS = ("modify", "located_at", "suggestive_of")
ENCODER_PREFIX = "_embedder.token_embedder_bert._matched_embedder.transformer_model."


@dataclass(frozen=True)
class Layout:
    """Whatever a published archive might vary. The defaults are those of DyGIE++'s template."""

    namespace: str | None = "radgraph"
    encoder: str = PUBMEDBERT
    labels: tuple[str, ...] = V1_LABELS
    max_span_width: int = 8
    feature_size: int = 20
    hidden_dims: tuple[int, ...] = (150, 150)
    spans_per_word: float = 0.5
    max_length: int = 512
    coref_prop: int = 0
    position_ids: bool = False
    zip_format: bool = True
    root: str = ""  # "./" if tar was run on the folder itself
    seed: int = 0


PUBLISHED = {
    "radgraph": Layout(),
    "radgraph-xl": Layout("radgraph-xl", CXR_BERT, XL_LABELS, seed=1),
    "modern-radgraph-xl": Layout("modern-radgraph-xl", MODERNBERT, XL_LABELS, root="./", seed=2),
}


def publish(hub: Hub, size: str) -> None:
    for name, layout in PUBLISHED.items():
        with hub.publishing(SCORERS_REPO) as folder:
            write_radgraph(folder / f"{name}.tar.gz", hub, layout)


def write_radgraph(path: Path, hub: Hub, layout: Layout) -> Path:
    """Write an archive over one of `hub`'s encoders, such as `replace(PUBLISHED["radgraph"], seed=5)`."""
    vocabulary = {
        "non_padded_namespaces": ("*labels", "*tags"),
        f"{layout.namespace}__ner_labels": ("", *layout.labels),
        f"{layout.namespace}__relation_labels": RELATIONS,
    }
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "config.json").write_text(json.dumps(_config(layout), indent=4))
        weights = _weights(hub, layout)
        save_checkpoint(weights, folder / "weights.th", zip_format=layout.zip_format, on_gpu=True)
        (folder / "vocabulary").mkdir()
        for name, lines in vocabulary.items():
            (folder / "vocabulary" / f"{name}.txt").write_text("\n".join(lines) + "\n")
        with tarfile.open(path, "w:gz", compresslevel=1) as archive:
            for name in ("config.json", "weights.th", "vocabulary"):
                archive.add(folder / name, layout.root + name)
    return path


def _config(layout: Layout) -> dict[str, Any]:
    encoder = {
        "type": "pretrained_transformer_mismatched",
        "model_name": layout.encoder,
        "max_length": layout.max_length,
    }
    sizes = layout.hidden_dims
    return {
        "dataset_reader": {
            "type": "dygie",
            "max_span_width": layout.max_span_width,
            "token_indexers": {"bert": encoder},
        },
        "model": {
            "type": "dygie",
            "embedder": {"token_embedders": {"bert": encoder}},
            "feature_size": layout.feature_size,
            "feedforward_params": {
                "num_layers": len(sizes),
                "hidden_dims": sizes[0] if len(set(sizes)) == 1 else sizes,
                "dropout": 0.4,
            },
            "initializer": {"regexes": []},
            "module_initializer": {"regexes": []},
            "loss_weights": {"ner": 0.2, "relation": 1.0, "coref": 0.0, "events": 0.0},
            "max_span_width": layout.max_span_width,
            "modules": {
                "coref": {"spans_per_word": 0.3, "max_antecedents": 100, "coref_prop": layout.coref_prop},
                "events": {
                    "trigger_spans_per_word": 0.3,
                    "argument_spans_per_word": 0.8,
                    "loss_weights": {"trigger": 0.2, "arguments": 1.0},
                },
                "ner": {},
                "relation": {"spans_per_word": layout.spans_per_word},
            },
            "target_task": "relation",
        },
    }


def _weights(hub: Hub, layout: Layout) -> dict[str, torch.Tensor]:
    with seeded(layout.seed):
        tokenizer, encoder = load_encoder(hub, layout.encoder)
        widths = nn.Embedding(layout.max_span_width, layout.feature_size)
        heads = fit_heads(
            tokenizer,
            encoder,
            widths,
            hidden_dims=layout.hidden_dims,
            labels=len(layout.labels),
            relations=len(RELATIONS),
            spans_per_word=layout.spans_per_word,
        )
        modules = {"_endpoint_span_extractor._span_width_embedding": widths}
        modules |= _named_heads(heads, layout.namespace) | _unused(heads.entity[0].in_features, layout)
    weights = encoder_weights(encoder, ENCODER_PREFIX, position_ids=layout.position_ids)
    for name, module in modules.items():
        weights |= module.state_dict(prefix=f"{name}.")
    return weights


def _named_heads(heads: Heads, namespace: str | None) -> dict[str, Any]:
    entity = f"_ner._ner_scorers.{namespace}__ner_labels"
    relation = f"{namespace}__relation_labels"
    pruner = f"_relation._mention_pruners.{relation}._scorer"
    return (
        _named(heads.entity, f"{entity}.0._module", f"{entity}.1._module")
        | _named(heads.pruner, f"{pruner}.0._module", f"{pruner}.1._module")
        | _named(
            heads.relation,
            f"_relation._relation_feedforwards.{relation}",
            f"_relation._relation_scorers.{relation}",
        )
    )


def _named(layers: list[nn.Linear], hidden_name: str, output_name: str) -> dict[str, Any]:
    return {f"{hidden_name}._linear_layers": nn.ModuleList(layers[:-1]), output_name: layers[-1]}


def _unused(span_size: int, layout: Layout) -> dict[str, Any]:
    """The coreference and event modules, which are saved although they never run."""

    def scorer(inputs: int) -> list[nn.Linear]:
        return list(map(nn.Linear, [inputs, *layout.hidden_dims], [*layout.hidden_dims, 1]))

    pruner, pair_size = "_coref._mention_pruner._scorer", 3 * span_size + layout.feature_size
    return (
        _named(scorer(span_size), f"{pruner}.0._module", f"{pruner}.1._module")
        | _named(
            scorer(pair_size), "_coref._antecedent_feedforward._module", "_coref._antecedent_scorer._module"
        )
        | {
            "_coref._f_network._linear_layers.0": nn.Linear(2 * span_size, span_size),
            "_coref._distance_embedding": nn.Embedding(10, layout.feature_size),
            "_events._distance_embedding": nn.Embedding(10, layout.feature_size),
        }
    )
