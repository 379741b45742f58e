"""Columns of plain values as a Parquet table, held in an array of bytes."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hetlink.embed.flat_arrays import bytes_array

# Marks a column of JSON text. Neo4j lets one property be a number on one node and text on the next; Parquet does not.
JSON_COLUMN = {b"encoding": b"json"}


def pack_table(columns: Mapping[str, Sequence[Any]]) -> np.ndarray:
    fields, arrays = [], []
    for name, values in columns.items():
        array, metadata = _typed_array(values), None
        if array is None:
            array, metadata = pa.array([json.dumps(value, default=str) for value in values], pa.string()), JSON_COLUMN
        fields.append(pa.field(name, array.type, metadata=metadata))
        arrays.append(array)
    file = pa.BufferOutputStream()
    pq.write_table(pa.table(arrays, schema=pa.schema(fields)), file, compression="zstd")
    return bytes_array(file.getvalue())


def unpack_table(packed: np.ndarray) -> dict[str, list[Any]]:
    table = pq.ParquetFile(pa.BufferReader(packed)).read()
    columns = table.to_pydict()
    for field in table.schema:
        if field.metadata == JSON_COLUMN:
            columns[field.name] = [json.loads(text) for text in columns[field.name]]
    return columns


def _typed_array(values: Sequence[Any]) -> pa.Array | None:
    """None unless the values are of one type. Arrow itself would turn 1 into 1.0 beside a float."""
    if len(set(map(type, values)) - {type(None)}) > 1:
        return None
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        return None
