from benchmarks.case import Case, Job, Peer, Work
from peers.chexbert import labeler


def radeval(job: Job) -> Work:
    model = labeler(job.checkpoint("chexbert.pth"), job.device)
    # Labels only, since its F1 fails on scikit-learn 1.9. That favours the peer.
    return lambda: (model.get_labels(job.references), model.get_labels(job.predictions))


CASE = Case(
    title="CheXbert",
    scorers=["CheXbert"],
    peers=[Peer("RadEval", radeval)],
    pairs=64,  # One of RadEval's batches on each side.
    cpu_target=3.3,
    gpu_target=3,
)
