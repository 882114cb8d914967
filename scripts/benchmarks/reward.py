from functools import partial

import radscore
from benchmarks.case import Case, Job, Peer, Work
from peers.reward import radgraph_reward

COMPLETIONS = 8  # a prompt


def grouped(job: Job) -> list[str]:
    """The references as GRPO hands them over, each repeated for its group."""
    return [job.references[row // COMPLETIONS] for row in range(len(job.predictions))]


def upstream(job: Job) -> Work:
    reward = radgraph_reward(job.checkpoint("radgraph.tar.gz"), job.device)
    return partial(reward, completions=job.predictions, ground_truth=grouped(job))


def ours(job: Job) -> Work:
    reward = radscore.reward("F1-RadGraph", device=job.device)
    return partial(reward, completions=job.predictions, reference=grouped(job))


CASE = Case(
    title="RadGraph reward, 8 completions a prompt",
    scorers=["F1-RadGraph"],
    peers=[Peer("RadEval", upstream)],
    prepare=ours,
    pairs=64,
    cpu_target=4,
)
