"""Results on stdout, as a table for people or as CSV or JSON for programs."""

import csv
import json
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hetlink.pipeline.options import check_choice
from hetlink.spreadsheet import safe_cell

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("table", "csv", "json")


def print_json(value: Any) -> None:
    print(json.dumps(value, default=str, ensure_ascii=False, allow_nan=False))


def print_frame(frame: "pd.DataFrame", format_: str = "table") -> None:
    cells = frame.astype(object).where(frame.notna(), None)
    print_rows(list(frame.columns), cells.to_numpy().tolist(), format_)


def print_rows(columns: Sequence[str], rows: Sequence[Sequence[Any]], format_: str = "table") -> None:
    check_choice("format", format_, FORMATS)
    if format_ == "json":
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif format_ == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows([map(safe_cell, row) for row in (columns, *rows)])
    else:
        lines = [[_text(cell) for cell in row] for row in (columns, *rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        for line in lines:
            print("  ".join(map(str.ljust, line, widths)).rstrip())


def print_metrics(method: str, metrics: Mapping[str, Any], baseline: Mapping[str, Any]) -> None:
    """Each figure beside the degree baseline's, with their intervals if they have any."""
    headings, columns = [], []
    for name, figures in ((method, metrics), ("degree baseline", baseline)):
        headings.append(name)
        columns.append(_flattened(figures))
        if "intervals" in figures:
            headings.append("95% interval")
            columns.append(_flattened(figures["intervals"], lists=True))
    print_rows(["held-out edges", *headings], [[name, *(c.get(name) for c in columns)] for name in columns[0]])


def printable(text: str) -> str:
    """A control character in a name would otherwise act on the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def _flattened(metrics: Mapping[str, Any], prefix: str = "", *, lists: bool = False) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in metrics.items():
        if name in ("intervals", "questions", "relations"):
            continue
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{name} ", lists=lists)
        elif not isinstance(value, list):
            flat[prefix + name] = value
        elif lists:
            flat[prefix + name] = " to ".join(map(_text, value))
    return flat


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.1f}" if abs(cell) >= 1000 else f"{cell:.4g}"
    return printable("; ".join(map(_text, cell)) if isinstance(cell, list) else "" if cell is None else str(cell))
