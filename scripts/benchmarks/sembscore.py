from functools import partial

from benchmarks.case import Case, Job, Peer, Work
from peers.chexbert import labeler
from peers.radcliq import sembscores
from standins.hub import SCORERS_REPO


def radeval(job: Job) -> Work:
    labeler(job.checkpoint("chexbert.pth"), job.device)
    return partial(sembscores, job.hub.snapshot(SCORERS_REPO), job.predictions, job.references, job.device)


CASE = Case(
    title="SembScore",
    scorers=["SembScore"],
    peers=[Peer("RadEval", radeval)],
    pairs=32,
    cpu_target=2,
)
