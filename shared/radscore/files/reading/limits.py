"""How much a file may hold. docs/input-files.md states the same numbers."""

from radscore.errors import InputError
from radscore.pipeline.inputs import MAX_CHARACTERS

BYTES = 1 << 30
ROWS = 5_000_000
COLUMNS = 16_384
CELLS = 50_000_000
CELL_CHARACTERS = 10_000_000  # other columns may hold images
REPORT_CHARACTERS = MAX_CHARACTERS
LINE_BYTES = 50_000_000  # except in JSON, where a whole file may be one line
NESTING = 100
# Of a workbook, for each byte of its packed size. Those that programs write have about 1.
TAGS_PER_BYTE = 20


def exceeded(place: str, limit: int, unit: str) -> InputError:
    return InputError(f"{place}: over the limit of {limit:,} {unit}.")
