"""What every graph network shares as a method: its settings, its saved form, and encoding a graph that has grown."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self, TypeVar

import numpy as np
import torch
from torch import nn
from torch_geometric.data import HeteroData
from torch_geometric.typing import Metadata

from hetlink.embed.attributes import NodeAttributes
from hetlink.embed.gnn.encoder import RelationalEncoder
from hetlink.embed.gnn.link_predictor import LinkPredictor, copy_weights, seeded_torch
from hetlink.embed.gnn.message_graph import GraphShape, MessageGraph, Vectors
from hetlink.embed.gnn.node_inputs import NodeInputs
from hetlink.embed.hyperparameters import EmbeddingConfig
from hetlink.embed.method import Method
from hetlink.embed.state_dicts import StateDict, flatten, unflatten
from hetlink.embed.task import Task
from hetlink.embed.tensors import TensorScorer
from hetlink.errors import InputError
from hetlink.graph.edges import has_edge
from hetlink.progress import notice
from hetlink.schema import EdgeType


@dataclass(frozen=True, kw_only=True)
class NetworkConfig(EmbeddingConfig):
    width: int = 64
    epochs: int = 20
    learning_rate: float = 0.02
    batch_size: int = 8192
    layers: int = 1
    dropout: float = 0.7
    text_encoder: str = ""  # a sentence encoder's name or folder

    def __post_init__(self) -> None:
        self.check_positive("layers")
        if not 0 <= self.dropout < 1:
            raise InputError(f"dropout must be at least 0 and below 1, not {self.dropout}.")


NetworkConfigType = TypeVar("NetworkConfigType", bound=NetworkConfig)


class GraphNetwork(Method[NetworkConfigType]):
    """A subclass chooses the decoders and how to train, and may choose the encoder."""

    embedding_norm: ClassVar[float] = 0.3  # of a node's learned vector at the start

    shape: GraphShape
    predicted: Sequence[EdgeType]  # the keys of `task.train`
    attributes: NodeAttributes
    attribute_widths: dict[str, int]  # by kind
    model: LinkPredictor | None = None  # on the CPU

    def build_encoder(self, metadata: Metadata) -> nn.Module:
        return RelationalEncoder(metadata, self.config.width, self.config.layers)

    def hops(self) -> int | None:
        """How far the encoder looks, if that is known."""
        return self.config.layers

    @abstractmethod
    def build_decoders(self, rng: np.random.Generator) -> list[nn.Module]:
        """For `shape` and `predicted`."""

    @abstractmethod
    def train(self, task: Task, graph: MessageGraph) -> None:
        """Build a model, train it, and load its best `snapshot`."""

    @abstractmethod
    def decode(self, model: LinkPredictor, relation: EdgeType, vectors: Vectors) -> TensorScorer:
        """The relation's scorer, from the vectors of its two kinds."""

    def fit(self, task: Task) -> Self:
        with seeded_torch(self.config.seed, self.config.device):
            self.train(task, self.prepare(task))
        return self

    def prepare(self, task: Task) -> MessageGraph:
        """Forget any earlier fit, and take on this task's kinds and relations."""
        self.shape, self.predicted, self.model = GraphShape.of(task.graph), tuple(task.train), None
        self.attributes = NodeAttributes.of(task.graph, task.features, self.config.text_encoder)
        matrices = self._attribute_matrices(task.graph)
        self.attribute_widths = {kind: matrix.shape[1] for kind, matrix in matrices.items()}
        if self.attributes.report:
            self.details["attributes"] = self.attributes.report
        return MessageGraph(self.shape, task.graph, self.config.device, matrices)

    def build_model(self, rng: np.random.Generator, decoders: Sequence[nn.Module] | None = None) -> LinkPredictor:
        """With random weights, and by default the method's own decoders."""
        inputs = NodeInputs(self.shape, self.config.width, self.embedding_norm, rng, self.attribute_widths)
        encoder = self.build_encoder(self.shape.metadata)
        return LinkPredictor(inputs, encoder, self.build_decoders(rng) if decoders is None else decoders, self.hops())

    def scorer(self, graph: HeteroData, relation: EdgeType) -> TensorScorer:
        return self.decode(self._fitted(), relation, self._encode(graph, relation[::2]))

    def embeddings(self, graph: HeteroData) -> Vectors:
        return self._encode(graph, self.shape.node_counts)

    def uninformed(self, graph: HeteroData, relation: EdgeType, kind: str) -> np.ndarray:
        is_known = has_edge(graph, kind, [r for r in graph.edge_types if r in self.shape.relations])
        for name in self.attributes.names(kind):
            is_known |= self.attributes.present(graph, kind, name)
        return ~is_known

    def snapshot(self, model: LinkPredictor) -> StateDict:
        shape = {"node_counts": self.shape.node_counts, "relations": self.shape.relations}
        return flatten({"shape": shape, "predicted": self.predicted, "weights": copy_weights(model)})

    def state_dict(self) -> StateDict:
        attributes = {"attributes": self.attributes.state(), "attribute_widths": self.attribute_widths}
        return self.snapshot(self._fitted()) | flatten(attributes)

    def load_state_dict(self, state: StateDict) -> Self:
        saved = unflatten(state)
        shape, predicted = GraphShape(**saved["shape"]), saved["predicted"]
        if "attributes" in saved:  # a snapshot has only what training changes
            self.attributes = NodeAttributes.from_state(saved["attributes"], self.config.text_encoder)
            self.attribute_widths, self.model = saved["attribute_widths"], None
        if self.model is None or not shape.matches(self.shape) or predicted != self.predicted:
            self.shape, self.predicted = shape, predicted
            with seeded_torch(self.config.seed):
                self.model = self.build_model(np.random.default_rng(self.config.seed)).eval().requires_grad_(False)
        try:
            self.model.load_state_dict(saved["weights"])
        except RuntimeError as error:
            raise InputError(f"The saved weights do not fit this method's layers. {error}") from error
        return self

    def _fitted(self) -> LinkPredictor:
        if self.model is None:
            raise InputError("This method has no weights yet. Call fit or load_state_dict first.")
        return self.model

    def _attribute_matrices(self, graph: HeteroData) -> Vectors:
        return {kind: torch.from_numpy(self.attributes.matrix(graph, kind)) for kind in self.attributes.types}

    def _encode(self, graph: HeteroData, kinds: Collection[str]) -> Vectors:
        for relation in GraphShape.of(graph).relations:
            if relation not in self.shape.relations and relation not in self.predicted:
                notice(f"The model was trained without {relation[1]} edges, so it does not read them.")
        return self._fitted()(MessageGraph(self.shape, graph, attributes=self._attribute_matrices(graph)), kinds)
