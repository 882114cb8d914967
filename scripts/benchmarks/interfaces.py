"""The ways of running radscore that are timed, each beside the same library calls around no metric."""

import json
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import radscore
from benchmarks.case import Job, Prepare, Work

_IGNORED_LABEL = -100


class Interface(NamedTuple):
    radscore: Prepare
    host: Prepare  # added to the peer's time, since a peer would need it too
    starts_anew: bool = False  # so it is never warm


def python(job: Job) -> Work:
    score = partial(radscore.score, scorers=job.scorers, device=job.device)
    return lambda: score(job.predictions, job.references).scores


def no_host(job: Job) -> Work:
    return lambda: None


def module(job: Job) -> Work:
    from radscore.scorers.registry import lookup

    metric = radscore.load(lookup(job.scorers[0])[0].spec.module, device=job.device)
    return partial(metric.compute, predictions=job.predictions, references=job.references)


def evaluate_alone(job: Job) -> Work:
    import evaluate  # noqa: F401

    return no_host(job)


def columns(job: Job) -> Work:
    add = radscore.score_columns(job.scorers, corpus=_corpus(job), device=job.device)
    return partial(_dataset(job).map, add, batched=True)


def map_alone(job: Job) -> Work:
    return partial(_dataset(job).map, lambda batch: {"score": [0.0] * len(batch["reference"])}, batched=True)


def trainer(job: Job) -> Work:
    tokenizer, output = _generated(job)
    return partial(radscore.compute_metrics(tokenizer, job.scorers, device=job.device), output)


def decoding_alone(job: Job) -> Work:
    tokenizer, output = _generated(job)
    pad = tokenizer.pad_token_id
    return lambda: [
        tokenizer.batch_decode(
            ids + (ids == _IGNORED_LABEL) * (pad - _IGNORED_LABEL), skip_special_tokens=True
        )
        for ids in output
    ]


def reward(job: Job) -> Work:
    pay = radscore.reward(job.scorers[0], corpus=_corpus(job), device=job.device)
    return partial(pay, completions=job.predictions, reference=job.references)


def command(job: Job) -> Work:
    from radscore.cli import main

    file = _saved(job)
    options = ["--scorers", ",".join(job.scorers), "--device", job.device]
    return lambda: main(["--filepath", file.name, *options], standalone_mode=False)


def reading_alone(job: Job) -> Work:
    file = _saved(job)
    return lambda: json.loads(Path(file.name).read_bytes())


INTERFACES = {
    "Python": Interface(python, no_host),
    "Module": Interface(module, evaluate_alone),
    "`datasets.map`": Interface(columns, map_alone),
    "Trainer": Interface(trainer, decoding_alone),
    "Reward": Interface(reward, no_host),
    "Command": Interface(command, reading_alone, starts_anew=True),
}


def _corpus(job: Job) -> list[str] | None:
    return job.references if job.scorers == ["CIDEr"] else None


def _dataset(job: Job) -> Any:
    import datasets

    return datasets.Dataset.from_dict({"prediction": job.predictions, "reference": job.references})


def _generated(job: Job) -> tuple[Any, Any]:
    """A tokenizer that loses no character, and padded ids as Seq2SeqTrainer hands them over."""
    from transformers import AutoTokenizer, EvalPrediction

    tokenizer = AutoTokenizer.from_pretrained("distilroberta-base")
    generated, labels = (
        tokenizer(texts, padding=True, return_tensors="np").input_ids
        for texts in (job.predictions, job.references)
    )
    labels[labels == tokenizer.pad_token_id] = _IGNORED_LABEL
    return tokenizer, EvalPrediction(generated, labels)


def _saved(job: Job) -> Any:
    """A file that lasts as long as the returned object."""
    file = tempfile.NamedTemporaryFile("w", suffix=".json")  # noqa: SIM115
    pairs = zip(job.predictions, job.references, strict=True)
    json.dump([{"prediction": ours, "reference": theirs} for ours, theirs in pairs], file)
    file.flush()
    return file
