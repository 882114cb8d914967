"""Per-report scores as columns, and the corpus result from those columns."""

import re
from typing import Any

import numpy as np

from radscore.adapters.columns.base import ColumnAdder, read_column
from radscore.errors import InputError
from radscore.pipeline.frozen import freeze, stock_reference
from radscore.pipeline.inputs import check_references
from radscore.pipeline.plan import ScorerChoice
from radscore.pipeline.result import Measurement, Result
from radscore.pipeline.run import run_systems, signatures
from radscore.pipeline.scoring import configure
from radscore.scorers.base import Rows
from radscore.scorers.cleaning import CLEANERS
from radscore.stats import number_reports

_VERSION = "|version:"
# A release may revise its rules, and with them the built-in part of their vocabulary.
_RULES = re.compile(r"\|rules:(\d+)\|vocabulary:\w+")
# These follow from a judge's files, and the first release's signatures lack them.
_CORRECTIONS = ("|spaces:legacy", "|stop:eos")


def score_columns(
    scorers: ScorerChoice = None,
    *,
    prediction_column: str = "prediction",
    reference_column: str = "reference",
    prefix: str = "",
    corpus: Any = None,
    **settings: Any,
) -> "ScoreColumns":
    """A function for `dataset.map(..., batched=True)` that adds a column for each score.

    Its `result(dataset)` gives corpus scores and intervals from the mapped data set, without running a model.

    Args:
        scorers: As for `radscore.score`.
        prediction_column: The column of generated reports.
        reference_column: The column of references.
        prefix: Starts the names of the new columns, to keep several systems apart.
        corpus: All references, which CIDEr and BERTScore with idf are fitted to.
        **settings: As for `radscore.score`.
    """
    return ScoreColumns(scorers, prediction_column, reference_column, prefix, corpus, settings)


class ScoreColumns(ColumnAdder):
    def __init__(
        self,
        scorers: ScorerChoice,
        prediction_column: str,
        reference_column: str,
        prefix: str,
        corpus: Any,
        settings: dict[str, Any],
    ) -> None:
        plan, runtime = configure(scorers, {"progress": False, **settings})
        self._plan = freeze(plan, corpus, runtime)
        self._prediction_column, self._reference_column = prediction_column, reference_column
        self._prefix = prefix
        super().__init__(runtime)

    def __call__(self, batch: Any) -> dict[str, list[Any]]:
        predictions = read_column(batch, self._prediction_column, "prediction_column")
        references = read_column(batch, self._reference_column, "reference_column")
        references = check_references(references, labels=self._plan.takes_labels)
        result = run_systems(self._plan, [predictions], references, self._runtime)[0].require_complete()
        columns = {self._prefix + name: values.tolist() for name, values in result.per_report().items()}
        # Users store these records, so later releases must still read them.
        of_pairs = {
            "empty_prediction": result.empty_predictions.tolist(),
            "empty_reference": result.empty_references.tolist(),
            "reference_hash": result.reference_hashes.tolist(),
            "references": [1 if self._plan.takes_labels else len(texts) for texts in references],
        }
        for module, signature in self._identity().items():
            rows = result.measurements[module].rows
            fields = {
                "signature": [signature] * result.n,
                "values": rows.values.astype(np.float64).tolist(),
                "flags": _records(
                    {name: marks.astype(bool).tolist() for name, marks in rows.flags.items()}, result.n
                ),
            }
            columns[self._row_column(module)] = _records(fields | of_pairs, result.n)
        return columns

    def result(self, dataset: Any) -> Result:
        """What `radscore.score` gives for these rows of a data set that this function was mapped over."""
        tables = {module: self._read(dataset, module, now) for module, now in self._identity().items()}
        first = next(iter(tables.values()))
        for part in ("empty_prediction", "reference_hash"):
            if any(table[part] != first[part] for table in tables.values()):
                raise InputError(
                    "The scorers' columns were made from different reports. Map the data set again."
                )
        counts = first["references"].unique().to_pylist()
        direct = signatures(self._plan, [stock_reference(self._plan, n) for n in counts], self._runtime)
        measurements = {}
        for module, table in tables.items():
            stored = table["signature"].unique().to_pylist()
            versions = sorted({made.rpartition(_VERSION)[2] for made in stored})
            signature = _under_rules_of(stored[0], direct[module]) + _VERSION + ",".join(versions)
            measurements[module] = Measurement(self._plan.scorers[module], _rows(table), signature)
        empties = (first[side].to_numpy() for side in ("empty_prediction", "empty_reference"))
        hashes = first["reference_hash"].to_numpy().astype(np.uint32)
        numbers = self._report_numbers(dataset, hashes)
        return Result(self._plan, measurements, {}, next(empties), next(empties), hashes, numbers)

    def _report_numbers(self, dataset: Any, reference_hashes: np.ndarray) -> np.ndarray | None:
        """The records do not say which predictions are equal, so their own column must, if it was kept."""
        import pyarrow as pa

        if self._prediction_column not in dataset.features:
            return None
        column = _column(dataset, self._prediction_column)
        if column.null_count or column.type not in (pa.string(), pa.large_string()):
            return None
        predictions = column.to_pylist()
        clean = CLEANERS[self._plan.clean] if self._plan.clean else str
        return number_reports(map(clean, predictions), reference_hashes.tolist())

    def _read(self, dataset: Any, module: str, signature: str) -> Any:
        """An Arrow table of the module's records."""
        import pyarrow as pa

        if not hasattr(dataset, "num_rows") or not hasattr(dataset, "features"):
            raise InputError(f"result takes one datasets.Dataset, not {type(dataset).__name__}.")
        name = self._row_column(module)
        if not len(dataset):
            raise InputError("There are no reports to score.")
        records = _column(dataset, name) if name in dataset.features else None
        if records is None or records.null_count or not pa.types.is_struct(records.type):
            raise InputError(
                f"Rows lack the column {name}. Map this function over the data set, and keep it."
            )
        table = pa.Table.from_struct_array(records)
        stored = table["signature"].unique().to_pylist()
        for made in stored:
            if _without_version(made) != _under_rules_of(made, signature):
                raise InputError(f"The column {name} was made as {made}, but this function is {signature}.")
            if _without_version(made) != _without_version(stored[0]):
                raise InputError(f"The column {name} mixes {stored[0]} with {made}. Map the data set again.")
        return table

    def _identity(self) -> dict[str, str]:
        """The signatures for one reference a pair, which are the same for every batch."""
        found = signatures(self._plan, [stock_reference(self._plan)], self._runtime)
        for module, scorer in self._plan.scorers.items():
            if module not in found:
                scorer.settings(self._runtime)  # raises the error that says which weights are missing
        return found

    def _row_column(self, module: str) -> str:
        return f"{self._prefix}{module}_row"


def _records(fields: dict[str, list[Any]], count: int) -> list[dict[str, Any]]:
    return [{name: values[row] for name, values in fields.items()} for row in range(count)]


def _column(dataset: Any, name: str) -> Any:
    return dataset.with_format("arrow", [name])[:][name]


def _rows(table: Any) -> Rows:
    values = table["values"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
    flags = table.select(["flags"]).flatten()
    return Rows(values, {name.removeprefix("flags."): flags[name].to_numpy() for name in flags.column_names})


def _under_rules_of(stored: str, signature: str) -> str:
    """`signature` without its version, naming the stored rows' rules if another release's made them."""
    then, now = _RULES.search(stored), _RULES.search(signature)
    revised = signature.replace(now[0], then[0]) if then and now and then[1] != now[1] else signature
    for setting in _CORRECTIONS:
        if setting not in stored:
            revised = revised.replace(setting, "")
    return _without_version(revised)


def _without_version(signature: str) -> str:
    return signature.rpartition(_VERSION)[0]
