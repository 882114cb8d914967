"""Time every metric through every interface, cold and warm, and set each time beside the fastest peer's.

With tiny stand-ins the networks cost almost nothing, so whatever else is slow shows.
"""

import compileall
from pathlib import Path

import click

import radscore
from benchmarks import METRICS, load_case
from benchmarks.clock import SPARE_REPORTS
from benchmarks.interfaces import INTERFACES
from benchmarks.matrix import measure
from benchmarks.options import device_option, home_option, install_option, setting
from benchmarks.tables import matrix_tables
from peers.environment import set_up
from peers.reports import distinct_reports, reports_option
from standins.hub import Hub
from standins.vocabularies import add_words

LENGTHS = {"impression": "impression", "CT": "ct"}
WAYS = {name.strip("`").lower(): name for name in INTERFACES}


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--case", "names", type=click.Choice(METRICS), multiple=True, default=METRICS)
@click.option("--interface", "ways", type=click.Choice(WAYS), multiple=True, default=list(WAYS))
@click.option("--pairs", "sizes", type=click.IntRange(1), multiple=True, default=[1, 64, 3000])
@click.option("--size", type=click.Choice(["tiny", "full"]), default="tiny", help="Of the stand-ins.")
@click.option("--patience", default=5.0, help="Seconds. Longer work is timed on fewer pairs and scaled.")
@reports_option
@device_option
@home_option
@install_option
def main(
    names: tuple[str, ...],
    ways: tuple[str, ...],
    sizes: tuple[int, ...],
    size: str,
    patience: float,
    path: Path,
    device: str,
    hf_home: Path,
    install: bool,
) -> None:
    Hub(hf_home)  # Refuses a folder that is in use, before any long work.
    if install:
        set_up()
    compileall.compile_dir(radscore.__path__[0], quiet=1)  # as pip did for the peers
    interfaces = {WAYS[way]: INTERFACES[WAYS[way]] for way in ways}
    count = SPARE_REPORTS + 2 * max(sizes)
    reports = {name: distinct_reports(path, count, length) for name, length in LENGTHS.items()}
    if size == "tiny":
        add_words(reports["CT"])  # or most would be spelt out letter by letter
        hf_home /= f"tiny-for-{path.stem}"
    lines = {}
    for case in map(load_case, names):
        click.echo(f"Timing {case.title}", err=True)
        job = case.job(hf_home, size, device)
        lines[case.title] = measure(case, job, reports, interfaces, sizes=sorted(sizes), patience=patience)
    click.echo(f"{setting(device)}; {size} stand-ins\n\n{matrix_tables(lines)}")


if __name__ == "__main__":
    main()
