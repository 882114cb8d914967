"""The safetensors files that MARCH writes: a JSON record in the metadata, led by a checksum of all the rest.

Later releases must read this format; see docs/march-resident.md.
"""

import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from radscore.errors import RadscoreError
from radscore.files.writing import replacing

_FORMAT = 1
_CHECKSUM = re.compile(rb'"\{\\"checksum\\": \\"([0-9a-f]{8})')
_CHECKSUM_WITHIN = 128  # bytes from the start


@dataclass(frozen=True)
class Stored:
    """One kind of file."""

    key: str  # of the record in the metadata
    noun: str
    error: type[RadscoreError]

    def write(
        self, path: Path, serialize: Callable[[dict[str, str]], bytes], record: Mapping[str, Any]
    ) -> None:
        """`serialize` gives the file's bytes for its metadata."""
        blank = json.dumps({"checksum": "0" * 8, "format": _FORMAT, **record})
        content = memoryview(serialize({self.key: blank}))
        found = _CHECKSUM.search(content[:_CHECKSUM_WITHIN])
        assert found
        rest = content[found.end() :]
        with replacing(path) as file:
            file.writelines([content[: found.start(1)], b"%08x" % zlib.crc32(rest), rest])

    def read_record(self, path: Path) -> dict[str, Any]:
        with self.understanding(path), safe_open(path, "np") as file:
            record = dict(json.loads((file.metadata() or {})[self.key]))
            if not is_intact(path):
                raise ValueError
            if record["format"] > _FORMAT:
                raise self.error(f"{path} was written by a later radscore. Upgrade to read it.")
            return record

    @contextmanager
    def understanding(self, path: Path) -> Iterator[None]:
        try:
            yield
        except RadscoreError:
            raise
        except (OSError, SafetensorError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
            failure = self.error(f"{path} is damaged or is not {self.noun}.")
            try:
                raise failure from None
            finally:
                failure.__context__ = None  # The JSON parser's error holds report text.


def is_intact(path: Path) -> bool:
    """safetensors itself notices only a file that is cut short. One without a checksum passes."""
    with path.open("rb") as file:
        if not (found := _CHECKSUM.search(file.read(_CHECKSUM_WITHIN))):
            return True
        file.seek(found.end())
        checksum = 0
        for part in iter(partial(file.read, 1 << 20), b""):
            checksum = zlib.crc32(part, checksum)
    return checksum == int(found[1], 16)
