from benchmarks.case import Case, Job, Peer, Work
from peers.text import bleu


def sacrebleu(job: Job) -> Work:
    references = [[reference] for reference in job.references]
    return lambda: bleu(job.predictions, references, 4)


CASE = Case(title="BLEU-4", scorers=["BLEU-4"], peers=[Peer("sacrebleu", sacrebleu)])
