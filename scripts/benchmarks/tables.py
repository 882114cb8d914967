"""The benchmarks' results, as Markdown tables."""

from typing import NamedTuple

from benchmarks.case import Case
from benchmarks.clock import SPARE_REPORTS
from benchmarks.matrix import Line, Time
from benchmarks.timing import Timings


class Row(NamedTuple):
    case: Case
    pairs: int
    timings: Timings


def tables(rows: list[Row], device: str) -> str:
    parts = [_table("Against the fastest peer", [_against_peer(row, device) for row in rows])]
    if scoring := [row for row in rows if row.timings.others]:
        parts.append(
            _table("With repeated text, and the gain over distinct text", list(map(_gains, scoring)))
        )
    return "\n\n".join(parts)


def matrix_tables(lines: dict[str, list[Line]]) -> str:
    """`lines` are by metric."""
    rows = [
        {"Metric": title, "Work": line.work, "Peer": _time(line.peer) if line.peer else "none"}
        | {name: _cell(line, name) for name in line.ours}
        for title, own in lines.items()
        for line in own
    ]
    slower = [
        line.ours[name].seconds > theirs
        for own in lines.values()
        for line in own
        for name, theirs in line.theirs.items()
    ]
    table = _table("radscore's time, and its ratio to the peer's through the same interface", rows)
    return f"{table}\n\n{sum(slower)} of {len(slower)} cells are slower than the peer."


def _cell(line: Line, interface: str) -> str:
    ours = line.ours[interface]
    return _time(ours) + (f", {_figure(line.theirs[interface] / ours.seconds)}×" if line.peer else "")


def _time(time: Time) -> str:
    number, unit = (1000 * time.seconds, "ms") if time.seconds < 0.1 else (time.seconds, "s")
    return f"{'≈' * time.scaled}{_figure(number)} {unit}"


def _figure(number: float) -> str:
    """Two digits, or all before the point."""
    return f"{number:,.0f}" if number >= 9.95 else f"{number:#.2g}"


def _against_peer(row: Row, device: str) -> dict[str, str]:
    case, pairs, timings = row
    ratio = timings.peer / timings.radscore
    target = case.cpu_target if device == "cpu" else case.gpu_target
    return {
        "Work": case.title,
        "Pairs": f"{pairs:,}",
        "Peer": timings.peer_name,
        "Peer's time": f"{timings.peer:.3g} s",
        "radscore's time": f"{timings.radscore:.3g} s",
        "Ratio": f"{ratio:.2f}×",
        "Target": "none" if target is None else f"{target:g}×, {'met' if ratio >= target else 'missed'}",
    }


def _gains(row: Row) -> dict[str, str]:
    timings = row.timings
    return {
        "Work": row.case.title,
        f"{SPARE_REPORTS} distinct predictions": _versus(timings.others["repeated"], timings.radscore),
        "New system, known references": _versus(timings.others["known"], timings.radscore),
    }


def _versus(seconds: float, baseline: float) -> str:
    return f"{seconds:.3g} s, {baseline / seconds:.2f}×"


def _table(title: str, rows: list[dict[str, str]]) -> str:
    widths = {column: max(len(column), *(len(row[column]) for row in rows)) for column in rows[0]}
    header = [
        {column: column for column in widths},
        {column: "-" * width for column, width in widths.items()},
    ]
    lines = [
        " | ".join(row[column].ljust(width) for column, width in widths.items()) for row in header + rows
    ]
    return f"{title}\n\n" + "\n".join(f"| {line} |" for line in lines)
