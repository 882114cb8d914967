"""Building the index."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from radscore.errors import OptionError, StorageError
from radscore.files.reading import Columns, read_pairs
from radscore.files.reading.formats import FilePath
from radscore.files.writing import check_writable
from radscore.inference.runtime import Runtime
from radscore.march.radgenome import read_reported_scans, scan_id
from radscore.march.resuming import journal_for
from radscore.march.retrieval.embeddings import read_embeddings
from radscore.march.retrieval.identities import PATIENT, identify
from radscore.march.retrieval.index import Case, Index, Space
from radscore.march.studies import RETRIEVERS


def build_index(
    data: FilePath,
    output: FilePath,
    *,
    model: FilePath | None = None,
    embeddings: FilePath | None = None,
    split: str = "train",
    columns: Columns | None = None,
    language_model: str | None = None,
    runtime: Runtime | None = None,
) -> Path:
    """Write the index of a split's cases to the file `output`.

    Args:
        data: A folder in RadGenome-ChestCT's layout or, with `embeddings` alone, any file of reports.
        model: The Resident.
        embeddings: An .npz file of vectors, which take the place of the Resident's.
    """
    if not model and not embeddings:
        raise OptionError("An index needs a Resident, embeddings or both.")
    if model and Path(data).is_file():
        raise OptionError(f"A Resident reads scans, so {data} must be a data folder.")
    _check_replaceable(Path(output))
    scans = [] if Path(data).is_file() else read_reported_scans(data, split)
    cases = [Case(scan.id, scan.patient, scan.report()) for scan in scans] or _cases(
        data, columns or Columns()
    )
    spaces = read_embeddings(embeddings, [case.id for case in cases]) if embeddings else {}
    with journal_for(Path(output)) as journal:
        if model:
            from radscore.march.resident.reader import Reader

            reader = Reader.load(model, runtime or Runtime(), language_model=language_model)
            readings = reader.read(scans, drafts=False, journal=journal)
            for name in readings[0].vectors.keys() - spaces.keys():
                if name == "text":
                    spaces[name] = Space(reader.name, reader.embed_reports([case.report for case in cases]))
                else:
                    spaces[name] = Space(reader.name, np.stack([each.vectors[name] for each in readings]))
        Index(cases, {name: spaces[name] for name in RETRIEVERS if name in spaces}).save(output)
    return Path(output)


def _cases(path: FilePath, columns: Columns) -> list[Case]:
    # The reader's one column of text is the reports, so a reference counts as one too.
    text = columns.reference or columns.prediction or "reference,report,text,findings"
    table = read_pairs(
        path, columns=replace(columns, prediction=text), fields=[PATIENT], need_references=False
    )
    rows = zip(identify(table, {}), table.predictions, strict=True)
    return [Case(scan_id(key), patient, report) for (key, patient), report in rows]


def _check_replaceable(output: Path) -> None:
    check_writable(output)
    if output.exists():
        try:
            Index.load(output)
        except StorageError:
            raise OptionError(
                f"{output} exists and is no index, or a damaged one. Delete it or choose another file."
            ) from None
