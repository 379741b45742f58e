"""Sets the cells of one split against each other, by a paired test on their common test edges."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from hetlink.evaluate.significance import paired_test

# One column for each ranked test edge. The rows are its rank, the node that asks, the other end and its weight.
EdgeRanks = np.ndarray
PAIRED_FIGURES = ("mrr", "mrr_low", "mrr_high", "p")


def paired_figures(ours: EdgeRanks, theirs: EdgeRanks) -> dict[str, float]:
    """By how much our MRR exceeds theirs, with the 95% interval and p. Empty if no edge was ranked."""
    test = paired_test(ours[0], theirs[0], *ours[1:]).get("mrr")
    return dict(zip(PAIRED_FIGURES, (test["difference"], *test["interval"], test["p"]), strict=True)) if test else {}


def versus_leader(rivals: pd.DataFrame, ranks_of: Callable[[str, str], EdgeRanks | None]) -> dict[Any, dict[str, Any]]:
    """For each row but the leader's, its test against the leader. `ranks_of` takes a cell and a relation.

    The leader has the best validation MRR. Chosen by its test figure, it would beat the others too often.
    """
    rivals = rivals[rivals["validation_mrr"].notna()]
    if len(rivals) < 2:
        return {}
    ranks = {index: ranks_of(row["cell"], row["relation"]) for index, row in rivals.iterrows()}
    best = rivals["validation_mrr"].idxmax()
    leader = {"leader": rivals["method"][best], "leader_cell": rivals["cell"][best]}
    columns = dict.fromkeys(rivals.index, leader)
    theirs = ranks.pop(best)
    for index, ours in ranks.items():
        if ours is not None and theirs is not None and np.array_equal(ours[1:], theirs[1:]):
            paired = paired_figures(ours, theirs)
            columns[index] = leader | {f"versus_leader_{name}": value for name, value in paired.items()}
    return columns
