"""Columns of plain values, or an array of integers, as a Parquet table that is held in an array of bytes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hetlink.embed.flat_arrays import bytes_array

# Marks a column of JSON text. Neo4j lets one property be a number on one node and text on the next; Parquet does not.
JSON_COLUMN = {b"encoding": b"json"}
SORTED = ("identifier", "name")  # a name is often the identifier again


def pack_table(columns: Mapping[str, Sequence[Any]]) -> np.ndarray:
    fields, arrays = [], []
    for name, column in columns.items():
        values = list(column)
        array, metadata = _typed_array(values), None
        if array is None:
            array, metadata = pa.array([json.dumps(value, default=str) for value in values], pa.string()), JSON_COLUMN
        fields.append(pa.field(name, array.type, metadata=metadata))
        arrays.append(array)
    table = pa.table(arrays, schema=pa.schema(fields))
    # Identifiers are sorted, so each shares most of its letters with the one before.
    texts = {field.name: "DELTA_BYTE_ARRAY" for field in fields if field.type == pa.string() and field.name in SORTED}
    return _packed(table, use_dictionary=[name for name in columns if name not in texts], column_encoding=texts)


def unpack_table(packed: np.ndarray) -> dict[str, list[Any]]:
    table = _file(packed).read()
    return {field.name: _values(field, column) for field, column in zip(table.schema, table.columns, strict=True)}


def packed_columns(packed: np.ndarray) -> dict[str, "PackedColumn"]:
    return {name: PackedColumn(packed, name) for name in _file(packed).schema_arrow.names}


class PackedColumn(Sequence[Any]):
    """A column that is unpacked when it is first read. Most commands never ask for the names of most kinds."""

    def __init__(self, packed: np.ndarray, name: str) -> None:
        self._packed, self._name = packed, name

    @cached_property
    def _list(self) -> list[Any]:
        table = _file(self._packed).read([self._name])
        return _values(table.field(0), table.column(0))

    def __getitem__(self, position: Any) -> Any:
        return self._list[position]

    def __len__(self) -> int:
        return len(self._list)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._list)

    def __eq__(self, other: object) -> bool:
        return self._list == other


def pack_integers(array: np.ndarray) -> np.ndarray:
    """As the differences between neighbours, which take a few bits each where edges are sorted."""
    table = pa.table({"value": array.ravel()})
    return _packed(table, use_dictionary=False, column_encoding="DELTA_BINARY_PACKED")


def unpack_integers(packed: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    return np.concatenate([chunk.to_numpy() for chunk in _file(packed).read().column(0).chunks]).reshape(shape)


def _packed(table: pa.Table, **encoding: Any) -> np.ndarray:
    file = pa.BufferOutputStream()
    pq.write_table(table, file, compression="zstd", write_statistics=False, **encoding)
    return bytes_array(file.getvalue())


def _file(packed: np.ndarray) -> pq.ParquetFile:
    return pq.ParquetFile(pa.BufferReader(packed))


def _values(field: pa.Field, column: pa.ChunkedArray) -> list[Any]:
    # For text, the way through NumPy is ten times as fast.
    values = column.to_numpy().tolist() if field.type == pa.string() else column.to_pylist()
    return list(map(json.loads, values)) if field.metadata == JSON_COLUMN else values


def _typed_array(values: Sequence[Any]) -> pa.Array | None:
    """None unless the values are of one type. Arrow itself would turn 1 into 1.0 beside a float."""
    if len(set(map(type, values)) - {type(None)}) > 1:
        return None
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        return None
