"""Parquet files, read a batch at a time."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow.compute
import pyarrow.parquet
from pyarrow import types

from radscore.errors import InputError
from radscore.files.reading import limits
from radscore.files.reading.columns import fold
from radscore.files.reading.records import Origin, Records, Row

_BATCH_ROWS = 1024


def read_parquet(file: BinaryIO, name: str, wanted: Collection[str], *, streamed: bool) -> Records:
    """`wanted` holds folded names. Other columns stay on disk if they may hold images or embeddings."""
    table = pyarrow.parquet.ParquetFile(
        file, pre_buffer=False, buffer_size=1 << 20, page_checksum_verification=True
    )
    if not streamed and table.metadata.num_rows > limits.ROWS:
        raise limits.exceeded(name, limits.ROWS, "rows")
    names = [
        field.name for field in table.schema_arrow if fold(field.name) in wanted or _is_small(field.type)
    ]
    if len(set(names)) < len(names):
        raise InputError(f"{name}: two columns have the same name.")
    if not streamed and table.metadata.num_rows * len(names) > limits.CELLS:
        raise limits.exceeded(name, limits.CELLS, "cells")
    groups = map(table.metadata.row_group, range(table.metadata.num_row_groups))
    sizes = [1, *(group.total_byte_size for group in groups)]
    _check_total(sizes, name, streamed, limits.BYTES, "bytes once unpacked")
    # Small batches bound what a stream holds, except for lists, of which one row can unpack to any size.
    if measured := [n for n in names if not streamed or types.is_nested(table.schema_arrow.field(n).type)]:
        _check_repeats(file, table, measured, name, streamed)
    # A value stored once can stand in every row, so each row may unpack to the size of its whole group.
    batch_rows = min(_BATCH_ROWS, limits.BYTES // max(sizes))
    return Records(Origin(name, "row"), _rows(table, names, batch_rows, name, streamed))


def _is_small(kind: Any) -> bool:
    if types.is_list(kind) or types.is_large_list(kind):
        return types.is_string(kind.value_type) or types.is_large_string(kind.value_type)
    return not (types.is_nested(kind) or types.is_binary(kind) or types.is_large_binary(kind))


def _check_total(by_group: Iterable[int], name: str, streamed: bool, limit: int, unit: str) -> None:
    total = 0
    for amount in by_group:
        if (total := amount + (0 if streamed else total)) > limit:
            raise limits.exceeded(name, limit, unit)


def _check_repeats(file: BinaryIO, table: Any, names: list[str], name: str, streamed: bool) -> None:
    """Measure what repeated values stand for, without unpacking them."""
    # A scan raises an error for a damaged footer, where asking about a column would abort the process.
    table.scan_contents(names)
    leaves = [index for index, path in enumerate(table.reader.column_paths) if path[0] in names]
    groups = map(table.metadata.row_group, range(table.metadata.num_row_groups))
    chunks = [{leaf: group.column(leaf) for leaf in leaves} for group in groups]
    counts = (sum(chunk.num_values for chunk in group.values()) for group in chunks)
    _check_total(counts, name, streamed, limits.CELLS, "cells")

    paths = [table.schema.column(leaf).path for leaf in leaves]
    coded = pyarrow.parquet.ParquetFile(file, metadata=table.metadata, read_dictionary=paths)
    sizes = (
        sum(
            _unpacked_bytes(part)
            for leaf, chunk in group.items()
            if _is_coded_text(chunk)
            for part in coded.reader.read_row_group(number, [leaf], use_threads=False).column(0).chunks
        )
        for number, group in enumerate(chunks)
    )
    _check_total(sizes, name, streamed, limits.BYTES, "bytes once unpacked")


def _is_coded_text(chunk: Any) -> bool:
    """pyarrow cannot give the codes of a column that also has deltas."""
    encodings = " ".join(chunk.encodings)
    return chunk.physical_type == "BYTE_ARRAY" and "DICTIONARY" in encodings and "DELTA" not in encodings


def _rows(table: Any, names: list[str], batch_rows: int, name: str, streamed: bool) -> Iterator[Row]:
    first, held = 1, 0
    for batch in table.iter_batches(batch_rows, columns=names, use_threads=False):
        held = sum(map(_unpacked_bytes, batch.columns)) + (0 if streamed else held)
        _check_total([held], name, streamed, limits.BYTES, "bytes once unpacked")
        yield from enumerate(batch.to_pylist(), first)
        first += batch.num_rows


def _unpacked_bytes(column: Any) -> int:
    if types.is_struct(column.type):
        return sum(map(_unpacked_bytes, column.flatten()))
    if types.is_list(column.type) or types.is_large_list(column.type):
        return _unpacked_bytes(column.flatten())
    if not types.is_dictionary(column.type):
        return column.nbytes
    lengths = pyarrow.compute.binary_length(column.dictionary)
    return pyarrow.compute.sum(lengths.take(column.indices), min_count=0).as_py()
