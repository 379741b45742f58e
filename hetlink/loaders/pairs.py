"""A user's lists: of pairs to score or to evaluate on, and of nodes."""

from pathlib import Path

import numpy as np
import pandas as pd

from hetlink.errors import InputError
from hetlink.loaders.columns import Header, end_columns, node_columns
from hetlink.loaders.denials import denied_rows, find_denial_columns
from hetlink.loaders.files import text_lines
from hetlink.loaders.node_index import BLANK
from hetlink.loaders.readers.plain import TRIPLE, header_fit, headerless_layout, with_any_header
from hetlink.loaders.reading import Reading, refuse
from hetlink.loaders.recognition import open_sheets
from hetlink.loaders.rows import ENDS, Rows
from hetlink.loaders.sheet import Sheet, is_header_word
from hetlink.loaders.sheet_sources import frame_sheet
from hetlink.loaders.text_columns import as_text, matches, tidy
from hetlink.progress import notice


def read_pairs(source: str | Path | pd.DataFrame) -> pd.DataFrame:
    """The text columns `source` and `target`, then the other columns, in the file's order and with its repeats.

    The two are found as in a file of edges. Where no header names them, they are the first two columns.
    """
    sheet, ends = _with_ends(_first_sheet(source))
    columns = {end: sheet.text(position) for end, position in zip(ENDS, ends, strict=True)}
    for position in sheet.cells.columns.difference(ends):
        name = sheet.label(position) if position < len(sheet.header) else f"column_{position + 1}"
        if position < len(sheet.header) or (sheet.text(position) != "").any():
            columns[f"{name}_{position + 1}" if name in columns else name] = sheet.text(position)
    rows = Rows(pd.DataFrame(columns), sheet.file, sheet.unit)
    if rows.frame.empty:
        raise InputError(f"{sheet.file} has no pairs.")
    refuse(rows, sheet.too_long(sheet.width), f"expected {sheet.width} cells, but found more")
    for end in ENDS:
        refuse(rows, matches(rows.frame[end], BLANK), f"the {end} is empty")
    return rows.frame.astype(str).reset_index(drop=True)


def denied_pairs(pairs: pd.DataFrame) -> np.ndarray:
    """Which rows of a list from `read_pairs` are marked as non-edges, by the rules for a file of edges."""
    sheet = frame_sheet(pairs, "the list of pairs")
    header = Header(sheet.header, dict(zip(ENDS, ENDS, strict=True)))
    if doubtful := find_denial_columns(sheet, header):
        raise InputError(
            f"The column {doubtful!r} says yes and no, so it may mark non-edges. "
            "Call it `label` if its 0 or no does, or else remove it."
        )
    return denied_rows(pd.DataFrame({role: sheet.text(position) for role, position in header.roles.items()}))


def read_names(source: str | Path | pd.DataFrame) -> list[str]:
    """The identifiers or names in a list of nodes: one on each line, or a table with an `id` or `name` column."""
    sheet = _first_sheet(source)
    fit = header_fit(node_columns, {})
    first = sheet.header or next(iter(sheet.head.values()), [])
    if fit(first) and (headed := sheet.find_header(fit)):
        sheet, position = headed, node_columns(headed.header, {"kind": ""}).roles["id"]
        names = sheet.text(position).tolist()
    elif len(first) > 1 and sheet.head and is_header_word(first[0]) and sheet.delimiter != " ":
        names = sheet.headed_by(min(sheet.head)).text(0).tolist()
    elif sheet.delimiter in ("", "\t") and sheet.cells.shape[1] > 1:
        names = with_any_header(sheet, [0]).text(0).tolist()
    else:
        names = _lines(Path(source).expanduser()) if sheet.delimiter else list(as_text(sheet.cells[0]))
        names = names[not sheet.header and is_header_word(names[0]) :]
    if not any(names):
        raise InputError(f"{sheet.file} lists no nodes.")
    return [name for name in names if name]


def _lines(path: Path) -> list[str]:
    """Commas and spaces are part of a name here."""
    lines = tidy(pd.Series([line for line in text_lines(path) if not line.startswith("#")], dtype=str))
    return [line for line in lines.str.replace(r'^"(.*)"$', r"\1", regex=True) if line]


def _first_sheet(source: str | Path | pd.DataFrame) -> Sheet:
    first, *others = open_sheets(
        source if isinstance(source, pd.DataFrame) else Path(source).expanduser(), "edges", Reading()
    ).values()
    if others:
        notice(f"Read {first.file}, the first of {len(others) + 1} sheets.")
    return first


def _with_ends(sheet: Sheet) -> tuple[Sheet, list[int]]:
    if headed := sheet.find_header(header_fit(end_columns, {})):
        try:
            roles = end_columns(headed.header, {}).roles
        except InputError as error:
            if not set(ENDS) <= set(headed.names):
                raise InputError(f"{sheet.file}: call two columns `source` and `target`: {headed.header}.") from error
            roles = {end: headed.names.index(end) for end in ENDS}
        return headed, [roles[end] for end in ENDS]
    if sheet.cells.shape[1] < len(ENDS):
        raise InputError(f"{sheet.file} has one column. A list of pairs needs two: `source` and `target`.")
    ends = [0, 2] if not sheet.header and headerless_layout(sheet, Reading()) == TRIPLE else [0, 1]
    sheet = with_any_header(sheet, ends)
    if sheet.header:
        notice(
            f"{Path(sheet.file).name}: the pairs are in the columns {sheet.label(0)!r} and {sheet.label(ends[1])!r}."
        )
    return sheet, ends
