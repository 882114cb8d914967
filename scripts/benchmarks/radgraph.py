from functools import partial

from benchmarks.case import Case, Job, Peer, Work
from peers.radgraph import scorer


def upstream(package: str, job: Job) -> Work:
    # Unpacked once, as for a user, so that a cold start does not pay for it.
    unpacked = job.hub.home / f"unpacked-by-{package}"
    model = scorer(job.checkpoint("radgraph.tar.gz"), "radgraph", job.device, package, unpacked)
    return partial(model, refs=job.references, hyps=job.predictions)


CASE = Case(
    title="RadGraph",
    scorers=["F1-RadGraph"],
    peers=[
        Peer("radgraph", partial(upstream, "radgraph"), transformers4=True),
        Peer("RadEval", partial(upstream, "radeval")),
    ],
    pairs=24,
    cpu_target=2.1,
    gpu_target=30,
)
