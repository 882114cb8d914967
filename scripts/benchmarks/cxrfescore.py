from functools import partial

from benchmarks.case import Case, Job, Peer, Work
from peers.cxrfescore import metric
from standins.hub import Hub


def publish(hub: Hub) -> None:
    from standins.cxrfescore import train_full_extractor

    train_full_extractor(hub)


def cxrfescore(job: Job) -> Work:
    return partial(metric(device=job.device), job.predictions, job.references)


CASE = Case(
    title="CXRFEScore",
    scorers=["CXRFEScore"],
    peers=[Peer("cxrfescore", cxrfescore)],
    publish=publish,
    pairs=32,  # About three of the package's batches of sentences.
    cpu_target=3,
    gpu_target=3,
)
