"""Time radscore against the fastest upstream package for each metric, and print each ratio by its target.

Both sides get the same full-size stand-in weights and the same distinct reports, with models loaded,
caches empty and the peer on its defaults.
"""

from pathlib import Path

import click

from benchmarks import TARGETS, load_case
from benchmarks.clock import SPARE_REPORTS
from benchmarks.options import device_option, home_option, install_option, setting
from benchmarks.tables import Row, tables
from benchmarks.timing import measure
from peers.environment import set_up
from peers.reports import distinct_reports, reports_option
from standins.hub import Hub


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--case", "names", type=click.Choice(TARGETS), multiple=True, default=TARGETS)
@reports_option
@click.option("--pairs", type=click.IntRange(2), help="Pairs of reports, in place of each case's own number.")
@click.option("--repeats", type=click.IntRange(1), default=3, help="Runs behind each median.")
@device_option
@home_option
@install_option
def main(
    names: tuple[str, ...],
    path: Path,
    pairs: int | None,
    repeats: int,
    device: str,
    hf_home: Path,
    install: bool,
) -> None:
    Hub(hf_home)  # Refuses a folder that is in use, before any long work.
    if install:
        set_up()
    rows = []
    for case in map(load_case, names):
        click.echo(f"Timing {case.title}", err=True)
        count = pairs or case.pairs
        reports = distinct_reports(path, SPARE_REPORTS + 2 * count, case.length)
        home = hf_home if case.standins == "full" else hf_home / case.standins
        job = case.job(home, case.standins, device).on(reports[SPARE_REPORTS:])
        rows.append(Row(case, count, measure(case, job, reports[:SPARE_REPORTS], repeats=repeats)))
    click.echo(f"{setting(device)}; median of {repeats}\n")
    click.echo(tables(rows, device))


if __name__ == "__main__":
    main()
