"""How well scorers rank the validation edges."""

from typing import Any

import numpy as np

from hetlink.embed.array_task import BaseTask
from hetlink.evaluate.ranking import rank_edges
from hetlink.evaluate.scorer import Scorer
from hetlink.schema import EdgeType

VALIDATION_CELLS = 1 << 22  # a check scores about this many pairs of each relation
FEWEST_SOURCES = 200  # but this many sources at least, or the MRR would be mostly noise


def relation_mrr(task: BaseTask[Any, Any], relation: EdgeType, scorer: Scorer) -> float:
    """The filtered MRR, on a fixed sample of sources where they are many."""
    candidates, edges = task.candidates(relation), np.asarray(task.validation[relation])
    sources = np.random.default_rng(0).permutation(np.unique(edges[0]))
    sampled = np.isin(edges[0], sources[: max(FEWEST_SOURCES, VALIDATION_CELLS // candidates.shape[1])])
    ranks = rank_edges(scorer, edges[:, sampled], candidates.without(edges[:, ~sampled]))
    return float(np.mean(1 / ranks.filtered))
