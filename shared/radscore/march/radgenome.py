"""Scans, masks, reports and labels in RadGenome-ChestCT's layout. docs/march-resident.md draws it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from radscore.annotators.radbert_ct import ABNORMALITIES
from radscore.errors import InputError, unknown
from radscore.files.reading import Columns
from radscore.files.reading.columns import Header
from radscore.files.reading.formats import FilePath, open_records
from radscore.files.reading.records import Origin, Record
from radscore.files.reading.values import field_value, id_example, id_text, report_text

# In the data set's order and spelling.
REGIONS = (
    *("abdomen", "bone", "breast", "esophagus", "heart"),
    *("lung", "mediastinum", "pleura", "thyroid", "trachea and bronchie"),
)
SPLITS = {"train": "train", "valid": "validation"}  # as folders and as the report files spell them
_SUFFIXES = (".nii.gz", ".nii")
_PATIENT_IN_NAME = re.compile(r"((?:train|valid)_\d+)_[a-z]+_\d+")
_TRUTH = {"1": True, "true": True, "0": False, "false": False}


@dataclass(frozen=True, repr=False)
class Scan:
    id: str
    patient: str
    volume: Path
    masks: Mapping[str, Path]  # by region, in the regions' order
    texts: Mapping[str, str]  # likewise

    def report(self, regions: Iterable[str] = REGIONS) -> str:
        return " ".join(self.texts[region] for region in regions if region in self.texts)


@dataclass(frozen=True)
class Layout:
    root: Path
    split: str

    @classmethod
    def of(cls, data: FilePath, split: str) -> "Layout":
        """`data` is the folder `dataset` or the one that holds it."""
        if split not in SPLITS:
            raise unknown("split", split, SPLITS)
        inner = Path(data) / "dataset"
        return cls(inner if inner.is_dir() else Path(data), split)

    @property
    def volumes(self) -> Path:
        return self.root / f"{self.split}_preprocessed"

    @property
    def reports(self) -> Path:
        return self.root / "radgenome_files" / f"{SPLITS[self.split]}_region_report.csv"

    @property
    def labels(self) -> Path:
        return self.root / "multi_abnormality_labels" / f"{self.split}_predicted_labels.csv"

    def masks(self, scan: str) -> Path:
        return self.root / f"{self.split}_region_mask" / f"seg_{scan}"


def scan_id(name: str) -> str:
    return name.removesuffix(".gz").removesuffix(".nii") if name.endswith(_SUFFIXES) else name


def patient_in_name(scan: str) -> str | None:
    """`valid_7` for `valid_7_b_1`."""
    found = _PATIENT_IN_NAME.fullmatch(scan)
    return found[1] if found else None


def read_scans(data: FilePath, split: str, *, reported: bool = False) -> list[Scan]:
    """A split's volumes in the order of their paths. With `reported`, only those with a region's text."""
    layout = Layout.of(data, split)
    volumes = _nifti_files(layout.volumes.glob("*/*/*"))
    if not volumes:
        raise InputError(f"There is no volume at {layout.volumes}/<patient>/<study>/<name>.nii.gz.")
    texts = _region_texts(layout.reports) if layout.reports.exists() else {}
    scans = []
    for name, volume in volumes.items():
        if reported and name not in texts:
            continue
        masks = _nifti_files(layout.masks(name).glob("*"))
        if not masks.keys() & set(REGIONS):
            raise InputError(f"{layout.masks(name)} holds no region mask, such as lung.nii.gz.")
        own = texts.get(name, {})
        scans.append(
            Scan(
                name,
                volume.parent.parent.name,
                volume,
                {region: masks[region] for region in REGIONS if region in masks},
                {region: own[region] for region in REGIONS if region in own},
            )
        )
    return scans


def read_reported_scans(data: FilePath, split: str) -> list[Scan]:
    if scans := read_scans(data, split, reported=True):
        return scans
    raise InputError(f"No volume has a region's text in {Layout.of(data, split).reports}.")


def read_labels(path: FilePath, scans: Sequence[Scan]) -> list[list[bool]]:
    """For each scan, the 18 abnormalities in the classifier's order."""
    labels: dict[str, list[bool]] = {}
    for origin, number, name, record, columns in _rows(path, ABNORMALITIES):
        cells = [str(id_text(record.get(column))).casefold() for column in columns]
        if not set(cells) <= _TRUTH.keys():
            raise InputError(f"{origin.place(number)}: a label is not 0, 1, true or false.")
        row = [_TRUTH[cell] for cell in cells]
        if labels.setdefault(name, row) != row:
            raise InputError(f"{origin.place(number)}: this volume has other labels in an earlier row.")
    if absent := [scan.id for scan in scans if scan.id not in labels]:
        raise InputError(f"{path} lacks {len(absent)} of the volumes{id_example(absent[0])}.")
    return [labels[scan.id] for scan in scans]


def _nifti_files(paths: Iterable[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(paths):
        is_nifti = path.name.endswith(_SUFFIXES) and not path.name.startswith(".")
        if is_nifti and (first := found.setdefault(scan_id(path.name), path)) != path:
            raise InputError(f"{first} and {path} have the same name. Keep one.")
    return found


def _region_texts(path: Path) -> dict[str, dict[str, str]]:
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for origin, number, name, record, (anatomy, sentence) in _rows(path, ("Anatomy", "Sentence")):
        region = field_value(record.get(anatomy))
        if region in REGIONS and (text := report_text(record, sentence, origin, number, "sentence").split()):
            texts[name][region] = " ".join(text)
    return texts


def _rows(path: FilePath, wanted: Sequence[str]) -> Iterator[tuple[Origin, int, str, Record, list[str]]]:
    """Each record with its place, its scan's id and the file's spelling of the wanted columns."""
    with open_records(path, Columns(), fields=wanted, streamed=True) as source:
        origin, columns, key = source.origin, list[str](), ""
        for number, record in source.rows:
            if record is None:
                continue
            if not key:
                key, *columns = _columns(Header.of(origin, [record]), wanted)
            if (name := id_text(record.get(key))) is None:
                raise InputError(f"{origin.place(number)}: the volume's name is missing.")
            yield origin, number, scan_id(name), record, columns


def _columns(header: Header, wanted: Sequence[str]) -> list[str]:
    columns = []
    for name in ("Volumename,id", *wanted):
        if (column := header.find(name)) is None:
            raise InputError(f"{header.origin.name}: has no column {name.partition(',')[0]!r}.")
        columns.append(column)
    return columns
