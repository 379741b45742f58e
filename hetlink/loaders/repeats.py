"""Several rows of one node or edge become one, by rules that do not depend on their order."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hetlink.loaders.properties import arrow_column, stack, typed
from hetlink.loaders.rows import PROPERTY, property_names
from hetlink.loaders.text_columns import as_text
from hetlink.progress import notice

_TIME = re.compile(r"(?i)year|date|time")
_STRENGTH = re.compile(r"(?i)weight|score|confidence")
_YEARS = range(1800, 2200)


def gather_properties(frames: Sequence[pd.DataFrame]) -> dict[str, pa.Array]:
    """The typed properties of the frames' rows, end to end. A column without a value is no property."""
    columns = sorted({column for frame in frames for column in property_names(frame)})
    arrays = {c.removeprefix(PROPERTY): typed(stack(frames, c), c.removeprefix(PROPERTY)) for c in columns}
    return {name: array for name, array in arrays.items() if array.null_count < len(array)}


def merge_properties(properties: dict[str, pa.Array], owners: np.ndarray, count: int, what: str) -> pd.DataFrame:
    """A row for each of `count` nodes or edges. `owners` says whose each given row is, or -1 for nobody's.

    Where rows disagree, a date or year is the earliest, so that a time split never tests what was known before.
    Other values come from the earliest rows: the largest weight or score, and otherwise the smallest value.
    """
    if not properties:
        return pd.DataFrame()
    owned = np.flatnonzero(owners >= 0)
    some_row = np.zeros(count, np.int64)
    some_row[owners[owned]] = owned
    repeated = owned[np.bincount(owners[owned], minlength=count)[owners[owned]] > 1]
    groups = owners[repeated]
    times = [name for name, array in properties.items() if _is_time(name, array)]
    earliest = _ranks(properties[times[0]].take(repeated)) if times else np.zeros(len(repeated), np.int64)

    merged, disputed = {}, {}
    for name, array in properties.items():
        chosen = some_row.copy()
        values = array.take(repeated)
        given = np.flatnonzero(np.asarray(values.is_valid()))
        ranks = _ranks(values.take(given)) * (-1 if _STRENGTH.search(name) and name not in times else 1)
        order = np.lexsort((ranks, ranks if name in times else earliest[given], groups[given]))
        sorted_groups = groups[given][order]
        is_first = np.diff(sorted_groups, prepend=-1) != 0
        chosen[sorted_groups[is_first]] = repeated[given][order][is_first]
        if differing := len(np.unique(sorted_groups[~is_first & (np.diff(ranks[order], prepend=0) != 0)])):
            disputed[name] = differing
        merged[name] = arrow_column(array.take(chosen))
    if disputed:
        counts = ", ".join(f"{name!r} for {number:,}" for name, number in disputed.items())
        notice(
            f"Rows of the same {what} disagree on {counts}. Each {what} keeps its earliest date or year, "
            "its largest weight or score, and otherwise its smallest value."
        )
    return pd.DataFrame(merged)


def _is_time(name: str, array: pa.Array) -> bool:
    if pa.types.is_temporal(array.type) or _TIME.search(name):
        return True
    return pa.types.is_integer(array.type) and all(end in _YEARS for end in pc.min_max(array).as_py().values())


def _ranks(array: pa.Array) -> np.ndarray:
    """Equal values have equal ranks, and nulls come last."""
    if pa.types.is_list(array.type) or pa.types.is_string(array.type):
        cells = as_text(pd.Series(arrow_column(array)))
        ranks = np.asarray(pc.rank(pa.array(cells.categories))).astype(np.int64)[cells.codes]
        return np.where(np.asarray(array.is_valid()), ranks, len(cells.categories) + 1)
    return np.asarray(pc.rank(array, tiebreaker="dense")).astype(np.int64)
