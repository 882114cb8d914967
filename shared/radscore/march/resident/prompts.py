"""The Resident's prompt, and the answer that it learns to give."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from radscore.errors import OptionError
from radscore.files.reading.formats import FilePath

DEFAULT = "Chest CT: {scan}\n[[{number}{region}]]\nName each numbered part and report on it.\n"
_SLOT = re.compile(r"\{scan\}|\{region\}")
_MAX_BYTES = 100_000


@dataclass(frozen=True)
class Prompt:
    """Text with `{scan}` and, after it, a part in `[[ ]]` that is repeated for each `{region}`."""

    template: str = DEFAULT

    def __post_init__(self) -> None:
        before, repeated, _ = self._parts()
        if "{scan}" not in before or not repeated or len(_SLOT.findall(self.template)) != 2:
            raise OptionError(
                "A prompt needs {scan} once and, after it, {region} once inside [[ ]], as in "
                "'Scan: {scan}. [[Part {number}: {region}. ]]Report on each part.'"
            )

    @classmethod
    def read(cls, path: FilePath) -> "Prompt":
        try:
            if Path(path).stat().st_size > _MAX_BYTES:
                raise OptionError(f"{path} is over the limit of {_MAX_BYTES:,} bytes for a prompt.")
            return cls(Path(path).read_text(encoding="utf-8-sig").removesuffix("\n"))
        except (OSError, UnicodeError) as error:
            raise OptionError(f"Cannot read {path} as UTF-8 text ({type(error).__name__}).") from None

    def texts(self, regions: int) -> list[str]:
        """The text before the scan, before each region and after the last."""
        before, repeated, after = self._parts()
        slots = (repeated.replace("{number}", str(number)) for number in range(regions))
        return _SLOT.split("".join([before, *slots, after]))

    def _parts(self) -> tuple[str, str, str]:
        """The text before, within and after the brackets. The second is empty if there are none."""
        left, slot, right = self.template.partition("{region}")
        (before, opening, start), (end, closing, after) = left.rpartition("[["), right.rpartition("]]")
        return before, start + slot + end if opening and closing else "", after


def answer(texts: Mapping[str, str]) -> str:
    """The form that the cleaning `region-prefixes` undoes."""
    return " ".join(
        f"The region {number} is {name}: {text}" for number, (name, text) in enumerate(texts.items())
    )
