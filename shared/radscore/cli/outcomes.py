"""Printing what a scoring command found."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from radscore.cli.tables import console, count_lines, new_table, number, print_signatures
from radscore.files.results import Value
from radscore.pipeline.comparison_design import printable
from radscore.workflows.outcome import Outcome
from radscore.workflows.sheets import Lines, Sheet, is_count

if TYPE_CHECKING:
    from rich.table import Table


def finish(outcome: Outcome, *, as_json: bool, output: Mapping[str, Any] | None = None) -> None:
    """Print the scores and the files' paths, and only then fail for whatever is missing."""
    if not outcome.leads:
        return
    try:
        if as_json:
            click.echo(json.dumps(output or outcome.to_dict()))
        else:
            _print_tables(outcome)
        if outcome.files:
            paths = [f"Saved {click.format_filename(path)}" for path in outcome.files]
            click.echo("\n".join(paths if as_json else ["", *paths]), err=as_json)
    finally:
        outcome.conclude()  # a closed pipe hides no other failure


def _print_tables(outcome: Outcome) -> None:
    values = [value for lines in outcome.filled for line in lines.values() for value in line.values()]
    if not values:
        return
    job, screen = outcome.job, console()
    notes = dict.fromkeys(value.note for value in values if value.note)
    marks = {note: f"[{place}]" for place, note in enumerate(notes, start=1)}
    settings = {"protocol": job.plan.protocol, **job.settings}
    title = [f"{name.replace('_', ' ')} {value}" for name, value in settings.items() if value]
    screen.print(", ".join([f"{outcome.result.n:,} pairs", *title]), style="bold")
    for sheet, lines in outcome.tables:
        if any(lines.values()):
            is_by_finding = sheet.part in ("conditions", "targets")
            screen.print()
            screen.print(
                _by_finding(outcome, sheet, lines)
                if is_by_finding
                else _by_metric(outcome, sheet, lines, marks)
            )

    if collapse := outcome.collapse:
        screen.print(f"\n{collapse.message}", style="bold", soft_wrap=True)
    remarks = [f"{mark} {note}" for note, mark in marks.items()] + count_lines(_counts(outcome))
    if outcome.reused:
        names = [name for name, (module, _) in job.plan.names.items() if module in outcome.reused]
        remarks.append(f"Reused from saved results: {', '.join(names)}.")
    remarks += job.plan.caveats
    if remarks:
        screen.print("\n" + "\n".join(remarks))
    drawn = [value for value in values if value.interval or not job.drawing]
    print_signatures(screen, {value.full_signature: value.full_signature for value in drawn})


def _by_metric(outcome: Outcome, sheet: Sheet, lines: Lines, marks: Mapping[str, str]) -> "Table":
    plan, drawing, table = outcome.job.plan, outcome.job.drawing, new_table()
    if sheet.heading:
        table.add_column("Category")
        table.add_column("Pairs", justify="right", no_wrap=True)
    table.add_column("Metric", no_wrap=True)
    table.add_column("Score", justify="right", no_wrap=True)
    if drawing:
        table.add_column(f"{plan.resampling.level * 100:g}% interval", no_wrap=True)
    table.add_column("Variant")
    for line, values in lines.items():
        group = [printable(line), f"{outcome.job.size(sheet, line):,}"] if sheet.heading else []
        for name, value in values.items():
            module, key = sheet.lines[line][name]
            variant = f"{plan.scorers[module].variant(key)} {marks.get(value.note or '', '')}".strip()
            table.add_row(*group, name, number(value.numbers["score"]), *_interval(value), variant)
            group = ["" for _ in group]
        table.add_section()
    return table


def _by_finding(outcome: Outcome, sheet: Sheet, lines: Lines) -> "Table":
    """Precision and recall under the second policy, and their intervals, are left to the CSV file."""
    table = new_table()
    first = next(iter(sheet.lines.values()))
    shown = [name for name in first if name == "F1+" or not name.endswith("+")]
    table.add_column("Target condition" if sheet.groups else "Condition")
    table.add_column("Pairs", justify="right")
    for name in shown:
        table.add_column(name, justify="right")
        if outcome.job.drawing and name.startswith("F1"):
            table.add_column(f"{outcome.job.plan.resampling.level * 100:g}% interval")
    for line, values in lines.items():
        cells = [line, f"{outcome.job.size(sheet, line):,}"]
        for name in shown:
            score = values[name].numbers["score"]
            cells.append(f"{score:,}" if is_count(first[name][1]) else number(score))
            cells += _interval(values[name]) if name.startswith("F1") else []
        table.add_row(*cells)
    module, key = first["F1"]
    plus = "; F1+ counts it as positive" if "F1+" in first else ""
    table.caption, table.caption_justify = outcome.job.plan.scorers[module].variant(key) + plus, "left"
    return table


def _interval(value: Value) -> list[str]:
    return [f"{number(value.numbers['ci_l'])} to {number(value.numbers['ci_h'])}"] if value.interval else []


def _counts(outcome: Outcome) -> dict[str, int]:
    """Over the whole file: the first table either has a line for all pairs or divides them into groups."""
    sheet, lines = next(outcome.tables)
    totals: dict[str, int] = {}
    for line in sheet.groups or lines:
        counts = {name: count for value in lines[line].values() for name, count in value.counts.items()}
        for name, count in counts.items():
            totals[name] = totals.get(name, 0) + count
    return totals
