"""A Resident in one safetensors file. Later releases must read this format; see docs/march-resident.md."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save

from radscore.errors import WeightsError
from radscore.files.reading.formats import FilePath
from radscore.inference.devices import Placement
from radscore.inference.tensors import Tensors
from radscore.march.resident.language import restore
from radscore.march.resident.model import Resident
from radscore.march.resident.prompts import Prompt
from radscore.march.resident.sizes import Architecture
from radscore.march.stored import Stored

FILE = "resident.safetensors"
OPTIMIZER = "optimizer."
STORED = Stored("radscore.resident", "a Resident", WeightsError)


def model_file(model: FilePath) -> Path:
    path = Path(model) / FILE if Path(model).is_dir() else Path(model)
    if not path.is_file():
        raise WeightsError(f"{path} does not exist. `radscore march train` writes it when it has finished.")
    return path


def save_resident(
    resident: Resident, path: Path, *, training: Mapping[str, Any], optimizer: Mapping[str, torch.Tensor] = {}
) -> None:
    record = {
        "architecture": asdict(resident.sizes),
        "language_model": resident.language.record,
        "prompt": resident.prompt.template,
        "heads_trained": resident.heads_trained,
        "training": training,
    }
    tensors = own_weights(resident) | {OPTIMIZER + name: tensor for name, tensor in optimizer.items()}
    stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    STORED.write(path, partial(save, stored), record)


def load_resident(path: Path, placement: Placement, *, language_model: str | None = None) -> Resident:
    """`language_model` says where the model that was tuned is now."""
    record = STORED.read_record(path)
    with STORED.understanding(path), torch.random.fork_rng(devices=[]):
        sizes, prompt = Architecture.from_json(record["architecture"]), Prompt(record["prompt"])
        resident = Resident(
            sizes, restore(record["language_model"], placement, moved_to=language_model), prompt
        )
        resident.heads_trained = record["heads_trained"]
    stored = Tensors.read(path).by_name
    weights = {name: tensor for name, tensor in stored.items() if not name.startswith(OPTIMIZER)}
    fill(own_weights(resident), Tensors(weights, path))
    return resident.to(placement.device).eval()


def own_weights(resident: Resident) -> dict[str, torch.Tensor]:
    """All but a pretrained language model's frozen weights."""
    return {
        plain_name(name): tensor
        for name, tensor in resident.state_dict(keep_vars=True).items()
        if tensor.requires_grad or not name.startswith("lang_model.")
    }


def plain_name(name: str) -> str:
    """Without the parts that vary with peft's version."""
    return name.replace(".base_layer.", ".").replace(".default.", ".")


def fill(targets: Mapping[str, torch.Tensor], source: Tensors) -> None:
    """Every target must be in the source with its shape, and the source may hold nothing else."""
    if surplus := source.by_name.keys() - targets.keys():
        raise source.mismatch("does not fit this model, which has no place for", surplus)
    with torch.no_grad():
        for name, target in targets.items():
            target.copy_(source.get(name, *target.shape))
