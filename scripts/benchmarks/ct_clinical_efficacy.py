from functools import partial

from benchmarks.case import Case, Job, Peer, Work
from peers.radbert_ct import scorer


def radeval(job: Job) -> Work:
    """Its conversion of the weights that radscore reads in the original's layout. It cuts long reports."""
    return partial(scorer("IAMJB/RadBERT-CT", job.device), job.predictions, job.references)


CASE = Case(
    title="CT-CE",
    scorers=["CT-CE"],
    peers=[Peer("RadEval", radeval)],
    pairs=32,  # Two of RadEval's batches on each side.
    length="ct",
    cpu_target=2,
)
