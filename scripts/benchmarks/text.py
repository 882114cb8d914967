from benchmarks.case import Case, Job, Peer, Work
from peers.text import bleu, rouge


def libraries(job: Job) -> Work:
    pairs = job.predictions, [[reference] for reference in job.references]
    return lambda: (bleu(*pairs, 1), bleu(*pairs, 4), rouge(*pairs, "L"))


CASE = Case(
    title="BLEU-1, BLEU-4, ROUGE-L",
    scorers=["BLEU-1", "BLEU-4", "ROUGE-L"],
    peers=[Peer("sacrebleu, rouge-score", libraries)],
    pairs=1500,
    cpu_target=4,
    standins="tiny",  # None is used.
)
