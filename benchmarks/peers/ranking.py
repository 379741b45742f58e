"""PyKEEN's evaluator and hetlink's ranker, on the same weights, edges and candidates."""

import numpy as np
import torch
from pykeen.evaluation import RankBasedEvaluator

from benchmarks.peers import pykeen_models
from benchmarks.peers.flat import Flat
from benchmarks.peers.pykeen_scores import real
from benchmarks.timing import Row, seconds
from hetlink.embed.registry import find_method
from hetlink.embed.tensors import ArrayScorer
from hetlink.embed.vector_scorers import VectorScorer
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.ranking import rank_edges

MODELS = ("transe", "distmult", "complex")
BATCH_SIZES = (4, 32, 256)


def compare(flat: Flat, method: str) -> Row:
    """Filtered ranks of the largest relation's validation edges, among all nodes that PyKEEN knows."""
    task, formula = flat.task, find_method(method)(device="cpu")
    relation = max(task.validation, key=lambda r: task.validation[r].shape[1])
    model = pykeen_models.MODELS[method](triples_factory=pykeen_models.factory(flat), random_seed=0).eval()
    test, known = (flat.triples(relation, edges[relation]) for edges in (task.validation, task.train))
    test = test[(test >= 0).all(dim=1)].unique(dim=0)  # sorted, as hetlink's ranks are
    evaluator = RankBasedEvaluator(metrics=["mrr"], add_defaults=False, clear_on_finalize=False)

    def rank_theirs(batch_size: int) -> None:
        evaluator.clear()
        evaluator.evaluate(model, test, batch_size, additional_filter_triples=[known], targets=["tail"], use_tqdm=False)

    @torch.no_grad()
    def rank_ours() -> np.ndarray:
        nodes, relations = (
            real(table[0]()) for table in (model.entity_representations, model.relation_representations)
        )
        queries = formula.source_side(nodes, relations[flat.relations.index(relation)])
        edges, seen = (triples[:, ::2].T.numpy() for triples in (test, known))
        scorer = VectorScorer(queries, nodes, formula.similarity)
        return rank_edges(ArrayScorer(scorer), edges, Candidates((flat.size, flat.size), seen)).filtered

    ranks = rank_ours()
    ours, theirs = min(seconds(rank_ours) for _ in BATCH_SIZES), min(seconds(rank_theirs, size) for size in BATCH_SIZES)
    gaps = np.abs(ranks - np.concatenate(evaluator.ranks["tail", "realistic"]))
    return {
        "PyKEEN's edges/s": round(len(test) / theirs),
        "hetlink's edges/s": round(len(test) / ours),
        "times as fast": theirs / ours,
        "equal ranks": f"{np.sum(gaps == 0)} of {len(gaps)}",
        "largest gap": float(gaps.max()),
    }
