"""Sheets from what holds a table but is not delimited text: workbooks, Parquet, JSON and pandas frames."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from hetlink.errors import InputError
from hetlink.loaders.files import check_length, open_bytes, plain_name, text_lines
from hetlink.loaders.properties import arrow_column, from_records, from_values, stack, storable
from hetlink.loaders.sheet import HEAD_ROWS, Sheet
from hetlink.loaders.text_columns import text_column

BATCH_RECORDS = 50_000


def read_workbook(path: Path) -> dict[str, Sheet]:
    """The visible sheets that hold anything, by name."""
    with open_bytes(path) as stream:
        try:
            has_merges = plain_name(path).suffix != ".ods"
            book = CalamineWorkbook.from_filelike(stream)
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            grids = {
                name: _grid(book.get_sheet_by_name(name, load_merged_cells=has_merges), has_merges) for name in names
            }
        except CalamineError as error:
            raise InputError(f"{path} is not a workbook that can be read: {error}") from error
    sheets = {}
    for name, grid in grids.items():
        columns = (text_column(map(_cell_text, column)) for column in zip(*grid, strict=True))
        cells = pd.DataFrame(dict(enumerate(columns)), range(1, len(grid) + 1))
        filled = cells != ""
        if filled.any(axis=None):
            cells = cells.loc[filled.any(axis=1), filled.any().idxmax() :]  # a table need not start in column A
            cells = cells.set_axis(range(cells.shape[1]), axis=1)
            head = dict(zip(cells.index, cells.head(HEAD_ROWS).to_numpy().tolist(), strict=False))
            sheets[name] = Sheet(f"{path} [{name}]", cells, head=head, unit="row")
    if not sheets:
        raise InputError(f"{path} is empty.")
    return sheets


def read_parquet(path: Path) -> Sheet:
    with open_bytes(path) as stream:
        file = parquet.ParquetFile(stream)
        check_length(path, file.metadata.num_rows)
        table = file.read()
    names = [name for name in table.column_names if not name.startswith("__index_level_")]
    return _typed_sheet(str(path), names, [storable(table[name]) for name in names])


def frame_sheet(frame: pd.DataFrame, name: str) -> Sheet:
    """Its rows are counted from 1. A named index is a column, and columns labelled 0, 1, ... have no header."""
    check_length(name, len(frame))
    if any(level and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    arrays = [_from_series(column) for _, column in frame.items()]
    is_numbered = list(frame.columns) == list(range(frame.shape[1]))
    return _typed_sheet(name, [] if is_numbered else [str(label).strip() for label in frame.columns], arrays)


def read_json_lines(path: Path, encoding: str) -> Sheet:
    def records() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(text_lines(path, encoding), 1):
            if line.strip():
                try:
                    yield number, json.loads(line)
                except ValueError as error:
                    raise InputError(f"{path}, line {number}: is not one JSON object ({error}).") from error

    return record_sheet(str(path), records(), "line")


def read_json(path: Path, encoding: str) -> dict[str, Sheet]:
    """The lists of an object such as `{"nodes": [...], "edges": [...]}`, or the one list that the file is."""
    try:
        document = json.loads("".join(text_lines(path, encoding)))
    except ValueError as error:
        raise InputError(f"{path} is not JSON: {error}. For one object on each line, pass --format jsonl.") from error
    lists = document if isinstance(document, dict) else {"": document}
    sheets = {
        name: record_sheet(f"{path} [{name}]" if name else str(path), enumerate(records, 1), "item")
        for name, records in lists.items()
        if name in ("", "nodes", "edges", "links") and isinstance(records, list) and records
    }
    if not sheets:
        raise InputError(f"{path} is JSON, but neither a list of objects nor an object with a list of `edges`.")
    return sheets


def record_sheet(file: str, records: Iterable[tuple[int, Any]], unit: str) -> Sheet:
    """A column for each key of the numbered dictionaries."""
    frames, numbers, remaining = [], list[int](), iter(records)
    while batch := list(islice(remaining, BATCH_RECORDS)):
        for number, record in batch:
            if not isinstance(record, dict):
                raise InputError(f"{file}, {unit} {number}: expected an object with named values.")
            numbers.append(number)
        check_length(file, len(numbers))
        frames.append(from_records([record for _, record in batch]))
    header = list(dict.fromkeys(name for frame in frames for name in frame))
    if not header:
        raise InputError(f"{file} is empty.")
    cells = pd.DataFrame({position: stack(frames, name).array for position, name in enumerate(header)}, numbers)
    return Sheet(file, cells, header, unit=unit)


def _from_series(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "m" or isinstance(column.dtype, pd.PeriodDtype):  # Arrow would give bare counts
        return storable(pa.array(column.astype(str)))
    if column.dtype == object:
        return from_values(column.where(column.notna(), None).tolist())
    return storable(pa.array(column))


def _typed_sheet(file: str, header: list[str], arrays: list[pa.Array]) -> Sheet:
    cells = pd.DataFrame({position: arrow_column(array) for position, array in enumerate(arrays)})
    cells.index += 1
    return Sheet(file, cells.dropna(how="all"), header, unit="row")


def _grid(sheet: CalamineSheet, has_merges: bool) -> list[list[Any]]:
    """A cell that is merged over several rows holds for each of them."""
    grid = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else []:
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def _cell_text(value: Any) -> str:
    """A spreadsheet holds every number as a float, and every date as a time."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)
