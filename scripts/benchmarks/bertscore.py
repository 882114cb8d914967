from functools import partial

from benchmarks.case import Case, Job, Peer, Work
from peers.bertscore import scorer


def bert_score(job: Job) -> Work:
    return partial(scorer(device=job.device).score, job.predictions, job.references)


CASE = Case(
    title="BERTScore",
    scorers=["BERTScore"],
    peers=[Peer("bert-score", bert_score)],
    pairs=64,
    cpu_target=2,
    gpu_target=3,
)
