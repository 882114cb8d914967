"""`radscore label`: annotate a corpus."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click

from radscore.cli.base import Command
from radscore.cli.file_options import column_options
from radscore.cli.options import SCORER_FLAGS, flag_group, runtime_options, scorer_settings
from radscore.files.reading import Columns, iter_reports
from radscore.files.writing import check_writable, csv_text, replacing
from radscore.inference.ranks import leads
from radscore.inference.runtime import Runtime
from radscore.pipeline.comparison_design import printable
from radscore.pipeline.labelling import LABELERS, label_corpus

Records = Iterable[dict[str, Any]]


@click.command("label", cls=Command)
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--labeler",
    type=click.Choice(list(LABELERS), case_sensitive=False),
    default="chexbert",
    help="Default: chexbert.",
)
@click.option("--json", "as_json", is_flag=True, help="Give one JSON object a line.")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a .jsonl file or, for labels, a .csv file instead of printing.",
)
@click.option("--column", metavar="NAME", help="Column or key of the reports.")
@flag_group("choices", dict, {name: SCORER_FLAGS[name] for name in ("options", "truncate")})
@column_options
@runtime_options
def label(
    file: Path,
    labeler: str,
    as_json: bool,
    output: Path | None,
    column: str | None,
    choices: dict[str, Any],
    columns: Columns,
    runtime: Runtime,
) -> None:
    """Give each report's findings, or its entities and relations."""
    lines = _file_format(output, labeler, as_json) if output else _json_lines if as_json else _readable
    reports = partial(iter_reports, file, column=column, columns=columns)
    if output:
        check_writable(output, [file])
        if os.path.isfile(file):  # noqa: PTH113, since this never raises
            deque(reports(), maxlen=0)  # reading is quick, and a bad row should not end hours of labelling
    records = label_corpus(reports(), labeler, runtime, **scorer_settings(choices))
    if not leads(runtime.distributed):
        deque(records, maxlen=0)  # takes its share of the work
        return
    if output is None:
        for line in lines(records):
            click.echo(line, nl=False)
        return
    first = list(islice(records, 1))  # a model that fails to load leaves no file
    with replacing(output, keep_partial=True) as target:
        target.writelines(line.encode(errors="backslashreplace") for line in lines(chain(first, records)))
    click.echo(f"Saved {click.format_filename(output)}", err=as_json)


def _file_format(output: Path, labeler: str, as_json: bool) -> Callable[[Records], Iterator[str]]:
    suffix = output.suffix.lower()
    if suffix == ".csv" and not as_json and (findings := LABELERS[labeler].findings):
        return partial(_csv_lines, findings)
    if suffix in (".jsonl", ".ndjson") or (as_json and suffix != ".csv"):
        return _json_lines
    raise click.UsageError("--output takes a .jsonl file or, for labels and without --json, a .csv file.")


def _json_lines(records: Records) -> Iterator[str]:
    return (json.dumps(record) + "\n" for record in records)


def _csv_lines(findings: tuple[str, ...], records: Records) -> Iterator[str]:
    yield csv_text([["id", *findings]])
    for record in records:
        yield csv_text([[record["id"], *(record["labels"][finding] for finding in findings)]])


def _readable(records: Records) -> Iterator[str]:
    for record in records:
        lines = _states(record["labels"]) if "labels" in record else _entities(record["entities"])
        yield "\n  ".join(map(printable, [record["id"], *(lines or ["nothing found"])])) + "\n"


def _states(labels: dict[str, str | bool | None]) -> list[str]:
    labels = {finding: "present" if state is True else state for finding, state in labels.items()}
    states = ("present", "uncertain", "absent")
    findings = {state: [finding for finding in labels if labels[finding] == state] for state in states}
    return [f"{state}: {', '.join(names)}" for state, names in findings.items() if names]


def _entities(entities: dict[str, dict[str, Any]]) -> list[str]:
    lines = []
    for entity in entities.values():
        relations = [f"{kind} {entities[target]['tokens']}" for kind, target in entity["relations"]]
        lines.append(", ".join([f"{entity['tokens']} [{entity['label']}]", *relations]))
    return lines
