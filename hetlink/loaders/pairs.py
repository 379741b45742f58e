"""A user's list of pairs to score."""

from pathlib import Path

import pandas as pd

from hetlink.errors import InputError
from hetlink.loaders.build import ENDS
from hetlink.loaders.columns import edge_columns
from hetlink.loaders.files import text_lines
from hetlink.loaders.tabular import NotHeader, read_table


def read_pairs(path: Path) -> pd.DataFrame:
    """The text columns `source` and `target`, then the other columns, in the file's order and with its repeats."""
    rows = read_table(Path(path).expanduser(), _choose)
    if rows.frame.empty:
        raise InputError(f"{path} has no pairs.")
    for end in ENDS:
        rows.refuse(rows.frame[end] == "", f"the {end} is empty")
    return rows.frame.astype(str).reset_index(drop=True)


def _choose(cells: list[str]) -> dict[str, int]:
    try:
        columns = edge_columns(cells, {"relation": ""})
    except InputError as error:
        raise NotHeader("expected a header with one column `source` and one column `target`") from error
    ends = {end: columns[end] for end in ENDS}
    return ends | {cell: p for p, cell in enumerate(cells) if p not in ends.values() and cell not in ("", *ENDS)}


def read_names(path: Path) -> list[str]:
    """The identifiers or names of a one-column list of nodes."""
    return [line.strip() for line in text_lines(Path(path).expanduser()) if line.strip()]
