"""The reports on which the benchmarks and the full-size comparison run."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

import click

from peers.environment import CHECKOUT

FIELDS = ["findings", "impression", "reference"]
LENGTHS = ("impression", "report", "ct")
# Chest X-ray reports joined into one of CT length. A few of these run past 512 tokens.
_JOINED = range(3, 9)

reports_option = click.option(
    "--reports",
    "path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    default=CHECKOUT.parent / "shared/data/iu_xray_reports.jsonl",
    show_default="IU X-ray, in ../shared",
    help=f"JSON Lines. A report is whichever of {', '.join(FIELDS)} a row has.",
)


def distinct_reports(path: Path, count: int, length: str = "report") -> list[str]:
    """A fixed random sample. When the file runs out, halves of different reports are joined."""
    with path.open(encoding="utf-8-sig") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    fields = ["impression"] if length == "impression" else FIELDS
    texts = {" ".join(row.get(field) or "" for field in fields).strip() for row in rows}
    reports = sorted(texts - {""})
    random.Random(0).shuffle(reports)
    found: dict[str, None] = {}
    for report in _spliced(reports):
        found[report] = None
        if len(found) == count:
            return _ct_length(list(found)) if length == "ct" else list(found)
    raise click.ClickException(f"{path} yields {len(found)} distinct reports, and {count} are needed.")


def _spliced(reports: list[str]) -> Iterator[str]:
    yield from reports
    words = [report.split() for report in reports]
    for offset in range(1, len(words)):
        for first, second in zip(words, words[offset:] + words[:offset], strict=True):
            yield " ".join(first[: len(first) // 2] + second[len(second) // 2 :])


def _ct_length(reports: list[str]) -> list[str]:
    """Still distinct, since each starts with another report. Random ones follow it."""
    draw = random.Random(0)
    return [" ".join([first, *draw.choices(reports, k=draw.choice(_JOINED) - 1)]) for first in reports]
