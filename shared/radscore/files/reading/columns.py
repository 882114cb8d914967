"""Which column holds what: the user's word first, then the usual names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain, product
from typing import Literal

from radscore.errors import InputError, unknown
from radscore.files.reading.records import KEY, TEXT, Origin, Record


@dataclass(frozen=True)
class Columns:
    """What to tell the reader where recognition is not enough.

    Where files name a column differently, give the names separated by commas.
    """

    prediction: str | None = None
    reference: str | None = None
    id: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    header: bool | None = None
    blank_lines: Literal["keep", "skip"] | None = None

    def __post_init__(self) -> None:
        if self.blank_lines not in (None, "keep", "skip"):
            raise unknown("treatment of blank lines", self.blank_lines, ["keep", "skip"])

    def known_names(self) -> frozenset[str]:
        """The folded names by which a header is told from data."""
        given = [name for name in (self.prediction, self.reference, self.id) if name]
        folded = {fold(part) for name in given for part in (name, *name.split(","))}
        return _USUAL_NAMES | folded - {""}


def fold(name: str) -> str:
    """`Ground Truth`, `ground_truth` and `groundTruth` are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _names(stems: str, endings: str = "s") -> frozenset[str]:
    return frozenset(map("".join, product(stems.split(), ["", *endings.split()])))


_OF_REPORTS = "s report reports text texts caption captions finding findings impression"
_PREDICTION = _names(
    "prediction pred predict predicted hypothesis hypotheses hyp hypo candidate cand "
    "generated generation gen modelprediction modeloutput modelreport aireport",
    _OF_REPORTS,
)
_REFERENCE = _names("reference ref groundtruth gt gold radiologistreport truereport", _OF_REPORTS)
_NUMBERED_REFERENCE = re.compile(r"(reference|ref|groundtruth|gt)\d{1,2}")
_LIKELY_PREDICTION = _names("output response completion res", "s report text")
_LIKELY_REFERENCE = _names("target truth", "s report text")
_REPORT = _names("report reporttext text caption")
_SECTION = _names("finding impression findingsen impressionsen")
REXRANK_FINDINGS = "sectionfindings"

# Best first. Patients are left out: one patient has many reports.
_ID_NAMES = (
    *("id", "ids", "studyid", "reportid", "uid", "caseid", "examid", "sampleid", "studyinstanceuid"),
    *("accession", "accessionno", "accessionnumber", "imageid", "dicomid", "questionid", "volumename"),
    *("key", "imagepath", "imagename", "filename"),
)
_USUAL_NAMES = frozenset(_ID_NAMES).union(
    _PREDICTION, _REFERENCE, _LIKELY_PREDICTION, _LIKELY_REFERENCE, _REPORT, _SECTION, {REXRANK_FINDINGS}
)


@dataclass(frozen=True)
class Role:
    """What a column is wanted for. The first tier of names that a file has decides."""

    noun: str
    flag: str
    tiers: tuple[Collection[str], ...]
    # Whether a file's only column, ids aside, is taken whatever its name.
    takes_only_column: bool = True


_REFERENCE_TIERS = (_REFERENCE, {REXRANK_FINDINGS}, _LIKELY_REFERENCE | _REPORT, _SECTION)
PAIRED_PREDICTION = Role("predictions", "--prediction-column", (_PREDICTION, _LIKELY_PREDICTION), False)
PAIRED_REFERENCE = Role("references", "--reference-column", _REFERENCE_TIERS, False)
PREDICTION = Role("predictions", "--prediction-column", (_PREDICTION, _LIKELY_PREDICTION | _REPORT, _SECTION))
REFERENCE = Role("references", "--reference-column", _REFERENCE_TIERS)
REPORT = Role(
    "reports",
    "--column",
    (_REPORT | _PREDICTION | _REFERENCE, _SECTION | _LIKELY_PREDICTION | _LIKELY_REFERENCE),
)


def is_usual_name(name: str) -> bool:
    return fold(name) in _USUAL_NAMES


def is_id_name(name: str) -> bool:
    return fold(name) in _ID_NAMES


def is_report_name(name: str, columns: Columns) -> bool:
    folded = fold(name)
    return folded in columns.known_names() and folded not in _ID_NAMES


@dataclass(frozen=True)
class Header:
    """The column names of one file."""

    origin: Origin
    names: list[str]

    @classmethod
    def of(cls, origin: Origin, records: Iterable[Record]) -> "Header":
        counts = Counter(chain.from_iterable(records))
        if not counts:
            raise InputError(f"{origin.name}: holds no reports.")
        # Among bare texts and objects the rarer kind is the fault, which its own row will report.
        if counts[TEXT] >= max(
            (count for name, count in counts.items() if name not in (KEY, TEXT)), default=0
        ):
            return cls(origin, [name for name in counts if name in (KEY, TEXT)])
        return cls(origin, [name for name in counts if name != TEXT])

    def report_columns(self, role: Role, given: str | None, *, taken: Collection[str] = ()) -> list[str]:
        """The column for a role, or several numbered ones for references. `taken` ones have other uses."""
        free = [name for name in self.names if name not in taken]
        if TEXT in free:
            return [TEXT]
        if given:
            return [self._required(given, role.flag)]
        numbered = [name for name in free if _NUMBERED_REFERENCE.fullmatch(fold(name))]
        if numbered and role.tiers is _REFERENCE_TIERS:
            return [name for name in free if fold(name) in _REFERENCE] + numbered
        for tier in role.tiers:
            if found := [name for name in free if fold(name) in tier]:
                return [self._only(found, f"the {role.noun}", f"Choose one with {role.flag}.")]
        rest = [name for name in free if fold(name) and fold(name) not in _ID_NAMES]
        if role.takes_only_column and len(rest) == 1 and not is_usual_name(rest[0]):
            return rest
        elsewhere = ", or give the references in a file of their own" if role is PAIRED_REFERENCE else ""
        raise InputError(
            f"{self.origin.name}: no column of {role.noun} among {self._listing(self.names)}. "
            f"Name it with {role.flag}{elsewhere}."
        )

    def id_columns(self, given: str | None) -> list[str]:
        """The columns that may identify a row, best first."""
        if not given:
            found = [name for name in self.names if is_id_name(name)]
            return sorted(found, key=lambda name: _ID_NAMES.index(fold(name)))
        if self.find(given) is None and (KEY in self.names or TEXT in self.names):
            return [KEY] if KEY in self.names else []
        return [self._required(given, "--id-column")]

    def find(self, given: str) -> str | None:
        """The column of that name in any case and spacing, or the first of several names that exists."""
        for wanted in (given, *given.split(",")):
            exact = [name for name in self.names if name.strip() == wanted.strip()]
            if found := exact or [name for name in self.names if fold(name) == fold(wanted) != ""]:
                return self._only(found, repr(wanted), "Rename one.")
        return None

    def _required(self, given: str, flag: str) -> str:
        if (name := self.find(given)) is None:
            raise InputError(
                f"{self.origin.name}: no column {given!r} ({flag}) among {self._listing(self.names)}."
            )
        return name

    def _only(self, found: list[str], purpose: str, fix: str) -> str:
        if len(found) > 1:
            raise InputError(f"{self.origin.name}: {purpose} could be any of {self._listing(found)}. {fix}")
        return found[0]

    def _listing(self, names: list[str]) -> str:
        # A first row in which no name is recognised may be a report.
        trusted = not self.origin.has_cells or any(map(is_usual_name, self.names))
        return counted(len(names), "column") + name_listing(names if trusted else [])


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def name_listing(names: Iterable[str]) -> str:
    """In brackets, the first names that cannot be a sentence of a report."""
    shown = [
        repr(name.strip())
        for name in names
        if is_usual_name(name) or re.fullmatch(r"[\w-]{1,40}", name.strip(), re.ASCII)
    ]
    return f" ({', '.join(shown[:12])})" if shown else ""
