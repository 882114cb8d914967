"""chexbert.pth: a training checkpoint of BERT with fourteen heads, saved from DataParallel."""

from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch

from standins.encoders import BERT, centred_layer, encoder_weights, load_encoder, seeded
from standins.hub import SCORERS_REPO, Hub
from standins.samples import sample_reports
from standins.training_traces import save_checkpoint

CLASSES_PER_HEAD = [4] * 13 + [2]


def publish(hub: Hub, size: str) -> None:
    with hub.publishing(SCORERS_REPO) as folder:
        write_chexbert(folder / "chexbert.pth", hub)


def write_chexbert(
    path: Path,
    hub: Hub,
    *,
    seed: int = 0,
    position_ids: bool = False,
    zip_format: bool = False,
    on_gpu: bool = False,
) -> Path:
    """Write a checkpoint over `hub`'s BERT. The weights depend on the seed alone."""
    with seeded(seed):
        tokenizer, bert = load_encoder(hub, BERT)
        encoded = [tokenizer(report, return_tensors="pt") for report in sample_reports()]
        first_tokens = torch.cat([bert(**report).last_hidden_state[:, 0] for report in encoded])
        heads = torch.nn.ModuleList(centred_layer(first_tokens, classes) for classes in CLASSES_PER_HEAD)
    weights = OrderedDict(encoder_weights(bert, "module.bert.", position_ids=position_ids))
    weights.update(heads.state_dict(prefix="module.linear_heads."))
    weights._metadata = OrderedDict({"module": {"version": 1}})
    checkpoint = {"epoch": 3, "model_state_dict": weights, "optimizer_state_dict": _adam_state(weights)}
    save_checkpoint(checkpoint, path, zip_format=zip_format, on_gpu=on_gpu)
    return path


def _adam_state(weights: dict[str, torch.Tensor]) -> dict[str, Any]:
    """Two moments for each trained tensor, which triple the file as they do the published one."""
    # torch before 1.6 names each by its address in memory.
    addresses = [(1 << 47) + 80 * index for index in range(len(weights))]
    state = {
        address: {"step": 1000, "exp_avg": torch.zeros_like(tensor), "exp_avg_sq": torch.zeros_like(tensor)}
        for address, (name, tensor) in zip(addresses, weights.items(), strict=True)
        if ".pooler." not in name
    }
    group = {"lr": 2e-5, "betas": (0.9, 0.999), "eps": 1e-8, "amsgrad": False, "params": addresses}
    return {"state": state, "param_groups": [group]}
