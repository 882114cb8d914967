"""The base class of every evaluate module.

evaluate's own buffering writes reports to disk, quotes them in errors, checks only the first and is not
thread-safe, so this class keeps the interface and holds the rows itself.
"""

import threading
from typing import Any, ClassVar

import datasets
import evaluate

from radscore.adapters.loading import restore
from radscore.errors import InputError, OptionError, unknown
from radscore.inference.ranks import Ranks, join_ranks
from radscore.inference.runtime import Runtime
from radscore.pipeline.inputs import check_references, check_same_length, check_texts
from radscore.pipeline.plan import Plan
from radscore.pipeline.result import Result, interval_fields, plain
from radscore.pipeline.run import check_reference_count, run_systems
from radscore.pipeline.scoring import PLAN_SETTINGS, RUNTIME_SETTINGS, configure
from radscore.pipeline.shards import Shard, gather_pairs
from radscore.scorers.registry import SCORERS
from radscore.stats import INTERVAL_SETTINGS, Resampling, intervals

_OUTPUTS = ("bootstrap_ci", "per_report", "breakdown")
# Every module takes these, since evaluate.combine hands each argument to all of its modules.
_RUN_SETTINGS = (*(name for name in PLAN_SETTINGS if name != "options"), *RUNTIME_SETTINGS)
# evaluate.load passes these for its files, of which there are none here.
_FOR_EVALUATE_FILES = (
    "keep_in_memory",
    "cache_dir",
    "experiment_id",
    "hash",
    "max_concurrent_cache_files",
    "timeout",
)


class Metric(evaluate.Metric):
    """A script subclasses this and names its scorer. Options go to `load`, or to `compute` for one call."""

    scorer: ClassVar[str]

    def __init__(
        self, config_name: str | None = None, num_process: int = 1, process_id: int = 0, **options: Any
    ) -> None:
        if config_name not in (None, "default"):
            raise OptionError(f"{self.scorer} has no configurations. Give options by name, as in model=...")
        self._options = {name: value for name, value in options.items() if name not in _FOR_EVALUATE_FILES}
        self._plan, _, resampling = self._configure(self._options)
        self._lock = threading.Lock()
        self._predictions: list[str] = []
        self._references: list[tuple[Any, ...]] = []
        self._last_call_failed = False
        super().__init__(keep_in_memory=True, seed=resampling.seed)
        self.info.module_name = self.scorer
        self.num_process, self.process_id = num_process, process_id

    def add(self, *, prediction: Any = None, reference: Any = None, **columns: Any) -> None:
        """Add one pair for the next `compute`."""
        # evaluate.combine passes a single pair under the plural names.
        prediction, reference = columns.pop("predictions", prediction), columns.pop("references", reference)
        self.add_batch(predictions=[prediction], references=[reference], **columns)

    def add_batch(self, *, predictions: Any = None, references: Any = None, **columns: Any) -> None:
        """Add pairs for the next `compute`. A batch that is refused adds nothing."""
        with self._lock:
            self._last_call_failed = True
            if columns:
                raise OptionError(f"Only pairs can be added. Give {', '.join(columns)} to load or compute.")
            predictions, references = self._check(predictions, references)
            self._predictions += predictions
            self._references += references
            self._last_call_failed = False

    def compute(
        self, *, predictions: Any = None, references: Any = None, indices: Any = None, **options: Any
    ) -> dict[str, Any]:
        """Score the pairs given here, after any that were added.

        With `num_process`, every process calls this with its own pairs and gets the scores of all. `indices`
        gives each pair's place in the data set, so that a sampler's repeats count once.

        Added pairs outlast a failed call, for a later `compute()`. They then do not join a call that
        brings its own pairs, which is a fresh start rather than a continuation.
        """
        brings_pairs = predictions is not None or references is not None
        with self._lock:
            taken = 0 if brings_pairs and self._last_call_failed else len(self._predictions)
            added = self._predictions[:taken], self._references[:taken]
            del self._predictions[:taken], self._references[:taken]

        def own_shard() -> Shard:
            given = self._check(predictions, references) if brings_pairs else ([], [])
            return Shard.of(added[0] + given[0], added[1] + given[1], indices)

        try:
            ranks = self._ranks()
            pairs = gather_pairs(ranks, own_shard)
            sharing = {"distributed": True} if ranks.size > 1 else {}
            return self._compute(predictions=pairs[0], references=pairs[1], **options | sharing)
        except BaseException:
            with self._lock:
                self._predictions[:0], self._references[:0] = added
                self._last_call_failed = True
            raise

    def reset(self) -> None:
        """Drop the pairs that were added."""
        with self._lock:
            self._predictions, self._references = [], []

    def __len__(self) -> int:
        return len(self._predictions)

    def __reduce__(self) -> tuple[Any, ...]:
        # By name, since a loaded script's class cannot be imported in another process.
        options = {**self._options, "num_process": self.num_process, "process_id": self.process_id}
        return restore, (self.scorer, options, self._predictions, self._references)

    def download_and_prepare(self, download_config: Any = None, dl_manager: Any = None) -> None:
        """Nothing to prepare: weights are found when they are first needed."""

    def _build_data_dir(self) -> str:
        return ""

    def _info(self) -> evaluate.MetricInfo:
        scorer = SCORERS[self.scorer]
        text = datasets.Value("string")
        references = {
            "one": [text],
            "several": [text, datasets.Sequence(text)],
            "labels": [datasets.Sequence(datasets.Value("int8"))],
        }[scorer.spec.references]
        features = [datasets.Features({"predictions": text, "references": kind}) for kind in references]
        return evaluate.MetricInfo(
            description=scorer.spec.description,
            citation=scorer.spec.citation,
            features=features if len(features) > 1 else features[0],
            inputs_description=f"\nOptions, as the card explains: {', '.join(self._option_names())}.",
            license="Apache-2.0",
        )

    def _compute(self, *, predictions: Any = None, references: Any = None, **options: Any) -> dict[str, Any]:
        options = self._options | options
        plan, runtime, resampling = self._configure(options)
        if not predictions:
            raise InputError(
                "There are no reports to score. Give predictions and references, or add them first."
            )
        result = run_systems(plan, [predictions], references, runtime)[0].require_complete()
        return _flatten(result, resampling, **{name: bool(options.get(name)) for name in _OUTPUTS})

    def _ranks(self) -> Ranks:
        ranks = join_ranks(self.num_process != 1)
        if (ranks.size, ranks.rank) != (self.num_process, self.process_id):
            raise OptionError(
                f"This is process {ranks.rank} of {ranks.size}, not {self.process_id} of {self.num_process}. "
                "Start them with torchrun or accelerate launch: radscore passes nothing through files."
            )
        return ranks

    def _check(self, predictions: Any, references: Any) -> tuple[list[str], list[tuple[Any, ...]]]:
        checked = (
            check_texts(predictions, "predictions"),
            check_references(references, labels=self._plan.takes_labels),
        )
        check_same_length(*checked)
        check_reference_count(self._plan.scorers[self.scorer], checked[1])
        return checked

    def _option_names(self) -> list[str]:
        own = SCORERS[self.scorer].option_names()
        return list(dict.fromkeys([*own, *_OUTPUTS, *INTERVAL_SETTINGS, *_RUN_SETTINGS]))

    def _configure(self, options: dict[str, Any]) -> tuple[Plan, Runtime, Resampling]:
        known = self._option_names()
        for name in options:
            if name not in known:
                raise unknown(f"{self.scorer} option", name, known)
        own = {name: options[name] for name in SCORERS[self.scorer].option_names() if name in options}
        settings = {name: options[name] for name in _RUN_SETTINGS if name in options}
        plan, runtime = configure(self.scorer, {"options": {self.scorer: own}, **settings})
        return plan, runtime, plan.resampling.overridden(options)


def _flatten(
    result: Result, resampling: Resampling, *, bootstrap_ci: bool, per_report: bool, breakdown: bool
) -> dict[str, Any]:
    (measurement,) = result.measurements.values()
    sample, signature = measurement.sample(breakdown=breakdown), measurement.signature
    output: dict[str, Any] = {key: plain(value) for key, value in sample.scores().items()}
    if bootstrap_ci:
        signature += f"|{resampling.signature()}"
        for key, interval in intervals([sample], resampling)[0].items():
            output.update({f"{key}_{part}": value for part, value in interval_fields(interval).items()})
    if per_report:
        for key, values in measurement.per_report(breakdown=breakdown).items():
            output[f"{key}_per_report"] = [plain(value) for value in values.tolist()]
        output.update({f"{key}_per_report": values for key, values in measurement.rows.details.items()})
    prefix = measurement.scorer.spec.prefix
    for name, count in {"n": result.n, **result.counts, "collapsed": int(bool(result.collapse))}.items():
        output[f"{prefix}_{name.removeprefix(prefix + '_')}"] = count
    return {**output, f"{prefix}_signature": signature}
