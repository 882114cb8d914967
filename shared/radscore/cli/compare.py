"""`radscore compare`: several systems on the same references."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import click

from radscore.cli.base import Command
from radscore.cli.comparison_tables import print_comparison
from radscore.cli.file_options import column_options
from radscore.cli.options import plan_options, runtime_options
from radscore.cli.outputs import write_and_print
from radscore.errors import InputError, OptionError
from radscore.files.comparison import ENDINGS, check_output, is_plot
from radscore.files.comparison.data import as_json
from radscore.files.comparison.plot import check_plot
from radscore.files.reading import Columns, PairTable, read_systems
from radscore.inference.ranks import leads
from radscore.inference.runtime import Runtime
from radscore.pipeline.comparison import compare_results
from radscore.pipeline.comparison_design import (
    HOLM_FAMILIES,
    Design,
    Labels,
    cluster_labels,
    group_labels,
    printable,
)
from radscore.pipeline.plan import Plan
from radscore.workflows.stages import run_in_stages

_FILE = click.Path(path_type=Path)


@click.command("compare", cls=Command, no_args_is_help=True)
@click.argument("files", nargs=-1, required=True, type=_FILE)
@click.option("--references", type=_FILE, help="The reference reports, if FILES hold predictions only.")
@click.option("--names", multiple=True, metavar="A,B", help="The systems' names. Default: from their files.")
@click.option("--baseline", metavar="NAME", help="Test each system against this one. Default: all pairs.")
@click.option("--cluster-by", metavar="COLUMN", help="Resample whole clusters, such as patients.")
@click.option("--group-by", metavar="COLUMN", help="Compare within each subgroup as well.")
@click.option("--trials", type=int, help="Trials of each test. Default: 10,000, or more for many tests.")
@click.option(
    "--holm",
    type=click.Choice(HOLM_FAMILIES),
    default="all",
    help="Correct over the tests of all scores (default), or of each score.",
)
@click.option("--output", "outputs", multiple=True, type=_FILE, help=f"Write a file: {ENDINGS}. Repeatable.")
@click.option("--json", "print_json", is_flag=True, help="Print one JSON object instead of the tables.")
@plan_options
@column_options
@runtime_options
def compare(
    files: Sequence[Path],
    references: Path | None,
    names: Sequence[str],
    baseline: str | None,
    cluster_by: str | None,
    group_by: str | None,
    trials: int | None,
    holm: str,
    outputs: Sequence[Path],
    print_json: bool,
    plan: Plan,
    columns: Columns,
    runtime: Runtime,
) -> None:
    """Compare systems, one a file, with intervals and paired tests."""
    systems = _given_names(names, len(files)) if names else default_names(files)
    if baseline is not None and baseline not in systems and Path(baseline) in files:
        baseline = systems[files.index(Path(baseline))]
    design = Design(systems, baseline, trials=trials, holm=holm)
    for output in outputs:
        check_output(output, [*files, references] if references else files)

    fields = [column for column in dict.fromkeys([cluster_by, group_by]) if column is not None]
    tables = read_systems(files, references, columns=columns, fields=fields)
    design = replace(
        design,
        clusters=_column(tables, cluster_by, cluster_labels),
        groups=_column(tables, group_by, group_labels),
    )
    if any(map(is_plot, outputs)):
        groups = 1 + len(design.subgroups())
        check_plot(
            metrics=len(plan.names), systems=len(systems), contrasts=len(design.contrasts), groups=groups
        )

    predictions = [table.predictions for table in tables]
    results, interruption = run_in_stages(plan, predictions, tables[0].references, runtime)
    if not leads(runtime.distributed):
        return
    comparison = compare_results(results, design, plan.resampling)

    def show() -> None:
        if print_json:
            click.echo(as_json(comparison), nl=False)
        elif comparison.metrics:
            print_comparison(comparison)

    # Older files are worth more than one without scores, or one that its user broke off.
    write_and_print(outputs if comparison.metrics and not interruption else [], comparison.write, show)
    if interruption:
        raise interruption
    comparison.require_complete()


def default_names(files: Sequence[Path]) -> list[str]:
    """Each file's stem, with as much of its folders, or its ending, as tells it from the others."""
    paths = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100, since a link keeps its own name
    names: list[str] = []
    for path in paths:
        others = [_spellings(other) for other in paths if other != path]
        distinct = (name for name in _spellings(path) if not any(name in other for other in others))
        name = printable(next(distinct, path.stem))
        numbered = (f"{name} ({number})" for number in range(2, len(paths) + 2))
        names.append(next(free for free in (name, *numbered) if free not in names))
    return names


def _spellings(path: Path) -> list[str]:
    folders = path.parent.parts[1:]
    starts = range(len(folders), -1, -1)
    return ["/".join([*folders[start:], last]) for start in starts for last in (path.stem, path.name)]


def _given_names(values: Sequence[str], files: int) -> list[str]:
    """One flag lists all names. Repeated flags give one each, which may then hold commas."""
    names = [name.strip() for name in (values[0].split(",") if len(values) == 1 else values)]
    if len(names) != files:
        raise OptionError(f"--names gives {len(names)} names for {files} files.")
    return names


def _column(tables: Sequence[PairTable], name: str | None, read: Callable[..., Labels]) -> Labels | None:
    if name is None:
        return None
    if name not in tables[0].fields:
        raise InputError(f"None of the files has a column or key {name!r}.")
    first, *others = (read(name, table.fields[name], table.place) for table in tables)
    for table, labels in zip(tables[1:], others, strict=True):
        for row, (ours, theirs) in enumerate(zip(first.values, labels.values, strict=True)):
            if ours != theirs:
                raise InputError(f"{tables[0].place(row)} and {table.place(row)} differ in {name!r}.")
    return first
