from contextlib import suppress
from unittest import mock

from benchmarks.case import Case, Job, Peer, Work
from peers.cxrfescore import metric
from standins.hub import Hub


def publish(hub: Hub) -> None:
    from standins.cxrfescore import train_full_extractor

    train_full_extractor(hub)


def cxrfescore(job: Job) -> Work:
    scorer = metric(device=job.device)
    from cxrfescore.text_utils import parse_facts

    def facts_or_none(answer: str) -> list[str]:
        """A stand-in extractor sometimes writes a broken list, at which the package would raise."""
        with suppress(ValueError):
            return parse_facts(answer)
        return []

    @mock.patch("cxrfescore.metric.parse_facts", facts_or_none)
    def score() -> object:
        return scorer(job.predictions, job.references)

    return score


CASE = Case(
    title="CXRFEScore",
    scorers=["CXRFEScore"],
    peers=[Peer("cxrfescore", cxrfescore)],
    publish=publish,
    pairs=32,  # About three of the package's batches of sentences.
    cpu_target=3,
    gpu_target=3,
)
