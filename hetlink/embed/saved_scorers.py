"""hetlink's own scorers as nested dicts of tensors. Model files hold these keys, so they must never change."""

from collections.abc import Mapping
from typing import Any

from hetlink.embed.path_network import PathNetwork
from hetlink.embed.tensors import TensorScorer
from hetlink.embed.vector_scorers import PairNetwork, SumScorer, VectorScorer
from hetlink.errors import UnsavableError

Tree = dict[Any, Any]


def scorer_tree(scorer: Any) -> Tree:
    """A subclass is refused like any other class, since it may score in its own way."""
    if type(scorer) is VectorScorer:
        return {"form": "vectors", "similarity": scorer.similarity, **_ends(scorer)}
    if type(scorer) is PairNetwork:
        return {
            "form": "pair network",
            "hidden": {"weight": scorer.hidden_weight, "bias": scorer.hidden_bias},
            "output": {"weight": scorer.output_weight, "bias": scorer.output_bias},
            **_ends(scorer),
        }
    if type(scorer) is SumScorer:
        return {"form": "sum", 0: scorer_tree(scorer.first), 1: scorer_tree(scorer.second)}
    if type(scorer) is PathNetwork:
        return dict(scorer.tree)
    raise UnsavableError(
        f"A {type(scorer).__name__} cannot be saved. Return a hetlink.VectorScorer, or register a hetlink.Method class."
    )


def scorer_from_tree(tree: Mapping[Any, Any]) -> TensorScorer:
    match tree["form"]:
        case "vectors":
            return VectorScorer(tree["sources"], tree["targets"], tree["similarity"])
        case "pair network":
            hidden, output = tree["hidden"], tree["output"]
            layers = hidden["weight"], hidden["bias"], output["weight"], output["bias"]
            return PairNetwork(tree["sources"], tree["targets"], *layers)
        case "sum":
            return SumScorer(scorer_from_tree(tree[0]), scorer_from_tree(tree[1]))
        case "path network":
            return PathNetwork(tree)
    raise ValueError(f"Unknown form of scorer: {tree['form']!r}")


def _ends(scorer: VectorScorer | PairNetwork) -> Tree:
    return {"sources": scorer.source_vectors, "targets": scorer.target_vectors}
