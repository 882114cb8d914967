from benchmarks.case import Case, Job, Peer, Work
from peers.text import rouge


def rouge_score(job: Job) -> Work:
    references = [[reference] for reference in job.references]
    return lambda: rouge(job.predictions, references, "L")


CASE = Case(title="ROUGE-L", scorers=["ROUGE-L"], peers=[Peer("rouge-score", rouge_score)])
