"""What a row of the benchmarks declares. Importing a case imports no peer and no model library."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import standins
from standins.hub import SCORERS_REPO, Hub


@dataclass(frozen=True)
class Job:
    scorers: list[str]
    predictions: list[str]
    references: list[str]
    device: str
    hub: Hub

    def checkpoint(self, name: str) -> Path:
        return self.hub.snapshot(SCORERS_REPO) / name

    def on(self, reports: list[str]) -> "Job":
        """The same job, with these reports paired off."""
        return replace(self, predictions=reports[::2], references=reports[1::2])


Work = Callable[[], object]
# A module-level function that loads what it needs and returns the work to time.
Prepare = Callable[[Job], Work]


@dataclass(frozen=True)
class Peer:
    name: str
    prepare: Prepare
    transformers4: bool = False


@dataclass(frozen=True, kw_only=True)
class Case:
    title: str
    scorers: list[str]
    peers: list[Peer]
    # The rest is for benchmark.py, except `publish`.
    pairs: int = 1500
    length: str = "report"
    cpu_target: float | None = None
    gpu_target: float | None = None
    # What radscore does, where that is not plain scoring.
    prepare: Prepare | None = None
    standins: str = "full"
    # Adds the full-size stand-ins that only this case needs.
    publish: Callable[[Hub], None] | None = None

    def job(self, home: Path, size: str, device: str) -> Job:
        """With its stand-ins built, and no reports yet."""
        hub = standins.build(home, size=size)
        if self.publish:
            self.publish(hub)
        return Job(self.scorers, [], [], device, hub)
