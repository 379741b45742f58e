"""What each node starts from, before any message is passed."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from hetlink.embed.gnn.message_graph import GraphShape, Neighbourhood, Vectors
from hetlink.embed.initial_weights import random_vectors

DEGREE_WEIGHT_NORM = 0.3  # at the start
ATTRIBUTE_WEIGHT_NORM = 1.0


class NodeInputs(nn.Module):
    """A node's learned vector, plus a linear map of its features.

    The features are its attributes, and its log-degree in each edge type, since a mean forgets how many neighbours it
    had. A node that was added after training has no learned vector, just like one that dropout strikes.
    """

    def __init__(
        self,
        shape: GraphShape,
        width: int,
        embedding_norm: float,
        rng: np.random.Generator,
        attribute_widths: Mapping[str, int] | None = None,
    ) -> None:
        super().__init__()
        self.embeddings, self.degree_weights = nn.ParameterDict(), nn.ParameterDict()
        for kind, node_type in shape.node_types.items():
            self.embeddings[node_type] = random_vectors(shape.node_counts[kind], width, embedding_norm, rng)
        arriving = Counter(receiver for _, _, receiver in shape.metadata[1])
        for node_type in shape.node_types.values():
            self.degree_weights[node_type] = random_vectors(arriving[node_type], width, DEGREE_WEIGHT_NORM, rng)
        self.attribute_weights = nn.ParameterDict()
        for kind, columns in (attribute_widths or {}).items():
            self.attribute_weights[shape.node_types[kind]] = random_vectors(columns, width, ATTRIBUTE_WEIGHT_NORM, rng)

    def forward(self, neighbourhood: Neighbourhood, dropout_scales: Vectors) -> tuple[Vectors, Vectors]:
        """What nodes send, and what receivers add to their own sums. Only the second is subject to dropout."""
        x_dict, root_dict = {}, {}
        for node_type, degrees in neighbourhood.degree_dict.items():
            from_features = degrees.log1p() @ self.degree_weights[node_type]
            if node_type in self.attribute_weights:
                from_features += neighbourhood.attribute_dict[node_type] @ self.attribute_weights[node_type]
            embeddings = _with_rows(self.embeddings[node_type], len(degrees))
            x_dict[node_type] = from_features + embeddings
            if node_type in neighbourhood.receivers:
                scales = dropout_scales.get(node_type)
                root_dict[node_type] = (
                    x_dict[node_type] if scales is None else torch.addcmul(from_features, embeddings, scales)
                )
        return x_dict, root_dict


def _with_rows(vectors: Tensor, count: int) -> Tensor:
    return pad(vectors, (0, 0, 0, count - len(vectors))) if count > len(vectors) else vectors
