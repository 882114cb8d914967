from functools import partial

from benchmarks.case import Case, Job, Peer, Work
from peers.radcliq import scorer
from standins.hub import SCORERS_REPO


def radeval(job: Job) -> Work:
    model = scorer(job.hub.snapshot(SCORERS_REPO), job.device, job.hub.home / "unpacked-by-radeval")
    model._get_bert_scorer(job.references)  # It would otherwise load that model and fit idf on the clock.
    return partial(model.predict, job.references, job.predictions)


CASE = Case(
    title="RadCliQ",
    scorers=["RadCliQ"],
    peers=[Peer("RadEval", radeval)],
    pairs=24,
    cpu_target=2,
)
