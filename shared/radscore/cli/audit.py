"""`radscore audit`: what one system gets wrong."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from radscore.audit.design import CRITICAL, LABELERS, POLICIES, Design, critical_findings
from radscore.audit.report import output_format
from radscore.audit.run import checked_pairs, run_audit
from radscore.audit.studies import Studies
from radscore.cli.audit_tables import print_audit
from radscore.cli.base import Command
from radscore.cli.file_options import column_options
from radscore.cli.job_options import input_files, input_options
from radscore.cli.options import (
    RESAMPLING_FLAGS,
    SCORER_FLAGS,
    Flags,
    flag_group,
    runtime_options,
    scorer_settings,
)
from radscore.cli.outputs import write_and_print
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
_DESIGN_FLAGS: Flags = {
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
    plan, _ = design.configure(scoring.pop("scorers") or None, scorer_settings(scoring))

    table = read_pairs(file, references, columns=columns, fields=[] if group_by is None else [group_by])
    found = run_audit(_studies(table, plan, group_by, file.name), design, plan, runtime)
    if not leads(runtime.distributed):
        return

    def show() -> None:
        if print_json:
            click.echo(found.to_json(), nl=False)
        else:
            print_audit(found.to_dict())

    # Older files are worth more than one that its user broke off.
    write_and_print([] if found.interruption else outputs, found.write, show)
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
