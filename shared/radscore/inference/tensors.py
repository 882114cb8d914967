"""Reading checkpoint files: tensors only, and every one accounted for."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from radscore.errors import WeightsError
from radscore.inference.damage import ZIP_START
from radscore.inference.legacy_checkpoints import read_entry
from radscore.inference.model_folders import weight_files


class Tensors:
    """The named tensors of one file, with errors that name the file and the tensor."""

    def __init__(self, tensors: Mapping[str, torch.Tensor], origin: Path, prefix: str = "") -> None:
        self.by_name = tensors
        self.origin = origin
        self._prefix = prefix

    @classmethod
    def read(cls, path: Path, *, entry: str | None = None) -> "Tensors":
        """`entry` is the key of the state dict in a training checkpoint."""
        try:
            content = _read(path, entry)
        except (FileNotFoundError, PermissionError) as error:
            raise WeightsError(f"Cannot read {path}: {error.strerror or error}.") from error
        except Exception as error:  # a damaged file can raise nearly anything
            raise WeightsError(
                f"{path} is cut short, damaged or holds more than tensors ({type(error).__name__}). "
                "Delete it and fetch it again."
            ) from error
        if entry and isinstance(content, Mapping):
            content = content.get(entry, content)
        if not isinstance(content, Mapping) or not all(
            isinstance(name, str) and torch.is_tensor(value) for name, value in content.items()
        ):
            raise WeightsError(f"{path} is not a checkpoint of this model.")
        # Training with DataParallel adds this prefix.
        return cls({name.removeprefix("module."): tensor for name, tensor in content.items()}, path)

    @classmethod
    def read_folder(cls, folder: Path) -> "Tensors":
        """The weights of a model in transformers' layout, from all of their shards."""
        shards = [cls.read(file).by_name for file in weight_files(folder)]
        return cls({name: tensor for shard in shards for name, tensor in shard.items()}, folder)

    def __contains__(self, name: str) -> bool:
        return name in self.by_name

    def under(self, prefix: str) -> "Tensors":
        chosen = {
            n.removeprefix(prefix): tensor for n, tensor in self.by_name.items() if n.startswith(prefix)
        }
        return Tensors(chosen, self.origin, self._prefix + prefix)

    def get(self, name: str, *shape: int | None) -> torch.Tensor:
        """A float32 copy. None in `shape` stands for any size."""
        if name not in self.by_name:
            raise self.mismatch("lacks", [name])
        found = self.by_name[name].shape
        if len(found) != len(shape) or any(
            want not in (None, got) for want, got in zip(shape, found, strict=True)
        ):
            raise WeightsError(
                f"{self._prefix}{name} in {self.origin} has shape {tuple(found)}, not {shape}."
            )
        return self.by_name[name].to(torch.float32, copy=True)

    def linear(self, name: str, outputs: int | None, inputs: int) -> tuple[torch.Tensor, torch.Tensor]:
        weight = self.get(f"{name}.weight", outputs, inputs)
        return weight, self.get(f"{name}.bias", len(weight))

    def mismatch(self, verb: str, names: Collection[str]) -> WeightsError:
        more = f" and {len(names) - 1} more" if len(names) > 1 else ""
        return WeightsError(f"{self.origin} {verb} the weight {self._prefix}{min(names)}{more}.")


def _read(path: Path, entry: str | None) -> Any:
    if path.suffix == ".safetensors":
        from safetensors.torch import load_file

        return load_file(path)
    with path.open("rb") as file:
        is_zip = file.read(len(ZIP_START)) == ZIP_START
    if entry and not is_zip:
        with suppress(Exception):  # torch then reads it, or says why not
            return read_entry(path, entry)
    # Only torch's newer format can be mapped, which leaves optimiser state unread.
    return torch.load(path, map_location="cpu", weights_only=True, mmap=is_zip)
