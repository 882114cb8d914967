"""GREEN as RadEval's copy of the authors' code computes it.

It gives the authors' tokens only on transformers 4: on 5 its tokenizer leaves out the first one.
"""

from functools import cache
from typing import Any

from peers.radeval import import_metric


@cache
def judge(model: str = "StanfordAIMI/GREEN-radllama2-7b", device: str = "cpu") -> Any:
    return import_metric("green_score.green").GREEN(model, cpu=device == "cpu", num_gpus=1)


def table(predictions: list[str], references: list[str]) -> dict[str, list[Any]]:
    """Each pair's answer, score, six error counts and matched findings, and the mean and deviation."""
    peer = judge()
    mean, deviation, scores, rows = peer(references, predictions)
    return {
        "answers": rows["green_analysis"].tolist(),
        "scores": scores,
        "errors": rows[peer.sub_categories].to_numpy().tolist(),
        "matched": rows["Matched Findings"].tolist(),
        "summary": [float(mean), float(deviation)],
    }


def model_input(prediction: str, reference: str) -> list[int]:
    """The tokens that its model is given for a pair."""
    peer, seen = judge(), []
    hook = peer.model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: seen.append(ids[0]))
    with hook:
        peer([reference], [prediction])
    return seen[0][0].tolist()


def piece_ids(folder: str, text: str) -> list[int]:
    """From the slow tokenizer of transformers 4, which the published judge's own class copies."""
    from transformers import LlamaTokenizer

    return LlamaTokenizer.from_pretrained(folder, add_eos_token=True)(text)["input_ids"]


def counts(answers: list[str]) -> list[list[int]]:
    """What its parser reads in each answer: six error counts and the matched findings."""
    return list(map(judge().compute_error_count, answers))
