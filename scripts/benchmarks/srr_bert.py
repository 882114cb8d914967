from functools import partial

from benchmarks.case import Case, Job, Peer, Work
from peers.srr_bert import scorer
from standins.hub import Hub


def publish(hub: Hub) -> None:
    from standins.srr_bert import publish_for_benchmark

    publish_for_benchmark(hub)


def radeval(job: Job) -> Work:
    return partial(scorer(device=job.device).evaluate, job.references, job.predictions)


CASE = Case(
    title="SRR-BERT",
    scorers=["SRR-BERT"],
    peers=[Peer("RadEval", radeval)],
    publish=publish,
    pairs=32,
    cpu_target=2,
)
