"""The ensemble of a format 1 model, whose features are products of stored matrices."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from hetlink.embed.ensemble.inference import EnsembleScorer
from hetlink.embed.ensemble.matrices import Dense, Factor, Sparse
from hetlink.embed.ensemble.network import Network
from hetlink.embed.ensemble.products import Products
from hetlink.schema import PathKind


class PathNetwork:
    """`tree` is as the file holds it."""

    def __init__(self, tree: Mapping[str, Any]) -> None:
        weights, output, node_terms = tree["weights"], tree["output"], tree["node terms"]
        layers = tree["gains"], weights["pair"], weights["source"], weights["target"], tree["bias"], output["weight"]
        gains, pair, source, target, bias, out = (layer.numpy() for layer in layers)
        matrices = list(map(_matrix, tree["matrices"].values()))
        chains = tuple(tuple(Factor(matrices[place], turned) for place, turned in chain) for chain in tree["chains"])
        self.tree = tree
        self._scorer = EnsembleScorer(
            Products(chains, tree["shape"]),
            Network(gains, pair, source, target, bias, out, output["bias"]),
            node_terms["source"].T.contiguous().numpy(),
            node_terms["target"].T.contiguous().numpy(),
            tree["paths"],
            {relation: _sparse(matrix) for relation, matrix in tree["edges"].items()},
            (np.zeros(tree["shape"][0], dtype=np.float32), np.zeros(tree["shape"][1], dtype=np.float32)),
        )

    def block(self, sources: Tensor, targets: Tensor) -> Tensor:
        return torch.from_numpy(self._scorer.block(sources.numpy(), targets.numpy()))

    def evidence(self, pairs: np.ndarray) -> tuple[list[PathKind], np.ndarray]:
        return self._scorer.evidence(pairs)


def _matrix(tree: Mapping[str, Any]) -> Sparse | Dense:
    return Sparse(_sparse(tree)) if "columns" in tree else Dense(tree["values"].numpy())


def _sparse(tree: Mapping[str, Any]) -> sparse.csr_array:
    arrays = tuple(tree[name].numpy() for name in ("values", "columns", "starts"))
    return sparse.csr_array(arrays, shape=(len(tree["starts"]) - 1, tree["width"]))
