"""Evidence for drafts that another model wrote."""

from pathlib import Path

from radscore.errors import InputError, OptionError
from radscore.files.reading import Columns, read_pairs
from radscore.files.reading.columns import PAIRED_PREDICTION, PAIRED_REFERENCE, fold
from radscore.files.reading.formats import FilePath
from radscore.files.reading.report_file import load
from radscore.files.reading.values import id_example
from radscore.inference.runtime import Runtime
from radscore.march.radgenome import read_scans, scan_id
from radscore.march.resuming import journal_for
from radscore.march.retrieval.evidence import Draft, Search, check_output, write_studies
from radscore.march.retrieval.identities import PATIENT, identify


def retrieve(
    drafts: FilePath,
    output: FilePath,
    *,
    index: FilePath,
    model: FilePath | None = None,
    data: FilePath | None = None,
    embeddings: FilePath | None = None,
    references: FilePath | None = None,
    split: str = "valid",
    top: int = 3,
    columns: Columns | None = None,
    language_model: str | None = None,
    runtime: Runtime | None = None,
) -> Path:
    """Write the file of studies that `draft` writes, for the drafts in any file that radscore reads.

    Args:
        model: The Resident that built the index. It reads the drafts' scans in `data`.
        data: Also gives the patients, and the references that the files lack.
        embeddings: The studies' own vectors, for an index that was built from such.
    """
    if model and not data:
        raise OptionError("A Resident reads scans. Give the data folder too.")
    check_output(output, drafts, references, index, embeddings, model)
    columns = columns or Columns()
    paired = bool(references or columns.reference) or _has_references(drafts, columns)
    table = read_pairs(drafts, references, columns=columns, fields=[PATIENT], need_references=paired)
    scans = {scan.id: scan for scan in read_scans(data, split)} if data else {}
    identities = identify(table, {name: scan.patient for name, scan in scans.items()})
    ids = [scan_id(key) for key, _ in identities]
    if data and (absent := [key for key in ids if key not in scans]):
        raise InputError(
            f"The {split} split of {data} lacks {len(absent)} of the studies{id_example(absent[0])}."
        )
    studies = []
    for row, (key, patient) in enumerate(identities):
        known = table.references[row] or (scans[ids[row]].report() or None if data else None,)
        if len(known) > 1:
            raise InputError(f"{table.place(row)}: a study takes one reference, not {len(known)}.")
        studies.append(Draft(key, patient, table.predictions[row], known[0]))
    reader = None
    if model:
        from radscore.march.resident.reader import Reader

        reader = Reader.load(model, runtime or Runtime(), language_model=language_model)
    search = Search.prepare(index, ids, reader.name if reader else None, embeddings, top)
    with journal_for(Path(output)) as journal:
        readings = reader.read([scans[key] for key in ids], drafts=False, journal=journal) if reader else []
        return write_studies(output, studies, search.run(studies, [reading.vectors for reading in readings]))


def _has_references(path: FilePath, columns: Columns) -> bool:
    """A column such as `report` holds references only if another one holds the drafts."""
    header = load(path, columns, ()).header
    drafts = header.find(columns.prediction) if columns.prediction else None
    names = {fold(name) for name in header.names if name != drafts}
    names_drafts = drafts or any(names.intersection(tier) for tier in PAIRED_PREDICTION.tiers)
    return any(map(names.intersection, PAIRED_REFERENCE.tiers[: None if names_drafts else 1]))
