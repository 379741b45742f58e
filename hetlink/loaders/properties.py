"""The type of each property: told from its text, or brought to one that Neo4j stores."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import union_categoricals

from hetlink.loaders.text_columns import as_text, constant, matches
from hetlink.progress import notice

# A leading zero or a 19th digit marks a code, which stays text.
INTEGER = r"[-+]?(?:0|[1-9]\d{0,17})"
NUMBER = rf"(?:{INTEGER}(?:\.\d*)?|[-+]?\.\d+)(?:[eE][-+]?\d+)?|(?i:[-+]?inf(?:inity)?)"
# In a column that otherwise holds numbers, dates or truth values. In one of text, `NA` is text.
MISSING = r"(?i:|-|\.|\?|n/?a|nan|null|none|\\N|#[A-Z/0]+[!?]?)"
TIMESTAMP = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
TIME_ZONE = r"(?:Z|[-+]\d\d:?\d\d)"
DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y")
_DATE = r"\d{1,4}[-/. ](?:\d{1,2}|[A-Za-z]{3})[-/. ]\d{1,4}"
_ARROW_FAILURES = (pa.ArrowException, OverflowError, TypeError, ValueError)


def arrow_column(array: pa.Array | pa.ChunkedArray) -> pd.arrays.ArrowExtensionArray:
    return pd.arrays.ArrowExtensionArray(array)


def typed(column: pd.Series, name: str) -> pa.Array:
    """A property's values. Text takes the type that all its cells have, and an empty cell is null."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return _whole(pa.array(column))
    cells = column.cat.remove_unused_categories().cat
    texts = pd.Series(cells.categories, dtype=str)
    present = ~matches(texts, MISSING)
    values = _parsed(texts[present]) if present.any() else None
    if values is None:
        _explain_text(texts[present], name)
        present = (texts != "").to_numpy()
        values = _whole(pa.array(texts[present], pa.string()))
    codes = cells.codes.to_numpy()
    return values.take(pa.array((present.cumsum() - 1)[codes], mask=~present[codes]))


def from_values(values: Sequence[Any]) -> pa.Array:
    """Python values as a column. Neo4j stores scalars and lists of one type; anything else becomes JSON text."""
    sequences = (list, tuple, np.ndarray)
    if any(isinstance(value, sequences) for value in values):
        values = [value if value is None or isinstance(value, sequences) else [value] for value in values]
    with suppress(*_ARROW_FAILURES):
        if (array := _stored(pa.array(values, from_pandas=True))) is not None:
            return array
    return _as_json(values)


def from_records(records: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    names = dict.fromkeys(name for record in records for name in record)
    columns = {name: arrow_column(from_values([record.get(name) for record in records])) for name in names}
    return pd.DataFrame(columns, index=range(len(records)))


def storable(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """An Arrow column of any type, in the nearest type that Neo4j stores."""
    with suppress(*_ARROW_FAILURES):
        if (stored := _stored(_whole(array))) is not None:
            return stored
    return _as_json(array.to_pylist())


def split_lists(column: pd.Series, separator: str) -> pd.arrays.ArrowExtensionArray:
    """Text such as `a|b` as lists. An empty cell is null."""
    cells = as_text(column)
    lists = [[part.strip() for part in text.split(separator) if part.strip()] or None for text in cells.categories]
    return arrow_column(pa.array(lists, pa.list_(pa.string())).take(cells.codes))


def stack(frames: Sequence[pd.DataFrame], name: str) -> pd.Series:
    """One column of several frames, end to end. A frame that lacks it has gaps."""
    columns = [frame[name] if name in frame else pd.Series(constant("", len(frame))) for frame in frames]
    if len(columns) == 1:
        return columns[0].reset_index(drop=True)
    if any(isinstance(column.dtype, pd.ArrowDtype) for column in columns):
        arrays = [typed(column, name) for column in columns]
        tables = [pa.table({name: pa.nulls(len(a)) if a.null_count == len(a) else a}) for a in arrays]
        try:
            joined = pa.concat_tables(tables, promote_options="permissive")[name]
        except _ARROW_FAILURES:
            joined = from_values([value for array in arrays for value in array.to_pylist()])
        return pd.Series(arrow_column(storable(joined)))
    return pd.Series(union_categoricals([as_text(column) for column in columns]))


def _parsed(texts: pd.Series) -> pa.Array | None:
    def all_are(pattern: str) -> bool:
        return bool(matches(texts.head(1), pattern).all() and matches(texts, pattern).all())

    with suppress(*_ARROW_FAILURES):
        if all_are(NUMBER):
            return _whole(pa.array(texts.str.lstrip("+"))).cast(pa.int64() if all_are(INTEGER) else pa.float64())
        if all_are("(?i:true|false)"):
            return pa.array((texts.str.lower() == "true").to_numpy())
        if all_are(_DATE):
            readings = [pd.to_datetime(texts, format=format_, errors="coerce") for format_ in DATE_FORMATS]
            readings = [dates for dates in readings if dates.notna().all()]
            if readings and readings[0].equals(readings[-1]):  # else the day and the month may be swapped
                return pa.array(readings[0]).cast(pa.date32())
        if (zoned := all_are(TIMESTAMP + TIME_ZONE)) or all_are(rf"{TIMESTAMP}|\d{{4}}-\d\d-\d\d"):
            return storable(pa.array(pd.to_datetime(texts, format="ISO8601", utc=zoned)))
        if all_are(r"\[.*\]"):
            return _stored(pa.array([json.loads(text) for text in texts]))
    return None


def _explain_text(texts: pd.Series, name: str) -> None:
    """Say why a column that mostly holds numbers or dates is text."""
    if texts.empty:
        return
    if matches(texts, _DATE).mean() > 0.5:
        example = texts.iloc[matches(texts, r"\d{4}-\d\d-\d\d").argmin()]
        notice(f"{name!r} is kept as text, as {example!r} is no certain date. Write dates as 2024-01-31.")
    elif matches(texts, rf"{NUMBER}|[1-9]\d*[ ,.\d]*").mean() > 0.5 and not (numbers := matches(texts, NUMBER)).all():
        notice(f"{name!r} is kept as text, as {texts.iloc[numbers.argmin()]!r} is not a plain number.")


def _stored(array: pa.Array) -> pa.Array | None:
    type_, is_ = array.type, pa.types
    if is_.is_dictionary(type_):
        return _stored(array.dictionary_decode())
    if is_.is_list(type_) or is_.is_large_list(type_) or is_.is_fixed_size_list(type_):
        elements = _stored(array.flatten())
        if elements is None or elements.null_count or is_.is_list(elements.type):
            return None
        return array.cast(pa.list_(elements.type))
    if is_.is_floating(type_) or is_.is_decimal(type_):
        numbers = array.cast(pa.float64())
        return pc.if_else(pc.is_nan(numbers), None, numbers)
    if is_.is_timestamp(type_):
        return array.cast(pa.timestamp("us", type_.tz and "UTC"), safe=False)
    for belongs, stored in ((is_.is_boolean, pa.bool_()), (is_.is_integer, pa.int64()), (is_.is_date, pa.date32())):
        if belongs(type_):
            return array.cast(stored)
    return None if is_.is_nested(type_) else array.cast(pa.string())


def _as_json(values: Sequence[Any]) -> pa.Array:
    def text(value: Any) -> str | None:
        if isinstance(value, dict | list | bool):
            return json.dumps(value, default=str, ensure_ascii=False)
        return None if value is None else str(value)

    return pa.array(map(text, values), pa.string())


def _whole(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
