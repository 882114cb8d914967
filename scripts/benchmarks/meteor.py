from benchmarks.case import Case, Job, Peer, Work
from peers import meteor


def nltk(job: Job) -> Work:
    references = [[reference] for reference in job.references]
    return lambda: meteor.scores(job.predictions, references)


CASE = Case(
    title="METEOR",
    scorers=["METEOR"],
    peers=[Peer("NLTK", nltk)],
    pairs=1500,
    cpu_target=4,
)
