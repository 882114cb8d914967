"""Taking one time, in a process of its own."""

import gc
import os
import sys
import time

import radscore
from benchmarks.case import Job, Prepare
from peers.environment import transformers4_python
from peers.text import forget_tokens
from peers.worker import Worker

# Reports set aside to warm up on. They are also the few that a repetitive system writes.
SPARE_REPORTS = 4


def start_worker(job: Job, *, transformers4: bool = False) -> Worker:
    python = transformers4_python() if transformers4 else sys.executable
    return Worker(python, environment=os.environ | job.hub.environment)


def warm_seconds(prepare: Prepare, job: Job, *, keep_caches: bool = False) -> float:
    """The work alone, with its models loaded."""
    work = prepare(job)
    if not keep_caches:
        radscore.clear_cache()
        forget_tokens()
    gc.collect(1)  # A full collection takes longer than most of the work.
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def cold_seconds(prepares: list[Prepare], job: Job) -> float:
    """Imports, loading and the work. It must be a worker's first call."""
    assert "numpy" not in sys.modules, "Something was imported before the clock started."
    start = time.perf_counter()
    for prepare in prepares:
        prepare(job)()
    return time.perf_counter() - start
