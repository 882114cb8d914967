"""Scoring one or several systems against the same references."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from radscore.annotators.base import describe
from radscore.errors import InputError, ModelError
from radscore.inference.runtime import Runtime
from radscore.inference.sources import found_once
from radscore.pipeline.inputs import check_references, check_same_length, check_texts
from radscore.pipeline.plan import Plan
from radscore.pipeline.result import Measurement, Result
from radscore.pipeline.rows import Ready, References, compute_rows, joined, noting_failure
from radscore.scorers.base import Scorer, is_empty
from radscore.scorers.cleaning import CLEANERS
from radscore.stats import number_reports
from radscore.version import __version__


def run_systems(plan: Plan, systems: Sequence[Any], references: Any, runtime: Runtime) -> list[Result]:
    """One result a list of predictions. A scorer whose model is unavailable is listed in `missing`."""
    systems, references = prepare_pairs(plan, systems, references)
    missing: dict[str, str] = {}
    with found_once():
        ready = _ready_scorers(plan, references, runtime, missing)
        _drop_overtaxed(ready, systems, references, missing)
        rows = compute_rows(ready, systems, references, runtime, missing)

    no_text = [not plan.takes_labels and all(map(is_empty, texts)) for texts in references]
    hashes = np.array([zlib.crc32(joined(reference).encode()) for reference in references], np.uint32)
    return [
        Result(
            plan,
            {
                module: Measurement(ready[module].scorer, found[place], ready[module].signature)
                for module, found in rows.items()
            },
            missing,
            np.array([is_empty(text) for text in predictions]),
            np.array(no_text),
            hashes,
            number_reports(predictions, references),
        )
        for place, predictions in enumerate(systems)
    ]


def signatures(plan: Plan, references: Any, runtime: Runtime) -> dict[str, str]:
    """The signature that each available module would give, without scoring anything."""
    _, references = prepare_pairs(plan, [], references)
    return {
        module: signature for module, (_, signature) in _ready_scorers(plan, references, runtime, {}).items()
    }


def prepare_pairs(plan: Plan, systems: Sequence[Any], references: Any) -> tuple[list[list[str]], References]:
    checked = [check_texts(predictions, "predictions") for predictions in systems]
    references = check_references(references, labels=plan.takes_labels)
    for predictions in checked:
        check_same_length(predictions, references)
    if not references:
        raise InputError("There are no reports to score.")
    for scorer in plan.scorers.values():
        check_reference_count(scorer, references)
    if plan.clean:
        clean = CLEANERS[plan.clean]
        checked = [list(map(clean, predictions)) for predictions in checked]
        references = references if plan.takes_labels else [tuple(map(clean, texts)) for texts in references]
    return checked, references


def check_reference_count(scorer: Scorer, references: References) -> None:
    if scorer.spec.references == "one":
        for row, texts in enumerate(references):
            if len(texts) > 1:
                name = "/".join(scorer.spec.names)
                raise InputError(
                    f"{name} takes one reference a report, but references[{row}] holds {len(texts)}."
                )


def _drop_overtaxed(
    ready: dict[str, Ready], systems: list[list[str]], references: References, missing: dict[str, str]
) -> None:
    """A scorer that cannot read one of the reports says so now, and not hours into the run."""
    for module, (scorer, _) in list(ready.items()):
        if type(scorer).check_length is Scorer.check_length:
            continue
        for row, (texts, *predictions) in enumerate(zip(references, *systems, strict=True)):
            try:
                for text in (*predictions, *texts):
                    scorer.check_length(text)
            except ModelError as error:
                missing[module] = f"In the pair at index {row}: {error}"
                del ready[module]
                break


def _ready_scorers(
    plan: Plan, references: References, runtime: Runtime, missing: dict[str, str]
) -> dict[str, Ready]:
    counts = {len(texts) for texts in references}
    ready = {}
    for module, scorer in plan.scorers.items():
        with noting_failure(module, missing):
            fitted = scorer if plan.frozen else scorer.fit(references, runtime)
            settings = dict(fitted.settings(runtime))
            if scorer.spec.references == "several":
                settings["references"] = min(counts) if len(counts) == 1 else "varying"
            if plan.clean:
                settings["clean"] = plan.clean
            ready[module] = Ready(fitted, describe(module, {**settings, "version": __version__}))
    return ready
