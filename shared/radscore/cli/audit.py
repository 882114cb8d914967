"""`radscore audit`: what one system gets wrong."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from radscore.audit import wording
from radscore.audit.design import CRITICAL, LABELERS, POLICIES, Design, critical_findings
from radscore.audit.report import output_format
from radscore.audit.run import checked_pairs, run_audit
from radscore.audit.studies import Studies
from radscore.cli.base import Command
from radscore.cli.file_options import column_options
from radscore.cli.job_options import input_files, input_options
from radscore.cli.options import RESAMPLING_FLAGS, SCORER_FLAGS, flag_group, runtime_options, scorer_options
from radscore.cli.tables import console, new_table, number
from radscore.errors import InputError
from radscore.files.reading import Columns, PairTable, read_pairs
from radscore.files.writing import check_writable
from radscore.inference.ranks import leads
from radscore.inference.runtime import Runtime
from radscore.pipeline.comparison_design import Labels, group_labels
from radscore.pipeline.plan import Plan

_SCORERS_FLAG = (
    "--scorers",
    {
        **SCORER_FLAGS["scorers"][1],
        "help": "Comma-separated, as for radscore. Default: lite. The labeller's F1 is always added.",
    },
)
_DESIGN_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "labeler": (
        "--labeler",
        {
            "type": click.Choice(list(LABELERS), case_sensitive=False),
            "default": Design.labeler,
            "help": "Default: findings, which needs no weights.",
        },
    ),
    "uncertain": (
        "--uncertain",
        {
            "type": click.Choice(list(POLICIES)),
            "default": Design.uncertain,
            "help": "What a hedged finding counts as. Default: positive.",
        },
    ),
    "critical": (
        "--critical",
        {
            "multiple": True,
            "metavar": "A,B",
            "help": f"Findings that come first. Default: {', '.join(CRITICAL)}.",
        },
    ),
    "cases": (
        "--cases",
        {"type": int, "default": Design.cases, "help": f"Worst cases to list. Default: {Design.cases}."},
    ),
    "include_text": (
        "--include-text",
        {"is_flag": True, "help": "Add the worst cases' reports, in files that only you can read."},
    ),
}


def _design(critical: Sequence[str], **flags: Any) -> Design:
    return Design(critical=critical_findings(critical or CRITICAL), **flags)


@click.command("audit", cls=Command, no_args_is_help=True)
@input_options
@click.option(
    "--output",
    "outputs",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Write the page (.html) or its content (.json). Repeatable.",
)
@click.option("--json", "print_json", is_flag=True, help="Print one JSON object instead of the summary.")
@click.option("--group-by", metavar="COLUMN", help="Audit each subgroup as well.")
@flag_group("design", _design, _DESIGN_FLAGS)
@flag_group("scoring", dict, SCORER_FLAGS | {"scorers": _SCORERS_FLAG} | RESAMPLING_FLAGS)
@column_options
@runtime_options
def audit(
    inputs: dict[str, Any],
    outputs: Sequence[Path],
    print_json: bool,
    group_by: str | None,
    design: Design,
    scoring: dict[str, Any],
    columns: Columns,
    runtime: Runtime,
) -> None:
    """Show what a system misses and invents, as one HTML page or as JSON."""
    file, references = input_files(inputs)
    if design.include_text and not (outputs or print_json):
        raise click.UsageError("--include-text needs --output or --json.")
    for output in outputs:
        output_format(output)
        check_writable(output, [file, references])
    scoring |= {"options": scorer_options(scoring["options"]), "truncate": scoring["truncate"] or None}
    plan, _ = design.configure(scoring.pop("scorers") or None, scoring)

    table = read_pairs(file, references, columns=columns, fields=[] if group_by is None else [group_by])
    found = run_audit(_studies(table, plan, group_by, file.name), design, plan, runtime)
    if not leads(runtime.distributed):
        return
    try:
        # Files come first, so that a closed pipe cannot lose them.
        for output in outputs:
            found.write(output)
    finally:
        if print_json:
            click.echo(found.to_json(), nl=False)
        else:
            _print_summary(found.to_dict())
    for output in outputs:
        click.echo(f"Wrote {click.format_filename(output)}", err=True)
    if not outputs and not print_json:
        click.echo("For the whole audit, add --output audit.html.")
    found.require_complete()


def _studies(table: PairTable, plan: Plan, group_by: str | None, name: str) -> Studies:
    groups: Labels | None = None
    if group_by is not None:
        if group_by not in table.fields:
            raise InputError(f"None of the files has a column or key {group_by!r}.")
        groups = group_labels(group_by, table.fields[group_by], table.place)
    return Studies(*checked_pairs(plan, table.predictions, table.references), table.ids, groups, name)


def _print_summary(content: dict[str, Any]) -> None:
    screen, settings = console(), content["settings"]
    distinct = [f"distinct {side}: {found['count']:,}" for side, found in content["distinct"].items()]
    screen.print("; ".join([f"{content['n']:,} pairs", *distinct]), style="bold")
    if content["collapse"]:
        screen.print(content["collapse"]["message"], style="bold", soft_wrap=True)
    if content["findings"]:
        table = new_table()
        for title in ("Finding", "Missed", "Invented"):
            table.add_column(title)
        for finding, rates in content["findings"].items():
            table.add_row(
                finding + " *" * rates["critical"], _rate(rates["missed"]), _rate(rates["invented"])
            )
        legend = (
            "* Critical. Missed is of the references that report a finding, and invented of the predictions "
            f"that do, with exact {settings['level'] * 100:g}% intervals."
        )
        screen.print("", table, "", f"{legend} {wording.source_of_labels(settings)}", sep="\n")
    if content["scores"]:
        table = new_table()
        floors = next(iter(content["scores"].values()))["floors"]
        for title in ("Metric", "Score", *(wording.FLOORS[floor] for floor in floors)):
            table.add_column(title)
        for name, entry in content["scores"].items():
            beside = [
                f"{number(f['score'])} {wording.VERDICTS[f['verdict']]}" for f in entry["floors"].values()
            ]
            table.add_row(name, number(entry["score"]), *beside)
        screen.print("", table, "", *content["caveats"], sep="\n")


def _rate(rate: dict[str, Any]) -> str:
    if not rate["of"]:
        return "no cases"
    return f"{wording.fraction(rate)}, {wording.percent(rate['rate'])} ({wording.limits(rate)})"
