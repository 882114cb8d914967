from benchmarks.case import Case, Job, Peer, Work
from peers import coco


def pycocoevalcap(job: Job) -> Work:
    references = [[reference] for reference in job.references]
    return lambda: coco.cider(job.predictions, references)


CASE = Case(
    title="CIDEr",
    scorers=["CIDEr"],
    peers=[Peer("pycocoevalcap", pycocoevalcap)],
    pairs=1500,
    cpu_target=4,
)
