"""Gives a user's list of pairs back with what a model says of each."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from hetlink.errors import InputError
from hetlink.graph.in_memory import Graph
from hetlink.graph.matching import Matches, PairList, as_pair_frame, match_pairs
from hetlink.graph.naming import named_pairs
from hetlink.progress import notice
from hetlink.schema import EdgeType, Relation

Columns = Callable[[EdgeType, np.ndarray], dict[str, np.ndarray]]  # for a relation's [2, n] pairs

OWN_COLUMN = "{}_input"  # a column of the user's whose name is taken


def scored_list(graph: Graph, relations: Sequence[Relation], pairs: PairList, columns: Columns) -> pd.DataFrame:
    """A row for each listed pair and relation that it fits. A pair that fits none keeps its row, with the reason."""
    listed = as_pair_frame(pairs)
    matches = match_pairs(graph, relations, listed)
    report_unmatched(matches, len(listed))
    parts = [
        named_pairs(graph, relation, positions.assign(**columns(relation, positions.to_numpy().T.copy())))
        for relation, positions in matches.pairs.items()
    ]
    if matches.problems:
        reasons = pd.Series({row: " ".join(messages) for row, messages in matches.problems.items()})
        parts.append(listed.loc[reasons.index, ["source", "target"]].assign(unmatched=reasons))
    scored = pd.concat(parts).sort_index(kind="stable")
    if matches.problems:
        scored["known"] = scored["known"].eq(True)
    if "uninformed" in scored:
        scored["uninformed"] = scored["uninformed"].eq(True)
    return _with_own_columns(scored.reset_index(drop=True), listed.loc[scored.index].reset_index(drop=True))


def report_unmatched(matches: Matches, row_count: int) -> None:
    """List every problem on stderr, or fail if no row is left."""
    problems = "\n".join(matches.messages())
    if not matches.pairs:
        raise InputError(problems if row_count == 1 else f"None of the {row_count:,} pairs matches:\n{problems}")
    if problems:
        notice(f"{len(matches.problems):,} of {row_count:,} pairs do not match, and have no score:\n{problems}")


def _with_own_columns(scored: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """Add the user's columns, but for those that only say again what is there."""
    for name, column in listed.items():
        if name in scored:
            ours = [scored[name], scored[f"{name}_name"]] if name in ("source", "target") else [scored[name]]
            if np.any([column.map(str) == values.map(str) for values in ours], axis=0).all():
                continue
            while name in scored or name in listed:
                name = OWN_COLUMN.format(name)
        scored[name] = column
    return scored
