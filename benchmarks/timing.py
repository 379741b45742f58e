"""Clocks, and rows of results that outlive an interrupted run."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

Row = dict[str, Any]
Value = TypeVar("Value")

# A child's peak memory starts at its parent's, so a small process starts each command.
LAUNCHER = """
import re, resource, subprocess, sys, time
start = time.perf_counter()
line = [sys.executable, "-X", "importtime", "-m", "hetlink", *sys.argv[1:]]
done = subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
took = time.perf_counter() - start
if done.returncode:
    sys.exit(re.sub(r"import time:.*\\n", "", done.stderr))
importing = sum(map(int, re.findall(r"import time: +(\\d+)", done.stderr))) / 1e6
print(took, took - importing, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Results:
    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, path.parent
        self.folder.mkdir(parents=True, exist_ok=True)
        self._kept: dict[str, Any] = json.loads(path.read_text()) if path.exists() else {}
        self.rows: dict[str, Row] = {}

    def keep(self, name: str, measure: Callable[[], Value]) -> Value:
        """Measure once, however often the benchmark is run."""
        if name not in self._kept:
            self._kept[name] = measure()
            self.path.write_text(json.dumps(self._kept))
            print(name, self._kept[name], file=sys.stderr)
        return self._kept[name]

    def forget(self, name: str) -> None:
        del self._kept[name]
        self.path.write_text(json.dumps(self._kept))

    def record(self, name: str, measure: Callable[[], Row]) -> Row:
        self.rows[name] = self.keep(name, measure)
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
    """The wall time and peak memory of one hetlink command."""
    took, working, peak = map(
        float, subprocess.check_output([sys.executable, "-c", LAUNCHER, *map(str, arguments)]).split()
    )
    return {"seconds": took, "without imports": working, "peak GB": peak / (1e9 if sys.platform == "darwin" else 1e6)}
