"""Reward functions for TRL."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

from radscore.adapters.training.answers import REASONING_TAGS, Tags, completion_text
from radscore.errors import InputError, ModelError, OptionError
from radscore.pipeline.frozen import freeze, try_out
from radscore.pipeline.inputs import check_texts
from radscore.pipeline.result import plain
from radscore.pipeline.rewards import Term, find_term, mean_reward, term_rewards, weighted_sum
from radscore.pipeline.run import run_systems
from radscore.pipeline.scoring import configure
from radscore.scorers.base import Scorer, is_empty


def reward(
    score: str | Scorer | Mapping[Any, float],
    *,
    reference_column: str = "reference",
    corpus: Any = None,
    name: str | None = None,
    reasoning_tags: Iterable[str] = REASONING_TAGS,
    **settings: Any,
) -> "Reward":
    """A function for `GRPOTrainer(reward_funcs=...)`. A higher value is always better.

    Args:
        score: A scorer ("CheXbert"), a printed score ("Micro-F1-5") or a module's key
            ("radgraph_complete_f1"). A mapping from those to weights gives their weighted sum.
        reference_column: The data set's column of references.
        corpus: All references, which CIDEr and BERTScore with idf are fitted to.
        name: What TRL's logs call the reward.
        reasoning_tags: The tags whose content is no part of the report.
        **settings: As for `radscore.score`.
    """
    if not isinstance(score, str | Scorer | Mapping):
        raise OptionError('To mix scores, map each to its weight, as in {"BLEU-4": 0.3, "CheXbert": 0.7}.')
    weights = score if isinstance(score, Mapping) else {score: 1}
    if not all(isinstance(weight, Real) and 0 < float(weight) < math.inf for weight in weights.values()):
        raise OptionError(
            "Weights must be numbers above 0. A score where lower is better is negated for you."
        )
    terms = [find_term(choice, float(weight)) for choice, weight in weights.items()]
    return Reward(terms, reference_column, corpus, name, Tags(reasoning_tags), settings)


class Reward:
    """No torch module, which TRL would take for a reward model. It holds no model, so it pickles."""

    def __init__(
        self,
        terms: list[Term],
        reference_column: str,
        corpus: Any,
        name: str | None,
        tags: Tags,
        settings: dict[str, Any],
    ) -> None:
        plan, self._runtime = configure(
            dict.fromkeys(term.scorer for term in terms), {"progress": False, **settings}
        )
        if self._runtime.distributed:
            raise OptionError("A reward cannot be distributed: each process has completions of its own.")
        self._plan = freeze(plan, corpus, self._runtime)
        trial = try_out(self._plan, self._runtime)
        for term in terms:
            term.check(trial)
        self._terms, self._reference_column, self._tags = terms, reference_column, tags
        self.__name__ = name or "+".join(term.key for term in terms)

    def __call__(self, /, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        """One value a completion, or None where a judge failed or the score is undefined."""
        if self._reference_column not in columns:
            raise InputError(
                f"The reward needs the column {self._reference_column!r}, but was given: "
                f"{', '.join(columns) or 'none'}. Name yours with reference_column."
            )
        if isinstance(completions, str | Mapping):
            raise InputError("completions must be a list with one entry a completion.")
        prompts = dict(enumerate(columns.get("prompts", ())))
        reports = [self._report(each, prompts.get(row), row) for row, each in enumerate(completions)]
        (result,) = run_systems(self._plan, [reports], columns[self._reference_column], self._runtime)
        parts = [term_rewards(term, result.require_complete()) for term in self._terms]
        if len(parts) > 1 and callable(log := columns.get("log_metric")):
            for term, values in zip(self._terms, parts, strict=True):
                if (mean := mean_reward(values)) is not None:
                    log(f"rewards/{self.__name__}/{term.key}", mean)
        return [plain(value) for value in weighted_sum(self._terms, parts).tolist()]

    def _report(self, completion: Any, prompt: Any, row: int) -> str:
        text = completion_text(completion, row)
        report = self._tags.report(text, prompt=prompt if isinstance(prompt, str) else "")
        try:
            check_texts([report], "completions")
            for scorer in self._plan.scorers.values():
                scorer.check_length(report)
        except (InputError, ModelError):  # a policy can write anything, and that must not end its training
            return ""
        return "" if is_empty(report) else report
