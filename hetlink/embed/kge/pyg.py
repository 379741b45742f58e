"""Any `torch_geometric.nn.kge` model as a method, trained under its own loss."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, ClassVar, Self

import torch
from torch import Tensor
from torch.nn.functional import softplus
from torch_geometric.data import HeteroData
from torch_geometric.nn.kge import KGEModel

from hetlink.embed.hyperparameters import EmbeddingConfig, config_with_keywords
from hetlink.embed.interface import Abilities
from hetlink.embed.kge.optimisation import relation_weight
from hetlink.embed.method import Method, refuse_unseen_nodes
from hetlink.embed.registry import register_method
from hetlink.embed.state_dicts import StateDict, flatten, unflatten
from hetlink.embed.stopping import check_finite, train_epochs
from hetlink.embed.task import Task
from hetlink.errors import InputError
from hetlink.graph.edges import mirrored
from hetlink.schema import EdgeType

TRIPLES_AT_ONCE = 1 << 14  # in scoring. `forward` makes several tensors of [triples, width]
FEWEST_STEPS = 16  # in an epoch. A small graph gets smaller batches, or it would hardly be trained

Triples = tuple[Tensor, Tensor, Tensor]  # heads, relations and tails, with the nodes numbered kind after kind


@dataclass(frozen=True, kw_only=True)
class PyGConfig(EmbeddingConfig):
    width: int = 64  # the model's `hidden_channels`
    learning_rate: float = 0.01
    batch_size: int = 4096
    balance: float = 0.5  # at 0 every edge is as likely to be drawn, and at 1 every relation

    def __post_init__(self) -> None:
        self.check_between("balance", 0, 1)


def register_kge(name: str, model: Callable[..., KGEModel], **defaults: Any) -> None:
    """Make a `torch_geometric.nn.kge` model, or your own subclass of its `KGEModel`, available as a method.

    Args:
        name: The method's name.
        model: Called as `model(num_nodes, num_relations, width, **keywords)`. Its keywords that have a default are
            hyperparameters. It needs a `forward`; without a `loss`, it is trained under the logistic loss.
        **defaults: Other defaults for those, or for `width`, `epochs`, `learning_rate`, `batch_size` and `balance`.

    Example:
        >>> hetlink.register_kge("pyg-transe", torch_geometric.nn.kge.TransE, p_norm=2)
        >>> hetlink.run(db, "hetionet", "treats", "pyg-transe")
    """
    # Adam takes no sparse gradients, and `width` stands for `hidden_channels`.
    config = config_with_keywords(PyGConfig, model, but=("sparse", "hidden_channels")).updated(name, **defaults)
    register_method(name, type(name, (PyGMethod,), {"build": staticmethod(model), "defaults": config}))


class PyGMethod(Method[PyGConfig]):
    abilities = Abilities(embeddings=True, gpu=True)
    build: ClassVar[Callable[..., KGEModel]]

    def fit(self, task: Task) -> Self:
        graph, device = task.graph, self.config.device
        self._counts = {kind: int(nodes.num_nodes) for kind, nodes in graph.node_items()}
        self._relations = [relation for relation in graph.edge_types if graph[relation].num_edges]
        if not self._relations:
            raise InputError(f"{type(self).__name__} needs edges to learn from, and the training graph has none.")
        triples = [self._triples(graph, relation).to(device) for relation in self._relations]
        draws = self._draws_per_epoch([part.shape[1] for part in triples], task)
        batch_size = max(1, min(self.config.batch_size, sum(draws) // FEWEST_STEPS))

        with self._seeded():
            model = self._new_model().to(device)
            if type(model).random_sample is KGEModel.random_sample:
                model.random_sample = self._corrupt_within_kinds
            optimiser = torch.optim.Adam(model.parameters(), lr=self.config.learning_rate, fused=True)

            def epoch() -> None:
                drawn = torch.cat(list(map(_draw, triples, draws)), dim=1)
                for batch in _draw(drawn, sum(draws)).split(batch_size, dim=1):
                    optimiser.zero_grad()
                    check_finite(_loss(model, *batch)).backward()
                    optimiser.step()

            train_epochs(self, task, epoch, lambda: self._state_of(model))
        return self

    def scorer(self, graph: HeteroData, relation: EdgeType) -> "_TripleScorer":
        refuse_unseen_nodes(graph, self._counts)
        if relation not in self._relations:
            raise InputError(f"{type(self).__name__} has learned no weights for {relation[1]}, so it cannot score it.")
        first = self._first_nodes()
        return _TripleScorer(self._model, first[relation[0]], self._relations.index(relation), first[relation[2]])

    def embeddings(self, graph: HeteroData) -> dict[str, Tensor]:
        """`node_emb`, and beside it any further part such as `node_emb_im`."""
        parts = [part.weight for name, part in self._model.named_children() if name.startswith("node_emb")]
        return dict(zip(self._counts, torch.cat(parts, dim=1).split(list(self._counts.values())), strict=True))

    def state_dict(self) -> StateDict:
        return self._state_of(self._model)

    def load_state_dict(self, state: StateDict) -> Self:
        tree = unflatten(state)
        self._counts, self._relations = tree["node counts"], list(tree["relations"])
        with self._seeded():
            self._model = self._new_model().eval().requires_grad_(False)
        self._model.load_state_dict(tree["weights"])
        return self

    def _state_of(self, model: KGEModel) -> StateDict:
        weights = {name: values.to("cpu", copy=True) for name, values in model.state_dict().items()}
        return flatten({"weights": weights, "node counts": self._counts, "relations": self._relations})

    def _new_model(self) -> KGEModel:
        keywords = {name: value for name, value in vars(self.config).items() if name not in vars(PyGConfig())}
        return type(self).build(sum(self._counts.values()), len(self._relations), self.config.width, **keywords)

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        """PyG draws from torch's global random state, which is put back afterwards."""
        with torch.random.fork_rng(devices=[torch.cuda.current_device()] if self.config.device == "cuda" else []):
            torch.manual_seed(self.config.seed)
            yield

    def _draws_per_epoch(self, counts: list[int], task: Task) -> list[int]:
        """For each relation. A small relation to predict would otherwise be lost among the large ones."""
        weights = [
            relation_weight(count, self.config.balance, is_predicted=relation in task.train)
            for relation, count in zip(self._relations, counts, strict=True)
        ]
        return [math.ceil(sum(counts) * weight / sum(weights)) for weight in weights]

    def _first_nodes(self) -> dict[str, int]:
        return dict(zip(self._counts, accumulate(self._counts.values(), initial=0), strict=False))

    def _triples(self, graph: HeteroData, relation: EdgeType) -> Tensor:
        sources, targets = mirrored(graph[relation].edge_index, graph[relation].symmetric)
        first, numbers = self._first_nodes(), torch.full_like(sources, self._relations.index(relation))
        return torch.stack([sources + first[relation[0]], numbers, targets + first[relation[2]]])

    def _corrupt_within_kinds(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Triples:
        """As PyG's `random_sample`, but a node is replaced by one of its own kind, since only those are ranked."""
        counts = torch.tensor(list(self._counts.values()), device=heads.device)
        ends = counts.cumsum(0)
        replaces_head = torch.rand(len(heads), device=heads.device) < 0.5
        kinds = torch.bucketize(torch.where(replaces_head, heads, tails), ends, right=True)
        places = torch.rand(len(heads), dtype=torch.float64, device=heads.device) * counts[kinds]
        drawn = (ends - counts)[kinds] + places.long()
        return torch.where(replaces_head, drawn, heads), relations, torch.where(replaces_head, tails, drawn)


def _draw(triples: Tensor, count: int) -> Tensor:
    """In a random order, which starts again if there are too few."""
    order = torch.randperm(triples.shape[1], device=triples.device)
    return triples[:, order.repeat(math.ceil(count / len(order)))[:count]]


def _loss(model: KGEModel, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
    if type(model).loss is not KGEModel.loss:
        return model.loss(heads, relations, tails)
    true, false = model(heads, relations, tails), model(*model.random_sample(heads, relations, tails))
    return softplus(-true).mean() + softplus(false).mean()


@dataclass(frozen=True)
class _TripleScorer:
    model: KGEModel
    first_source: int
    relation: int
    first_target: int

    def block(self, sources: Tensor, targets: Tensor) -> Tensor:
        scores = torch.empty(len(sources) * len(targets))
        for start in range(0, len(scores), TRIPLES_AT_ONCE):
            cells = torch.arange(start, min(start + TRIPLES_AT_ONCE, len(scores)))
            heads = sources[cells // len(targets)] + self.first_source
            tails = targets[cells % len(targets)] + self.first_target
            scores[cells] = self.model(heads, torch.full_like(cells, self.relation), tails).float()
        return scores.view(len(sources), len(targets))
