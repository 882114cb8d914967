"""`compute_metrics` for transformers' Trainer and Seq2SeqTrainer."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from radscore.adapters.training.answers import REASONING_TAGS, Tags
from radscore.adapters.training.checks import (
    REFERENCE_SHOWN,
    Row,
    check_labels,
    check_references_fit,
    warn_of_default_length,
)
from radscore.adapters.training.evaluation import Evaluation, current_evaluation
from radscore.adapters.training.token_rows import (
    IGNORED,
    Decoder,
    Tokens,
    are_tokens,
    holds_its_label,
    masks_a_prompt,
    repeats_input,
    starts_with,
    token_rows,
)
from radscore.errors import InputError, OptionError
from radscore.inference.models import unload_models
from radscore.pipeline.frozen import try_out
from radscore.pipeline.plan import ScorerChoice
from radscore.pipeline.run import prepare_pairs, run_systems
from radscore.pipeline.scoring import configure


def compute_metrics(
    tokenizer: Any,
    scorers: ScorerChoice = None,
    *,
    references: Any = None,
    cut_prompts: bool | None = None,
    reasoning_tags: Iterable[str] = REASONING_TAGS,
    unload: bool = False,
    **settings: Any,
) -> "TrainerMetrics":
    """A function for `Seq2SeqTrainer(compute_metrics=...)`, which gives each score by its printed name.

    Args:
        tokenizer: The tokenizer or processor of the model in training.
        scorers: As for `radscore.score`.
        references: The evaluation set's references, in its order. By default, its decoded labels.
        cut_prompts: Whether predictions begin with their prompts. By default, a decoder-only model's do.
        reasoning_tags: The tags whose content is no part of a report.
        unload: Free the scorers' models after each evaluation. References stay annotated.
        **settings: As for `radscore.score`.
    """
    decoder = Decoder(tokenizer, Tags(reasoning_tags))
    return TrainerMetrics(decoder, scorers, references, cut_prompts, unload, settings)


class TrainerMetrics:
    def __init__(
        self,
        decoder: Decoder,
        scorers: ScorerChoice,
        references: Any,
        cut_prompts: bool | None,
        unload: bool,
        settings: dict[str, Any],
    ) -> None:
        self._plan, self._runtime = configure(scorers, settings)
        if references is not None:
            _, references = prepare_pairs(replace(self._plan, clean=None), [], references)
        elif self._plan.takes_labels:
            raise OptionError("This scorer compares reports with label vectors. Give them as references.")
        self._decoder, self._references, self._cut_prompts = decoder, references, cut_prompts
        self._unload, self._distributed = unload, settings.get("distributed")
        self._batches: list[list[Row]] = []
        try_out(self._plan, self._runtime)
        if unload:
            unload_models()

    def __call__(self, output: Any, compute_result: bool = True) -> dict[str, float]:
        """Under `batch_eval_metrics`, rows are collected until `compute_result` is true."""
        evaluation = current_evaluation()
        batches, self._batches = self._batches, []
        batches.append(self._read(output, evaluation))
        if not compute_result:
            self._batches = batches
            return {}
        # Any earlier batches are from an evaluation that was interrupted.
        rows = [row for batch in batches[-(evaluation.batches or len(batches)) :] for row in batch]
        rows = rows[: self._real_rows(evaluation)]
        references = self._references_of(rows, evaluation)
        warn_of_default_length(rows, references)

        # Only a Trainer is known to make the same call on every process.
        shared = bool(evaluation.accelerator) and evaluation.is_spread
        runtime = (
            self._runtime if self._distributed is not None else replace(self._runtime, distributed=shared)
        )
        try:
            (result,) = run_systems(self._plan, [[row.prediction for row in rows]], references, runtime)
        finally:
            if self._unload:
                unload_models()
        scores, counts = result.require_complete().scores, result.counts
        shown = [name for name in counts if name == "empty_predictions" or name.endswith("_failed")]
        beside = {"n": result.n, **{name: counts[name] for name in shown}, "collapsed": bool(result.collapse)}
        return scores | {name: float(value) for name, value in beside.items()}

    def _read(self, output: Any, evaluation: Evaluation) -> list[Row]:
        if not hasattr(output, "predictions"):
            output = _Output(*output)
        generated = token_rows(output.predictions, "predictions")
        labels = token_rows(output.label_ids, "labels")
        if len(generated) != len(labels):
            raise InputError(f"There are {len(generated)} predictions but {len(labels)} labels.")
        prompts = self._prompts(getattr(output, "inputs", None), generated, labels, evaluation)
        contents = map(self._decoder.contents, (generated, labels))
        return [self._row(*parts) for parts in zip(prompts, *contents, strict=True)]

    def _row(self, prompt: Tokens, generated: Tokens, label: Tokens) -> Row:
        if not starts_with(generated, prompt):
            raise InputError(
                "A prediction does not begin with its prompt. If your model or trainer returns only the new "
                "tokens, pass cut_prompts=False."
            )
        new = generated[len(prompt) :]
        is_input = bool(prompt) and label == prompt
        if starts_with(label, prompt) and not is_input:
            label = label[len(prompt) :]
        texts = self._decoder.text(new, prompt=prompt), self._decoder.text(label)
        return Row(*texts, len(new), len(label), is_input)

    def _prompts(
        self, inputs: Any, generated: list[Tokens], labels: list[Tokens], evaluation: Evaluation
    ) -> list[Tokens]:
        """The content that each prediction begins with, and that is no part of its report."""
        cut = evaluation.decoder_only if self._cut_prompts is None else self._cut_prompts
        given = None if cut is False else _input_rows(inputs, evaluation, len(generated))
        if cut is None:
            cut = any(map(masks_a_prompt, labels)) if given is None else repeats_input(generated, given)
        if not cut:
            return [[] for _ in generated]
        if given is None:
            raise InputError(
                "A decoder-only model's predictions begin with their prompts. So that these can be cut, set "
                'include_for_metrics=["inputs"] in the training arguments. If there are none, pass '
                "cut_prompts=False."
            )
        prompts = self._decoder.contents(given)
        pairs = zip(given, self._decoder.masked(labels), prompts, self._decoder.contents(labels), strict=True)
        if any(
            holds_its_label(row, label) and not starts_with(content, prompt)
            for row, label, prompt, content in pairs
        ):
            raise InputError(REFERENCE_SHOWN)
        return prompts

    def _real_rows(self, evaluation: Evaluation) -> int | None:
        """How many rows come before those that were repeated to fill the last batches."""
        if evaluation.rows is not None or not evaluation.is_spread:
            return evaluation.rows
        if self._references is None:
            raise InputError(
                "Several processes may have repeated rows to fill their last batches, and the number of real "
                "rows is unknown. Give compute_metrics the evaluation set's references."
            )
        return len(self._references)

    def _references_of(self, rows: list[Row], evaluation: Evaluation) -> list[Any]:
        if self._references is None:
            check_labels(rows)
            return [(row.label,) for row in rows]
        if not evaluation.in_order:
            raise InputError("Grouping by length reorders the rows, so references cannot be matched to them.")
        evaluated = len(rows) if evaluation.rows is None else evaluation.rows
        if evaluated != len(self._references):
            raise InputError(
                f"{evaluated} rows were evaluated, but there are {len(self._references)} references."
            )
        references = self._references[: len(rows)]  # dataloader_drop_last leaves rows out
        if not self._plan.takes_labels:
            check_references_fit(rows, references)
        return references


class _Output(NamedTuple):
    predictions: Any
    label_ids: Any
    inputs: Any = None


def _input_rows(inputs: Any, evaluation: Evaluation, count: int) -> list[Tokens] | None:
    if isinstance(inputs, Mapping):  # batch_eval_metrics hands over this process's batch alone
        inputs = inputs.get("input_ids")
        if inputs is not None and (accelerator := evaluation.accelerator):
            padded = accelerator.pad_across_processes(inputs.to(accelerator.device), 1, IGNORED)
            inputs = accelerator.gather(padded)[:count]
    if not are_tokens(inputs):
        return None
    rows = token_rows(inputs, "inputs")
    if len(rows) != count:
        raise InputError(f"There are {count} predictions but {len(rows)} inputs.")
    return rows
