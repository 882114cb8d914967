from functools import partial

from benchmarks.case import Case, Job, Peer, Work
from peers.radcliq import temporal


def radeval(job: Job) -> Work:
    return partial(temporal().F1Temporal, job.predictions, job.references)


CASE = Case(
    title="Temporal F1",
    scorers=["Temporal"],
    peers=[Peer("RadEval without its Stanza pass", radeval)],
    pairs=1500,
    cpu_target=2,
)
