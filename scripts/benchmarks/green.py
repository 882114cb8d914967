from functools import partial

from benchmarks.case import Case, Job, Peer, Work
from peers.green import judge


def radeval(job: Job) -> Work:
    return partial(judge(device=job.device), job.references, job.predictions)


CASE = Case(
    title="GREEN",
    scorers=["GREEN"],
    peers=[Peer("RadEval", radeval)],
    pairs=16,  # Two of the authors' batches.
    cpu_target=2,
)
