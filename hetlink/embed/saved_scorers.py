"""hetlink's own scorers as nested dicts of tensors. Model files hold these keys, so they must never change."""

from collections.abc import Mapping
from typing import Any

from hetlink.embed.ensemble.inference import EnsembleScorer
from hetlink.embed.ensemble.learner import Network
from hetlink.embed.ensemble.products import Dense, Factor, Products, Sparse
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
    if type(scorer) is EnsembleScorer:
        return _path_network_tree(scorer)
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
            return _path_network(tree)
    raise ValueError(f"Unknown form of scorer: {tree['form']!r}")


def _ends(scorer: VectorScorer | PairNetwork) -> Tree:
    return {"sources": scorer.source_vectors, "targets": scorer.target_vectors}


def _path_network_tree(scorer: EnsembleScorer) -> Tree:
    """The ensemble of a format 1 model, whose features are products of stored matrices."""
    network, chains = scorer.network, scorer.features.chains
    matrices = list(dict.fromkeys(factor.matrix for chain in chains for factor in chain))
    return {
        "form": "path network",
        "matrices": {number: _matrix_tree(matrix) for number, matrix in enumerate(matrices)},
        "chains": [[(matrices.index(factor.matrix), factor.transposed) for factor in chain] for chain in chains],
        "shape": scorer.features.shape,
        "gains": network.gains,
        "weights": {"pair": network.pair_weights, "source": network.source_weights, "target": network.target_weights},
        "bias": network.bias,
        "output": {"weight": network.out_weights, "bias": network.out_bias},
        "node terms": {"source": scorer.source_terms, "target": scorer.target_terms},
        "paths": scorer.paths,
        "edges": {relation: _matrix_tree(Sparse.of(matrix)) for relation, matrix in scorer.edges.items()},
    }


def _path_network(tree: Mapping[str, Any]) -> EnsembleScorer:
    weights, output, node_terms = tree["weights"], tree["output"], tree["node terms"]
    hidden = weights["pair"], weights["source"], weights["target"], tree["bias"]
    matrices = list(map(_matrix, tree["matrices"].values()))
    chains = tuple(
        tuple(Factor(matrices[place], transposed) for place, transposed in chain) for chain in tree["chains"]
    )
    return EnsembleScorer(
        Products(chains, tree["shape"]),
        Network(tree["gains"], *hidden, output["weight"], output["bias"]),
        node_terms["source"],
        node_terms["target"],
        tree["paths"],
        {relation: _sparse(matrix).csr for relation, matrix in tree["edges"].items()},
    )


def _matrix_tree(matrix: Sparse | Dense) -> Tree:
    if isinstance(matrix, Dense):
        return {"values": matrix.values}
    return {"starts": matrix.starts, "columns": matrix.columns, "values": matrix.values, "width": matrix.width}


def _matrix(tree: Mapping[str, Any]) -> Sparse | Dense:
    return _sparse(tree) if "columns" in tree else Dense(tree["values"])


def _sparse(tree: Mapping[str, Any]) -> Sparse:
    return Sparse(tree["starts"], tree["columns"], tree["values"], tree["width"])
