"""A method whose result is its scorers, so that it opens again without the code that fitted it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

from torch import Tensor
from torch_geometric.data import HeteroData

from hetlink.embed.hyperparameters import Config
from hetlink.embed.method import Method, refuse_unseen_nodes
from hetlink.embed.saved_scorers import scorer_from_tree, scorer_tree
from hetlink.embed.state_dicts import StateDict, flatten, unflatten
from hetlink.embed.task import Task
from hetlink.embed.tensors import TensorScorer
from hetlink.errors import InputError
from hetlink.schema import EdgeType


class FixedScorers(Method[Config]):
    """Scores the nodes that it was trained on. A subclass's `fit` ends with `hold`."""

    saved_as = "scorers"

    def hold(self, scorers: Mapping[EdgeType, TensorScorer], vectors: dict[str, Tensor], graph: HeteroData) -> Self:
        self._scorers, self._vectors = scorers, vectors
        self._node_counts = {kind: int(nodes.num_nodes) for kind, nodes in graph.node_items()}
        return self

    def fit(self, task: Task) -> Self:
        raise InputError("These scores are fixed, and cannot be trained further.")

    def scorer(self, graph: HeteroData, relation: EdgeType) -> TensorScorer:
        refuse_unseen_nodes(graph, self._node_counts)
        try:
            return self._scorers[relation]
        except KeyError:
            raise InputError(f"{type(self).__name__} gave no scorer for {':'.join(relation)}.") from None

    def embeddings(self, graph: HeteroData) -> dict[str, Tensor]:
        return self._vectors

    def state_dict(self) -> StateDict:
        return flatten(
            {
                "scorers": {relation: scorer_tree(scorer) for relation, scorer in self._scorers.items()},
                "embeddings": self._vectors,
                "node counts": self._node_counts,
                "gives evidence": self.abilities.evidence,
            }
        )

    def load_state_dict(self, state: StateDict) -> Self:
        tree = unflatten(state)
        self._scorers = {relation: scorer_from_tree(saved) for relation, saved in tree["scorers"].items()}
        self._vectors, self._node_counts = tree["embeddings"], tree["node counts"]
        self.abilities = replace(self.abilities, embeddings=bool(self._vectors), evidence=tree["gives evidence"])
        return self
