from benchmarks import chexbert, radcliq, srr_bert
from benchmarks.case import Case, Job, Peer, Work


def radeval(job: Job) -> Work:
    works = [case.radeval(job) for case in (chexbert, radcliq, srr_bert)]
    return lambda: [work() for work in works]


CASE = Case(
    title="CheXbert, RadCliQ and SRR-BERT",
    scorers=["CheXbert", "RadCliQ", "SRR-BERT"],
    peers=[Peer("RadEval", radeval)],
    publish=srr_bert.publish,
    pairs=24,
    cpu_target=3,
)
