"""The options of one load, and its account of the rows that it leaves out."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hetlink.errors import InputError
from hetlink.loaders.rows import Rows
from hetlink.progress import notice

PLACES_SHOWN = 5
FAULTS_SHOWN = 12


@dataclass
class Reading:
    """`hetlink.load` describes the options."""

    columns: Mapping[str, str] = field(default_factory=dict)
    symmetric: Sequence[str] = ()
    directed: Sequence[str] = ()
    relation: str | None = None
    kinds: Sequence[str] = ()
    format: str | None = None
    sheets: Sequence[str] = ()
    encoding: str = "utf-8"
    skip_bad_rows: bool = False

    roles: dict[str, dict[str, str]] = field(default_factory=dict, init=False)  # file -> role -> header
    left_out: Counter[str] = field(default_factory=Counter, init=False)  # reason -> rows
    faults: list[str] = field(default_factory=list, init=False)
    verbs: set[str] = field(default_factory=set, init=False)  # folded names of relations, which no header has
    found_triples: bool = field(default=False, init=False)  # so a later, tiny part has no header either

    def __post_init__(self) -> None:
        self.columns = {role: str(header) for role, header in (self.columns or {}).items()}
        self.symmetric, self.directed, self.sheets = (
            [names] if isinstance(names, str) else names for names in (self.symmetric, self.directed, self.sheets)
        )

    def count(self, reason: str, rows: int) -> None:
        if rows:
            self.left_out[reason] += int(rows)

    def leave_out(self, rows: Rows, unwanted: np.ndarray, reason: str) -> Rows:
        """Drop rows that are well formed but state no edge."""
        self.count(reason, unwanted.sum())
        return rows.without(unwanted)

    def reject(self, rows: Rows, bad: np.ndarray, reason: str, cause: Callable[[pd.Series], str] | None = None) -> Rows:
        """Drop faulty rows, for `check` to report. `cause` words the fault of the first."""
        if bad.any():
            first, count = int(bad.argmax()), int(bad.sum())
            message = f"{rows.where(first)}: {cause(rows.frame.iloc[first]) if cause else reason + '.'}"
            if count > 1:
                places = ", ".join(map(str, rows.frame.index[bad][:PLACES_SHOWN])) + ", ..." * (count > PLACES_SHOWN)
                message += f" In all, {count:,} rows" + f": {rows.unit}s {places}" * bool(rows.unit) + "."
            self.faults.append(message)
        return self.leave_out(rows, bad, reason)

    def check(self) -> None:
        """Report all faulty rows together: as an error, or with `skip_bad_rows` as a notice."""
        faults, self.faults = self.faults, []
        if not faults:
            return
        more = [f"And {len(faults) - FAULTS_SHOWN:,} more such faults."] * (len(faults) > FAULTS_SHOWN)
        lines = faults[:FAULTS_SHOWN] + more
        if not self.skip_bad_rows:
            separator = "\n" if len(lines) > 1 else " "
            raise InputError(separator.join([*lines, "Fix the file, or pass --skip-bad-rows to load the rest."]))
        for line in lines:
            notice(f"Skipped: {line}")


def refuse(rows: Rows, bad: np.ndarray | pd.Series, cause: str) -> None:
    """Raise for the first bad row, which no option skips. `cause` is a template over its cells."""
    if bad.any():
        first = int(np.argmax(bad))
        raise InputError(f"{rows.where(first)}: {cause.format_map(rows.frame.iloc[first])}.")
