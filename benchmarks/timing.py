"""Clocks, and rows of results that outlive an interrupted run."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# A child's peak memory starts at its parent's, so a small process starts each command.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Results:
    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, path.parent
        self.folder.mkdir(parents=True, exist_ok=True)
        self.rows: dict[str, Row] = json.loads(path.read_text()) if path.exists() else {}

    def record(self, name: str, measure: Callable[[], Row]) -> Row:
        if name not in self.rows:
            self.rows[name] = measure()
            self.path.write_text(json.dumps(self.rows, indent=1))
            print(name, self.rows[name], file=sys.stderr)
        return self.rows[name]

    def markdown(self) -> str:
        """One table for each run of rows that have the same columns."""
        tables = []
        for columns, rows in groupby(self.rows.items(), key=lambda item: list(item[1])):
            lines = [["", *columns], ["---"] * (len(columns) + 1), *([name, *row.values()] for name, row in rows)]
            cells = ((f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in line) for line in lines)
            tables.append("\n".join(f"| {' | '.join(line)} |" for line in cells))
        return "\n\n".join(tables)


def seconds(function: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


def command(*arguments: object) -> Row:
    """The wall time and peak memory of one hetlink command, start-up included."""
    line = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "hetlink", *map(str, arguments)]
    took, peak = map(float, subprocess.check_output(line).split())
    return {"seconds": took, "peak GB": peak / (1e9 if sys.platform == "darwin" else 1e6)}
