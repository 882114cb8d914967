"""The user's own vectors, from a NumPy .npz file."""

from collections.abc import Sequence

import numpy as np

from radscore.errors import InputError
from radscore.files.reading import limits
from radscore.files.reading.formats import FilePath
from radscore.files.reading.values import id_example, id_text
from radscore.march.radgenome import scan_id
from radscore.march.retrieval.index import Space
from radscore.march.studies import RETRIEVERS

OWN = "own embeddings"
MAX_BYTES = 8 << 30
_LARGEST = 1e15  # so that a vector's length is finite in float32


def read_embeddings(path: FilePath, ids: Sequence[str]) -> dict[str, Space]:
    """Those of the arrays `image`, `text` and `logits` that the file has, with their rows in `ids`' order."""
    try:
        with np.load(path, allow_pickle=False) as file:
            if sum(member.file_size for member in file.zip.infolist()) > MAX_BYTES:
                raise limits.exceeded(str(path), MAX_BYTES, "bytes when unpacked")
            arrays = {name: file[name] for name in ("ids", "model", *RETRIEVERS) if name in file}
    except InputError:
        raise
    except Exception as error:  # a damaged file can raise nearly anything
        raise InputError(
            f"{path} is not a readable .npz file of numbers and strings ({type(error).__name__}). "
            "Save ids as a list of str, since arrays of objects are pickles."
        ) from None
    if "ids" not in arrays or arrays["ids"].ndim != 1 or not arrays.keys() & set(RETRIEVERS):
        raise InputError(f"{path} needs a list `ids` and at least one of the arrays {', '.join(RETRIEVERS)}.")
    listed = [scan_id(id_text(key) or "") for key in arrays.pop("ids").astype(str).tolist()]
    rows = {key: row for row, key in enumerate(listed)}
    if len(rows) < len(listed):
        raise InputError(f"{path} lists an id more than once.")
    if absent := [key for key in ids if scan_id(key) not in rows]:
        raise InputError(f"{path} lacks {len(absent)} of the {len(ids)} studies{id_example(absent[0])}.")
    model = f"{OWN} of {arrays.pop('model')}" if "model" in arrays else OWN
    for name, array in arrays.items():
        is_table = array.ndim == 2 and array.size and len(array) == len(rows) and array.dtype.kind in "fiub"
        if not is_table or not max(-float(array.min()), float(array.max())) < _LARGEST:
            raise InputError(
                f"{path}: `{name}` must have one row of finite numbers, below 1e15, for each id."
            )
    order = [rows[scan_id(key)] for key in ids]
    return {name: Space(model, array[order].astype(np.float32)) for name, array in arrays.items()}
