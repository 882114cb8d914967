"""Timing a case against its target: radscore and each peer in a process of its own, taking turns."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from statistics import median

from benchmarks import interfaces
from benchmarks.case import Case, Job, Prepare
from benchmarks.clock import start_worker, warm_seconds
from peers.worker import Worker


@dataclass(frozen=True)
class Timings:
    """Seconds for the whole job. The first two are medians, and the others single runs."""

    radscore: float
    peer: float
    peer_name: str
    others: dict[str, float]


def measure(case: Case, job: Job, spare: list[str], *, repeats: int) -> Timings:
    with ExitStack() as processes:

        def start(prepare: Prepare, *, transformers4: bool = False) -> Worker:
            worker = processes.enter_context(start_worker(job, transformers4=transformers4))
            worker.call(warm_seconds, prepare, job.on(spare))
            return worker

        workers = {peer: start(peer.prepare, transformers4=peer.transformers4) for peer in case.peers}
        prepare = case.prepare or interfaces.python
        ours = partial(start(prepare).call, warm_seconds, prepare)
        # The first round picks the fastest peer, and only that one goes on.
        first = {peer: worker.call(warm_seconds, peer.prepare, job) for peer, worker in workers.items()}
        peer = min(first, key=first.__getitem__)
        peer_times, our_times = [first[peer]], [ours(job)]
        for _ in range(repeats - 1):
            peer_times.append(workers[peer].call(warm_seconds, peer.prepare, job))
            our_times.append(ours(job))

        others = {}
        if case.prepare is None:
            repetitive = replace(job, predictions=list(islice(cycle(spare), len(job.references))))
            others = {
                "repeated": ours(repetitive),
                # The run before left the references annotated, and none of these predictions.
                "known": ours(job, keep_caches=True),
            }
    return Timings(median(our_times), median(peer_times), peer.name, others)
