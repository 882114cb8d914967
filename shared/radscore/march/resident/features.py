"""What the frozen ViT makes of a scan, computed once and kept on disk."""

import hashlib
import json
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from radscore.errors import InputError, StorageError
from radscore.inference.devices import inference_on
from radscore.march.radgenome import REGIONS, Scan
from radscore.march.resident.sizes import Triple
from radscore.march.resident.views import read_views
from radscore.march.resident.vision import Vit
from radscore.march.stored import Stored, is_intact

FOLDER = "features"
_FORMAT = 1  # part of every key, so a change in pre-processing only needs a new number
_STORED = Stored("radscore.features", "a file of features", StorageError)
_VOXELS_AT_ONCE = 1 << 23


class Features(NamedTuple):
    regions: list[str]
    patches: torch.Tensor  # (view, patch, width), the whole scan first
    masks: torch.Tensor


class FeatureStore:
    """Gives the same values with and without a folder."""

    def __init__(self, vit: Vit, view: Triple, folder: Path, *, writes: bool) -> None:
        self._vit, self._view, self._folder, self._writes = vit, view, folder, writes
        self._network = hashlib.sha256(repr((_FORMAT, view, vit.sizes)).encode())
        for _, weight in sorted(vit.state_dict().items()):
            self._network.update(weight.cpu().contiguous().numpy())
        self._keys: dict[Path, bytes] = {}

    def __getitem__(self, scan: Scan) -> Features:
        path = self._folder / f"{self.key(scan).hex()}.safetensors"
        with suppress(OSError, SafetensorError, zlib.error):  # absent or damaged
            if is_intact(path):
                return self._read(path)
        features = self._compute(scan)
        if self._writes:
            _write(features, path)
        return features

    def key(self, scan: Scan) -> bytes:
        """It changes with the ViT and with the scan's files."""
        if scan.volume not in self._keys:
            key = self._network.copy()
            for file in (scan.volume, *scan.masks.values()):
                try:
                    status = file.stat()
                except OSError as error:
                    raise InputError(f"Cannot read {file}: {error.strerror}.") from error
                key.update(json.dumps([str(file.absolute()), status.st_size, status.st_mtime_ns]).encode())
            self._keys[scan.volume] = key.digest()
        return self._keys[scan.volume]

    def _compute(self, scan: Scan) -> Features:
        views, device = read_views(scan, self._view), next(self._vit.parameters()).device
        at_once = max(1, _VOXELS_AT_ONCE // views.textures[0].numel())
        with inference_on(device):
            parts = [self._vit(part.to(device)).cpu() for part in views.textures.split(at_once)]
        # bfloat16 has float32's range, which a network without a final norm may need.
        return Features(views.regions, torch.cat(parts).bfloat16(), views.masks.half())

    def _read(self, path: Path) -> Features:
        stored = load_file(path)
        masks = torch.frombuffer(
            bytearray(zlib.decompress(stored["masks"].numpy().data)), dtype=torch.float16
        )
        regions = [REGIONS[number] for number in stored["regions"].tolist()]
        return Features(regions, stored["patches"], masks.view(-1, *self._view))


def _write(features: Features, path: Path) -> None:
    masks = bytearray(zlib.compress(features.masks.numpy().tobytes(), 1))
    tensors = {
        "regions": torch.tensor([REGIONS.index(region) for region in features.regions]),
        "patches": features.patches,
        "masks": torch.frombuffer(masks, dtype=torch.uint8),
    }
    _STORED.write(path, partial(save, tensors), {})
