"""Toy chest volumes with planted lesions, region masks and matching reports. They only test the pipeline."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from radscore.annotators.radbert_ct import ABNORMALITIES
from radscore.errors import OptionError, StorageError
from radscore.files.reading.formats import FilePath
from radscore.files.writing import csv_text, is_leftover, write_text
from radscore.march.radgenome import REGIONS, Layout

Triple = tuple[float, float, float]


class Lesion(NamedTuple):
    region: str
    sentence: str
    centre: Triple  # the volume spans -1 to 1
    radii: Triple
    density: int  # in Hounsfield units


LESIONS = {
    "Medical material": Lesion("breast", "A metal port is implanted.", (0.3, -0.8, 0), (0.2, 0.2, 0.4), 900),
    "Hiatal hernia": Lesion("esophagus", "There is a hiatal hernia.", (0, 0.4, -0.3), (0.2, 0.2, 0.3), -600),
    "Pericardial effusion": Lesion(
        "heart", "Pericardial effusion is present.", (0, -0.5, -0.2), (0.3, 0.2, 0.3), -250
    ),
    "Lung nodule": Lesion("lung", "A nodule lies on the right.", (-0.5, -0.1, 0.3), (0.16, 0.18, 0.25), 60),
    "Consolidation": Lesion("lung", "Consolidation is seen on the left.", (0.5, 0.1, 0), (0.2, 0.3, 0.3), 20),
    "Lymphadenopathy": Lesion(
        "mediastinum", "Lymph nodes are enlarged.", (0, -0.3, 0.5), (0.2, 0.2, 0.25), 190
    ),
    "Pleural effusion": Lesion(
        "pleura", "Pleural effusion has collected.", (-0.5, 0.5, 0), (0.3, 0.3, 0.5), 10
    ),
}


class _Organ(NamedTuple):
    centre: Triple
    radii: Triple
    density: int
    normal: str
    paired: bool = False


# Later organs cover earlier ones.
_ORGANS = {
    "abdomen": _Organ((0, 0, -0.9), (0.7, 0.6, 0.3), 60, "The upper abdomen is normal."),
    "breast": _Organ((0.35, -0.75, 0), (0.3, 0.17, 0.5), -100, "The chest wall is normal.", True),
    "pleura": _Organ((0.52, 0.05, 0.1), (0.38, 0.66, 0.85), -700, "The pleura is normal.", True),
    "lung": _Organ((0.52, 0, 0.1), (0.29, 0.48, 0.7), -850, "Both lungs are clear.", True),
    "mediastinum": _Organ((0, -0.2, 0.4), (0.22, 0.4, 0.4), -120, "The mediastinum is normal."),
    "heart": _Organ((0, -0.3, -0.2), (0.28, 0.34, 0.38), 120, "The heart is normal."),
    "bone": _Organ((0, 0.74, 0), (0.16, 0.16, 0.95), 600, "The bones are intact."),
    "esophagus": _Organ((0, 0.4, 0), (0.13, 0.14, 0.75), 30, "The esophagus is normal."),
    "thyroid": _Organ((0, -0.2, 0.88), (0.22, 0.2, 0.16), 110, "The thyroid is normal."),
    "trachea and bronchie": _Organ((0, 0.12, 0.55), (0.11, 0.12, 0.45), -950, "The airways are open."),
}
_SHAPE = (32, 32, 16)
_SPACING_MM = (10.0, 10.0, 20.0)
_PREVALENCE = 0.3
_RECORD = "synthetic.json"


def synthesize(folder: FilePath, *, train: int = 240, valid: int = 48, seed: int = 0) -> Path:
    """Write that many studies in RadGenome-ChestCT's layout. A repeated call finds them and does nothing."""
    if min(train, valid) < 1 or seed < 0:
        raise OptionError("Each split needs at least one study, and the seed cannot be negative.")
    folder, settings = Path(folder), {"train": train, "valid": valid, "seed": seed}
    started, finished = (json.dumps({**settings, "complete": done}) for done in (False, True))
    record = folder / _RECORD
    try:
        found = record.read_text(errors="replace") if record.is_file() else None
        if found == finished:
            return folder
        if found != started and not all(map(is_leftover, folder.glob("*"))):
            raise OptionError(f"{folder} already holds other data. Choose an empty folder.")
        write_text(record, started)
        for number, (split, count) in enumerate((("train", train), ("valid", valid))):
            _write_split(Layout(folder / "dataset", split), count, np.random.default_rng([seed, number]))
    except OSError as error:
        raise StorageError(f"Cannot write {folder}: {error.strerror or error}.") from error
    write_text(record, finished)
    return folder


def named_lesions(report: str) -> set[str]:
    """The lesions that a report names in the synthetic reports' own words."""
    words = " ".join(report.casefold().split())
    return {name for name, lesion in LESIONS.items() if lesion.sentence.casefold().rstrip(".") in words}


def _write_split(layout: Layout, count: int, random: np.random.Generator) -> None:
    reports: list[list[object]] = [["Volumename", "Anatomy", "Sentence"]]
    labels: list[list[object]] = [["VolumeName", *ABNORMALITIES]]
    for _, (patient, study, lesions) in zip(range(count), _studies(layout.split, random), strict=False):
        name = f"{patient}_{study}_1"
        file = f"{name}.nii.gz"
        volume, masks = _draw(lesions, random)
        _save(volume, layout.volumes / patient / f"{patient}{study}" / file)
        for region in REGIONS:
            _save(masks[region].astype(np.uint8), layout.masks(name) / f"{region}.nii.gz")
            found = [LESIONS[lesion].sentence for lesion in lesions if LESIONS[lesion].region == region]
            reports.append([file, region, " ".join(found) or _ORGANS[region].normal])
        labels.append([file, *(int(abnormality in lesions) for abnormality in ABNORMALITIES)])
    write_text(layout.reports, csv_text(reports))
    write_text(layout.labels, csv_text(labels))


def _studies(split: str, random: np.random.Generator) -> Iterator[tuple[str, str, list[str]]]:
    """Every fifth patient comes back with the same lesions."""
    patient = 0
    while True:
        patient += 1
        lesions = [name for name in LESIONS if random.random() < _PREVALENCE]
        for study in "ab" if patient % 5 == 1 else "a":
            yield f"{split}_{patient}", study, lesions


def _draw(lesions: Collection[str], random: np.random.Generator) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    grid = np.meshgrid(*(np.linspace(-1, 1, size) for size in _SHAPE), indexing="ij", sparse=True)

    def ellipsoid(centre: Triple, radii: Triple, jitter: float, *, paired: bool = False) -> np.ndarray:
        axes = (abs(grid[0]) if paired else grid[0], *grid[1:])
        moved = centre + random.uniform(-jitter, jitter, 3)
        scaled = radii * random.uniform(1 - 2 * jitter, 1 + 2 * jitter, 3)
        return np.asarray(sum(((a - c) / r) ** 2 for a, c, r in zip(axes, moved, scaled, strict=True)) <= 1)

    body = ellipsoid((0, 0, 0), (0.98, 0.95, 4), 0.01)
    volume, owner = np.full(_SHAPE, -40.0), np.full(_SHAPE, -1)
    for region, organ in _ORGANS.items():
        inside = ellipsoid(organ.centre, organ.radii, 0.01, paired=organ.paired)
        volume[inside], owner[inside] = organ.density, REGIONS.index(region)
    masks = {region: body & (owner == number) for number, region in enumerate(REGIONS)}
    for lesion in map(LESIONS.__getitem__, lesions):
        volume[masks[lesion.region] & ellipsoid(lesion.centre, lesion.radii, 0.05)] = lesion.density
    return np.where(body, volume + random.normal(0, 10, _SHAPE), -1024).astype(np.int16), masks


def _save(values: np.ndarray, path: Path) -> None:
    import nibabel

    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(values, np.diag([*_SPACING_MM, 1.0])), path)
