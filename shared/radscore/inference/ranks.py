"""The processes of one torchrun or accelerate launch, sharing work through torch.distributed."""

import atexit
import gc
import hashlib
import json
import os
import sys
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from radscore.errors import InputError, RadscoreError

Share = TypeVar("Share")

# A rank may wait this long for a slower one. One that dies is noticed at once.
_PATIENCE = timedelta(days=1)


class Ranks(NamedTuple):
    rank: int = 0
    size: int = 1
    group: Any = None

    def gather(self, work: Callable[[], Share]) -> list[Share]:
        """What `work` gives on each rank. An error on one is raised on all, so that none is left waiting."""
        if self.size == 1:
            return [work()]
        import torch.distributed

        outcome: Share | RadscoreError
        try:
            outcome = work()
        except RadscoreError as error:
            outcome = error
        outcomes: list[Any] = [None] * self.size
        try:
            torch.distributed.all_gather_object(outcomes, outcome, self.group)
        except RuntimeError as error:  # gloo has no class of its own for a closed connection
            raise RadscoreError(
                f"Process {self.rank} lost touch with another of the {self.size}, which has probably died. "
                "With a cache, running again goes on from what was annotated."
            ) from error
        for outcome in outcomes:
            if isinstance(outcome, RadscoreError):
                raise outcome
        return outcomes

    def agree(self, inputs: object, what: str) -> None:
        """Refuse inputs that differ between ranks. Only their hashes travel."""
        if self.size > 1:
            digests = self.gather(lambda: hashlib.sha256(json.dumps(inputs).encode()).digest())
            if len(set(digests)) > 1:
                raise InputError(f"The processes were given different {what}. Each must bring all of them.")


def join_ranks(distributed: bool) -> Ranks:
    """Every rank must call this together. Outside a launch, or unless `distributed`, there is one rank."""
    if not distributed or not (_has_group() or _has_launch_variables()):
        return Ranks()
    import torch.distributed as dist

    if not dist.is_initialized():
        dist.init_process_group("gloo", timeout=_PATIENCE)
        atexit.register(_leave_group)
    return Ranks(dist.get_rank(), dist.get_world_size(), _cpu_group(dist.group.WORLD))


def leads(distributed: bool) -> bool:
    """Whether this process is the one to print and save.

    The others should end well whatever was missing, or the launcher would stop this one too early.
    """
    return join_ranks(distributed).rank == 0


def is_launched_process() -> bool:
    """Whether a launcher started this very process, rather than a script whose variables it inherited."""
    if not _has_launch_variables():
        return False
    parent = Path(f"/proc/{os.getppid()}/environ")
    inherited = f"RANK={os.environ['RANK']}".encode()
    return not (os.access(parent, os.R_OK) and inherited in parent.read_bytes().split(b"\0"))


@cache
def _cpu_group(world: Any) -> Any:
    """Rows are on the CPU, and a training job's own group would time out while a judge works."""
    import torch.distributed as dist

    return dist.new_group(backend="gloo", timeout=_PATIENCE)


def _leave_group() -> None:
    """A group's threads end only with its last reference. One that outlives Python aborts the process."""
    import torch.distributed as dist

    _cpu_group.cache_clear()
    if dist.is_initialized():
        dist.destroy_process_group()
    gc.collect()


def _has_group() -> bool:
    dist = sys.modules.get("torch.distributed")
    return dist is not None and dist.is_available() and dist.is_initialized()


def _has_launch_variables() -> bool:
    return {"RANK", "MASTER_ADDR"} <= os.environ.keys() and os.environ.get("WORLD_SIZE", "1") != "1"
