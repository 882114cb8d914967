"""Model files found on this machine, with the fingerprint that signatures and caches name them by."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path

from radscore.inference.digests import sha256

# For each folder's name, those that the same model had while the folder lacked files that are never read.
_earlier_names: dict[str, list[str]] = {}


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    label: str
    fingerprint: str

    def __str__(self) -> str:
        return f"{self.label}@{self.fingerprint[:12]}"

    @classmethod
    def of_file(cls, path: Path) -> "Checkpoint":
        """The fingerprint is the file's SHA-256, so it can be checked against the Hub's page."""
        return cls(path, path.name, sha256(path))

    @classmethod
    def of_folder(
        cls, path: Path, label: str, files: Iterable[Path], *, unread: Collection[Path] = ()
    ) -> "Checkpoint":
        """Users' stored results hold these fingerprints, so `unread` files stay among those covered."""
        digests = {file: sha256(file) for file in sorted(files)}
        omissions = [some for count in range(len(unread) + 1) for some in combinations(unread, count)]
        whole, *earlier = [cls(path, label, _fingerprint(digests, omitted)) for omitted in omissions]
        if earlier:
            _earlier_names[str(whole)] = list(map(str, earlier))
        return whole


def equivalents(description: str) -> list[str]:
    """A cache key, and then its forms from before its folders gained files that are unread."""
    settings = [setting.partition(":") for setting in description.split("|")]
    forms = [
        [key + colon + name for name in [value, *_earlier_names.get(value, ())]]
        for key, colon, value in settings
    ]
    return ["|".join(form) for form in product(*forms)]


def _fingerprint(digests: Mapping[Path, str], omitted: Collection[Path]) -> str:
    listing = "".join(f"{digest} {file.name}\n" for file, digest in digests.items() if file not in omitted)
    return hashlib.sha256(listing.encode()).hexdigest()
