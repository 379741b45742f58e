"""The known edges that the rest of the graph supports least."""

import numpy as np
import pandas as pd

from hetlink.cypher.database import Database
from hetlink.errors import InputError
from hetlink.evaluate.scorer import score_pairs
from hetlink.graph.edges import mirrored
from hetlink.graph.folds import Seen
from hetlink.graph.in_memory import Graph
from hetlink.graph.naming import named_pairs
from hetlink.pipeline.drawing import Splitter
from hetlink.pipeline.options import LIST_LIMIT, Names, check_limit, check_seed, listed
from hetlink.pipeline.predictor import Predictor
from hetlink.pipeline.reviewing.live_model import LARGE_RELATION, without_edges
from hetlink.pipeline.training import train
from hetlink.progress import track
from hetlink.schema import EdgeType

# The more folds, the less of an edge's support is hidden with it, and each fold is a pass over the relation.
FOLDS_IF_SMALL, FOLDS_IF_LARGE = 20, 5


def doubts(db: Database, graph: str, relation: Names, *, limit: int | None = LIST_LIMIT, seed: int = 0) -> pd.DataFrame:
    """The known edges with the lowest scores, each scored as if it were hidden. It trains a model and stores nothing.

    Args:
        db: An open connection.
        graph: The graph's name. A built-in one is loaded if it is absent.
        relation: A verb, abbreviation or type; several of them; or `all`.
        limit: The most edges to list, or None for all.
        seed: Of training, and of which edges are hidden together.

    Returns:
        `source`, `target`, their names and `score`, lowest first. It is `model_score / (model_score + prior)`, so
        0.5 is the support that popularity alone gives, and an edge is not doubted just because its ends are rare.

    Example:
        >>> hetlink.doubts(db, "hetionet", "treats", limit=50)
    """
    check_seed(seed)
    check_limit(limit)
    if not listed(relation):
        raise InputError("Name the relation whose edges to check.")
    model = train(Splitter(db, graph, relation).split(relation, seed=seed, training_negatives=False)).final()
    parts = [_scored_as_hidden(model, edge_type, seed) for edge_type in model.calibrations]
    return pd.concat(parts).sort_values("score", kind="stable", ignore_index=True).iloc[:limit]


def _scored_as_hidden(model: Predictor, relation: EdgeType, seed: int) -> pd.DataFrame:
    edges, graph = model.split.edges[relation].up_to(Seen.ALL), model.fitted.graph
    folds = _deal(edges, FOLDS_IF_SMALL if edges.shape[1] <= LARGE_RELATION else FOLDS_IF_LARGE, seed)
    scores, priors = np.empty((2, edges.shape[1]))
    for fold in track(np.unique(folds).tolist(), f"Hiding {relation[1]} edges"):
        hidden = edges[:, folds == fold]
        blind = without_edges(model, _joining(graph, relation, hidden))
        scores[folds == fold] = score_pairs(blind.scorer(relation), hidden)
        priors[folds == fold] = score_pairs(blind.prior_scorer(relation), hidden)
    scores = model.calibrations[relation].probability(scores)
    priors = model.prior_calibrations[relation].probability(priors)
    columns = {"score": scores / (scores + priors), "model_score": scores, "prior": priors}
    return named_pairs(model.split.arrays, relation, pd.DataFrame({"source": edges[0], "target": edges[1]} | columns))


def _deal(edges: np.ndarray, fold_count: int, seed: int) -> np.ndarray:
    """Each edge's fold. At the end whose nodes have fewer edges, those of one node go to different folds."""
    nodes = max(edges, key=lambda end: len(np.unique(end)))
    rng, folds = np.random.default_rng(seed), np.empty(len(nodes), dtype=int)
    folds[np.lexsort((rng.random(len(nodes)), rng.permutation(nodes.max() + 1)[nodes]))] = np.arange(len(nodes))
    return folds % fold_count


def _joining(graph: Graph, relation: EdgeType, pairs: np.ndarray) -> dict[EdgeType, np.ndarray]:
    """The pairs as each relation between their kinds would hold them. As in a split, none may restate a hidden edge."""
    source, _, target = relation
    pairs = mirrored(pairs, source == target)
    between = [other for other in graph.edge_types if {other[0], other[2]} == {source, target}]
    return {other: pairs if other[0] == source else pairs[::-1] for other in between}
