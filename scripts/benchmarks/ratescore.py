from functools import partial

from benchmarks.case import Case, Job, Peer, Work
from peers.ratescore import scorer
from standins.hub import Hub


def publish(hub: Hub) -> None:
    from standins.ratescore import publish_for_benchmark

    publish_for_benchmark(hub)


def radeval(job: Job) -> Work:
    return partial(scorer(device=job.device).compute_score, job.predictions, job.references)


CASE = Case(
    title="RaTEScore",
    scorers=["RaTEScore"],
    peers=[Peer("RadEval", radeval)],
    publish=publish,
    pairs=16,  # RadEval takes one sentence at a time, so more pairs would only favour radscore.
    cpu_target=2,
)
