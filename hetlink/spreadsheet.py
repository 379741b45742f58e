"""CSV that a spreadsheet opens as data, never as formulas."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def safe_cell(value: Any) -> Any:
    """Lists and maps as JSON, and an apostrophe before text that would start a formula."""
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    if isinstance(value, str) and (value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))):
        return "'" + value
    return value


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    text_columns = frame.select_dtypes(exclude=["number", "bool"])
    frame.assign(**{name: column.map(safe_cell) for name, column in text_columns.items()}).to_csv(path, index=False)
