"""Skip-gram with negative sampling (Mikolov et al., 2013) on random walks."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hetlink.embed.averaging import TensorAverage
from hetlink.embed.hyperparameters import EmbeddingConfig
from hetlink.embed.initial_weights import random_vectors
from hetlink.embed.interface import Abilities
from hetlink.embed.method import Method, refuse_unseen_nodes
from hetlink.embed.state_dicts import StateDict, flatten, unflatten
from hetlink.embed.stopping import check_finite, train_epochs
from hetlink.embed.task import Task
from hetlink.embed.vector_scorers import VectorScorer
from hetlink.embed.walks.random_walks import Walker
from hetlink.embed.walks.sharded_sgd import PAIRS_PER_DRAW, SHARDS, context_pairs, noise_by_shard, train_pairs
from hetlink.schema import EdgeType

WALKS_PER_ROUND = 2048  # the shards are dealt anew for each round
TOKENS_PER_WALK = 16  # a round also costs time for each token, so it has a walk for this many at least
COUNTING_WALKS = 4  # from each node, to estimate how often each token occurs
UNSEEN_COUNT = 0.1  # added to every count, so that no token has a frequency of 0
FREQUENT = 1e-3  # tokens above about this share of the text are thinned out
NOISE_POWER = 0.75  # negatives are drawn by their frequency to this power, as in word2vec
HALVING_EPOCHS = 10  # after these the learning rate has fallen to half
INITIAL_NORM = 0.05


@dataclass(frozen=True, kw_only=True)
class SkipGramConfig(EmbeddingConfig):
    learning_rate: float = 0.05
    regularisation: float = 0.1  # the share by which every vector shrinks after an epoch
    walk_length: int = 30
    window: int = 3
    negatives: int = 5

    def __post_init__(self) -> None:
        self.check_positive("walk_length", "window", "negatives")
        self.check_between("regularisation", 0, 0.9)


ConfigType = TypeVar("ConfigType", bound=SkipGramConfig)


class SkipGram(Method[ConfigType]):
    """A subclass says how to walk. A node has a vector as the centre of a window, and another as context."""

    defaults = SkipGramConfig()
    abilities = Abilities(embeddings=True, free_setting=True)

    @abstractmethod
    def walker(self, task: Task) -> Walker: ...

    def fit(self, task: Task) -> Self:
        trainer = _Trainer(task.graph, self.walker(task), self.config)
        train_epochs(self, task, trainer.epoch, trainer.snapshot)
        return self

    def scorer(self, graph: HeteroData, relation: EdgeType) -> VectorScorer:
        """centre · context + log noise estimates log p(context | centre). One product gives a mean over both orders."""
        refuse_unseen_nodes(graph, {kind: len(nodes["centres"]) for kind, nodes in self._nodes.items()})
        source, target = self._nodes[relation[0]], self._nodes[relation[2]]
        source_bias, target_bias = 2 * source["log noise"], 2 * target["log noise"]
        return VectorScorer(
            torch.cat([source["centres"], source["contexts"], source_bias, torch.ones_like(source_bias)], dim=1) / 2,
            torch.cat([target["contexts"], target["centres"], torch.ones_like(target_bias), target_bias], dim=1),
        )

    def embeddings(self, graph: HeteroData) -> dict[str, Tensor]:
        return {kind: nodes["centres"] for kind, nodes in self._nodes.items()}

    def state_dict(self) -> StateDict:
        return flatten(self._nodes)

    def load_state_dict(self, state: StateDict) -> Self:
        self._nodes: dict[str, dict[str, Tensor]] = unflatten(state)
        return self


class _Trainer:
    def __init__(self, graph: HeteroData, walker: Walker, config: SkipGramConfig) -> None:
        self.graph, self.walker, self.config = graph, walker, config
        self.rng = np.random.default_rng(config.seed)
        self.centres = random_vectors(walker.token_count, config.width, INITIAL_NORM, self.rng)
        self.contexts = torch.zeros_like(self.centres)
        self.average = TensorAverage({"centres": self.centres, "contexts": self.contexts})
        sample = walker.walk(np.tile(walker.starts(), COUNTING_WALKS), config.walk_length, self.rng)
        counts = np.bincount(sample.ravel(), minlength=walker.token_count) + UNSEEN_COUNT
        rarity = FREQUENT * counts.sum() / counts
        self.keep_chances = np.minimum(1, np.sqrt(rarity) + rarity)
        noise = counts**NOISE_POWER
        self.noise = noise / noise.sum()

    def epoch(self) -> None:
        """One walk from every node."""
        config, rng = self.config, self.rng
        rate = config.learning_rate / (1 + self.average.updates / HALVING_EPOCHS)
        starts = rng.permutation(self.walker.starts())
        size = max(WALKS_PER_ROUND, len(self.noise) // TOKENS_PER_WALK)
        for first in range(0, len(starts), size):
            walks = self.walker.walk(starts[first : first + size], config.walk_length, rng)
            shards = rng.permutation(len(self.noise)) % SHARDS
            pairs, bounds = context_pairs(walks, self.keep_chances, config.window, shards, rng)
            draws = rng.multinomial(math.ceil(len(pairs) * config.negatives / PAIRS_PER_DRAW / SHARDS), self.noise)
            noise = noise_by_shard(draws, shards, rng)
            train_pairs(self.centres.numpy(), self.contexts.numpy(), pairs, bounds, *noise, config.negatives, rate)
        self.centres *= 1 - config.regularisation
        self.contexts *= 1 - config.regularisation
        check_finite(self.centres.square().sum())
        self.average.update()

    def snapshot(self) -> StateDict:
        return node_state(self.graph, noise=self.noise, **self.average.snapshot())


def node_state(graph: HeteroData, centres: Tensor, contexts: Tensor, noise: np.ndarray) -> StateDict:
    """A `SkipGram`'s state from tables with a row for each token. Those of relation labels are not needed again."""
    log_noise = torch.from_numpy(np.log(noise * len(noise))).float()[:, None]
    tables = {"centres": centres, "contexts": contexts, "log noise": log_noise}
    return flatten(
        {
            kind: {name: table[first : first + graph[kind].num_nodes] for name, table in tables.items()}
            for kind, first in graph.node_offsets.items()
        }
    )
