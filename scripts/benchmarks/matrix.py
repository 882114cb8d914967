"""Timing a metric through every interface, on every size and length of input, cold and warm."""

from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median
from typing import NamedTuple

from benchmarks.case import Case, Job, Prepare
from benchmarks.clock import SPARE_REPORTS, cold_seconds, start_worker, warm_seconds
from benchmarks.interfaces import Interface
from peers.worker import Worker

# Quick work is repeated, since one pause would decide its time.
_MOST_REPEATS = 5
_QUICK_SECONDS = 0.5


class Time(NamedTuple):
    seconds: float
    scaled: bool = False  # up from fewer pairs


class Line(NamedTuple):
    work: str
    peer: Time | None  # the fastest, through no interface
    ours: dict[str, Time]  # by interface
    theirs: dict[str, float]  # the peer's seconds through each


def measure(
    case: Case,
    job: Job,
    reports: dict[str, list[str]],
    interfaces: dict[str, Interface],
    *,
    sizes: list[int],
    patience: float,
) -> list[Line]:
    """A cold start on one pair, then each size of each length. `reports` are by the name of their length."""
    # The warm runs come first, so that every cold one finds its files in memory.
    warm = list(_warm_lines(case, job, reports, interfaces, sizes=sizes, patience=patience))
    cold = _cold_line(case, job.on(next(iter(reports.values()))[:2]), interfaces)
    for line in warm:
        for name in [name for name, way in interfaces.items() if way.starts_anew]:
            seconds, scaled = line.ours[name]
            line.ours[name] = Time(cold.ours[name].seconds + seconds, scaled)
            if line.peer:
                line.theirs[name] += cold.theirs[name]
    return [cold, *warm]


class _Side:
    """One way of doing the work, in a process that keeps its models loaded."""

    def __init__(self, worker: Worker, prepare: Prepare, warm_up: Job, patience: float) -> None:
        self._worker, self._prepare, self._patience = worker, prepare, patience
        self._seconds(warm_up)

    def times(self, job: Job, reports: list[str], sizes: list[int]) -> Iterator[Time]:
        """Work that would outlast the patience is timed on fewer pairs, though no fewer than before."""
        pairs, seconds = 0, 0.0
        for size in sizes:
            pairs = min(size, max(pairs, int(self._patience * pairs / seconds))) if pairs > 1 else size
            runs = [self._seconds(job.on(reports[: 2 * pairs]))]
            while len(runs) < _MOST_REPEATS and sum(runs) < _QUICK_SECONDS:
                runs.append(self._seconds(job.on(reports[: 2 * pairs])))
            seconds = median(runs)
            yield Time(seconds * size / pairs, pairs < size)

    def _seconds(self, job: Job) -> float:
        return self._worker.call(warm_seconds, self._prepare, job)


def _warm_lines(
    case: Case,
    job: Job,
    reports: dict[str, list[str]],
    interfaces: dict[str, Interface],
    *,
    sizes: list[int],
    patience: float,
) -> Iterator[Line]:
    warm_up = job.on(next(iter(reports.values()))[:SPARE_REPORTS])
    with ExitStack() as processes:

        def start(transformers4: bool = False) -> Worker:
            return processes.enter_context(start_worker(job, transformers4=transformers4))

        peers = [_Side(start(peer.transformers4), peer.prepare, warm_up, patience) for peer in case.peers]
        worker = start()
        ours = [_Side(worker, way.radscore, warm_up, patience) for way in interfaces.values()]
        hosts = [_Side(worker, way.host, warm_up, patience) for way in interfaces.values()]
        for length, texts in reports.items():
            # The sides take turns at each size.
            turns = {side: side.times(job, texts[SPARE_REPORTS:], sizes) for side in [*peers, *ours, *hosts]}
            for size in sizes:
                times = {side: next(turn) for side, turn in turns.items()}
                peer = min((times[side] for side in peers), default=None)
                through = zip(interfaces, hosts, strict=True)
                yield Line(
                    f"{size:,} × {length}",
                    peer,
                    {name: times[side] for name, side in zip(interfaces, ours, strict=True)},
                    {name: peer.seconds + times[host].seconds for name, host in through} if peer else {},
                )


def _cold_line(case: Case, job: Job, interfaces: dict[str, Interface]) -> Line:
    """A new process for each time."""

    def seconds(*prepares: Prepare, transformers4: bool = False) -> float:
        with start_worker(job, transformers4=transformers4) as worker:
            return worker.call(cold_seconds, list(prepares), job)

    alone = {peer: seconds(peer.prepare, transformers4=peer.transformers4) for peer in case.peers}
    peer = min(alone, key=alone.__getitem__, default=None)
    ours, theirs = {}, {}
    for name, way in interfaces.items():
        ours[name] = Time(seconds(way.radscore))
        if peer:
            theirs[name] = seconds(way.host, peer.prepare, transformers4=peer.transformers4)
    return Line("cold", Time(alone[peer]) if peer else None, ours, theirs)
