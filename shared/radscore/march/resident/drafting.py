"""Drafts for the scans of a split, with the evidence that the Fellows need."""

from pathlib import Path

from radscore.errors import OptionError
from radscore.files.reading.formats import FilePath
from radscore.inference.runtime import Runtime
from radscore.march.radgenome import read_scans
from radscore.march.resident.reader import Reader
from radscore.march.resuming import journal_for
from radscore.march.retrieval.evidence import Draft, Search, check_output, write_studies


def draft(
    data: FilePath,
    output: FilePath,
    *,
    model: FilePath,
    index: FilePath | None = None,
    embeddings: FilePath | None = None,
    split: str = "valid",
    top: int = 3,
    language_model: str | None = None,
    runtime: Runtime | None = None,
) -> Path:
    """Write a JSON Lines file of studies: id, patient, prediction, reference and, with an index, evidence.

    Args:
        embeddings: The studies' own vectors, for an index that was built from such.
        language_model: Where the Resident's language model is, if it has moved.
    """
    if embeddings and not index:
        raise OptionError("Embeddings serve to search an index. Give one.")
    check_output(output, index, embeddings, model)
    scans = read_scans(data, split)
    reader = Reader.load(model, runtime or Runtime(), language_model=language_model)
    ids = [scan.id for scan in scans]
    search = Search.prepare(index, ids, reader.name, embeddings, top) if index else None
    with journal_for(Path(output)) as journal:
        readings = reader.read(scans, drafts=True, journal=journal)
        drafts = [
            Draft(scan.id, scan.patient, reading.draft, scan.report(reading.regions) or None)
            for scan, reading in zip(scans, readings, strict=True)
        ]
        evidence = search.run(drafts, [reading.vectors for reading in readings]) if search else None
        return write_studies(output, drafts, evidence)
