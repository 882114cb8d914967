"""One entry of a checkpoint in torch's format from before 1.6, which torch.load can only read whole.

A training checkpoint is two thirds optimiser state. The file is five pickles, of which the fourth is the
content and the fifth lists its storages, and then each storage's length and numbers in that order.
"""

import pickle
import struct
from collections import OrderedDict
from pathlib import Path
from typing import Any, NamedTuple

import torch

_DTYPES = {"FloatStorage": torch.float32, "HalfStorage": torch.float16, "LongStorage": torch.int64}
_LENGTH = struct.Struct("<q")


class _View(NamedTuple):
    storage: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Outline(pickle.Unpickler):
    """Gives the content with a `_View` for each tensor. It can make no other object and call no code."""

    storages: dict[str, tuple[torch.dtype, int]]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda storage, offset, shape, strides, _grad, _hooks: _View(
                storage, offset, shape, strides
            )
        if module == "torch" and name in _DTYPES:
            return name
        raise pickle.UnpicklingError(name)

    def persistent_load(self, saved: Any) -> str:
        _, kind, key, _device, length, part = saved
        if part is not None:
            raise pickle.UnpicklingError("part of a storage")
        self.storages[key] = _DTYPES[kind], length
        return key


def read_entry(path: Path, entry: str) -> dict[str, torch.Tensor]:
    """Raises for anything but a whole file whose entry is a plain state dict."""
    storages: dict[str, tuple[torch.dtype, int]] = {}
    with path.open("rb") as file:

        def load() -> Any:
            outline = _Outline(file)
            outline.storages = storages
            return outline.load()

        *_, content, order = (load() for _ in range(5))
        views: dict[str, _View] = content[entry]
        wanted, numbers = {view.storage for view in views.values()}, {}
        position, size = file.tell(), path.stat().st_size
        for key in order:
            dtype, length = storages[key]
            file.seek(position)
            position += _LENGTH.size + length * dtype.itemsize
            if _LENGTH.unpack(file.read(_LENGTH.size)) != (length,) or position > size:
                raise EOFError
            if key in wanted:
                numbers[key] = torch.empty(length, dtype=dtype, device="cpu")
                file.readinto(numbers[key].numpy().data)
    return {
        name: numbers[view.storage].as_strided(view.shape, view.strides, view.offset)
        for name, view in views.items()
    }
