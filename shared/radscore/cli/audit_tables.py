"""An audit's summary in the terminal."""

from typing import Any

from radscore.audit import wording
from radscore.cli.tables import console, new_table, number


def print_audit(content: dict[str, Any]) -> None:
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
