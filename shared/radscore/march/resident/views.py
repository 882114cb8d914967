"""From a NIfTI volume and its masks to the views that the networks read."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import nibabel
import numpy as np
import torch

from radscore.errors import InputError
from radscore.march.radgenome import Scan
from radscore.march.resident.sizes import Triple

MAX_VOXELS = 1 << 30
_AIR, _OUTSIDE, _BRIGHTEST = -1000, -1024, 200
_GRID_TOLERANCE_MM = 0.01
_TRAILING_BYTES = 1 << 24

Box = tuple[slice, ...]


class Views(NamedTuple):
    regions: list[str]  # those whose masks are not empty
    textures: torch.Tensor  # the whole scan, then each region cut out and enlarged
    masks: torch.Tensor  # where each region lies in the whole scan


def read_views(scan: Scan, shape: Triple) -> Views:
    voxels, grid = _read(scan.volume)
    volume = voxels.astype(np.float32, copy=False)
    if not np.isfinite(volume).all():
        raise InputError(f"{scan.volume} holds values that are not finite.")
    if volume.min() > _AIR / 2:
        raise InputError(f"{scan.volume} is not in Hounsfield units: no voxel is as dark as air or lung.")
    if (body := _box(volume > _AIR)) is None:
        raise InputError(f"{scan.volume} holds nothing but air.")
    regions, textures, masks = [], [_texture(volume[body], shape)], []
    for region, path in scan.masks.items():
        values, mask_grid = _read(path)
        if values.shape != volume.shape or not _same_grid(grid, mask_grid):
            raise InputError(f"{path} is not on the grid of {scan.volume}. Resample the mask to the volume.")
        inside = values > 0
        if (extent := _box(inside)) is None:
            continue
        cut_out = np.where(inside[extent], volume[extent], np.float32(_OUTSIDE))
        regions.append(region)
        textures.append(_texture(cut_out[_box(cut_out > _AIR) or ...], shape))
        masks.append(_resize(inside[body], shape))
    if not regions:
        raise InputError(f"Every region mask of {scan.volume} is empty.")
    return Views(regions, torch.stack(textures), torch.stack(masks))


def _read(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """The voxels and, if the file states one, their grid."""
    try:
        image: Any = nibabel.load(path, mmap=False)
        shape = image.shape
        if len(shape) < 3 or math.prod(shape[3:]) != 1 or not 0 < math.prod(shape) <= MAX_VOXELS:
            raise InputError(f"{path} has shape {shape}, not one volume of up to {MAX_VOXELS:,} voxels.")
        if image.get_data_dtype().kind not in "iuf":
            raise InputError(f"{path} holds colours or complex numbers, not one value a voxel.")
        opener: Any = nibabel.openers.ImageOpener(str(path))
        with opener as file:
            voxels = np.asarray(
                type(image).from_file_map({"image": nibabel.FileHolder(fileobj=file)}, mmap=False).dataobj
            )
            file.read(_TRAILING_BYTES)  # gzip tests its checksum at the end, which nibabel stops short of
        is_placed = image.header["sform_code"] or image.header["qform_code"]
        return voxels.reshape(shape[:3]), image.affine if is_placed else None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged file can raise nearly anything
        raise InputError(f"{path} is damaged or is not a NIfTI file ({type(error).__name__}).") from error


def _same_grid(one: np.ndarray | None, other: np.ndarray | None) -> bool:
    # Arrays are often saved with the identity in place of a grid, which says nothing.
    if one is None or other is None or any(np.array_equal(grid, np.eye(4)) for grid in (one, other)):
        return True
    return np.allclose(one, other, atol=_GRID_TOLERANCE_MM)


def _box(chosen: np.ndarray) -> Box | None:
    filled = [np.flatnonzero(chosen.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    return tuple(slice(axis[0], axis[-1] + 1) for axis in filled) if len(filled[0]) else None


def _texture(values: np.ndarray, shape: Triple) -> torch.Tensor:
    return (_resize(values, shape).clamp(_AIR, _BRIGHTEST) + 400) / 600


def _resize(values: np.ndarray, shape: Triple) -> torch.Tensor:
    tensor = torch.from_numpy(np.ascontiguousarray(values, dtype=np.float32))
    return torch.nn.functional.adaptive_avg_pool3d(tensor[None], shape)[0]
