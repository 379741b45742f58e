"""Skip-gram with negative sampling (Mikolov et al., 2013) on random walks.

Tokens are dealt into shards. Pairs whose centres and contexts lie in different shards share no vector,
so they are trained at the same time without a race, and a seed repeats on any number of threads.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numba
import numpy as np
import torch
from torch import Tensor

from hetlink.embed.kernels import VECTORISE
from hetlink.embed.parameters import RunningAverage, random_vectors
from hetlink.embed.presets import BaseSettings
from hetlink.embed.scorers import VectorScorer
from hetlink.embed.stopping import check_finite, run_epochs
from hetlink.embed.task import Model, Task
from hetlink.embed.walks.random_walks import Walker

SHARDS = 8
WALKS_PER_ROUND = 2048  # the shards are dealt anew for each round
FREQUENT = 1e-3  # tokens above about this share of the text are thinned out
NOISE_POWER = 0.75
PAIRS_PER_DRAW = 8  # consecutive pairs share their negatives, which then stay in the cache
DECAY = 10


@dataclass(frozen=True)
class Settings(BaseSettings):
    learning_rate: float = 0.05
    regularisation: float = 0.1  # the share by which every vector shrinks after an epoch
    walk_length: int = 30
    window: int = 3
    negatives: int = 5

    def __post_init__(self) -> None:
        self.check_positive("walk_length", "window", "negatives")
        self.check_between("regularisation", 0, 0.9)


def train(task: Task, settings: Settings, walker_of: Callable[[Task], Walker]) -> Model:
    training = _Training(task, walker_of(task), settings)
    return run_epochs(task, settings, training.epoch, training.snapshot, partial(train, walker_of=walker_of))


class _Training:
    def __init__(self, task: Task, walker: Walker, settings: Settings) -> None:
        self.task, self.walker, self.settings = task, walker, settings
        self.rng = np.random.default_rng(settings.seed)
        self.centres = random_vectors(walker.token_count, settings.width, 0.05, self.rng)
        self.contexts = torch.zeros_like(self.centres)
        self.average = RunningAverage({"centres": self.centres, "contexts": self.contexts})
        sample = walker.walk(np.tile(walker.starts(), 4), settings.walk_length, self.rng)
        counts = np.bincount(sample.ravel(), minlength=walker.token_count) + 0.1
        rarity = FREQUENT * counts.sum() / counts
        self.keep = np.minimum(1, np.sqrt(rarity) + rarity)
        noise = counts**NOISE_POWER
        self.noise = noise / noise.sum()

    def epoch(self) -> None:
        """One walk from every node."""
        settings, rng = self.settings, self.rng
        rate = settings.learning_rate / (1 + self.average.updates / DECAY)
        starts = rng.permutation(self.walker.starts())
        # A round also costs time for each token, so large graphs get larger rounds.
        size = max(WALKS_PER_ROUND, len(self.noise) // 16)
        for first in range(0, len(starts), size):
            walks = self.walker.walk(starts[first : first + size], settings.walk_length, rng)
            shards = rng.permutation(len(self.noise)) % SHARDS
            pairs, bounds = _pairs(walks, self.keep, settings.window, shards, rng)
            draws = rng.multinomial(math.ceil(len(pairs) * settings.negatives / PAIRS_PER_DRAW / SHARDS), self.noise)
            noise = _noise_by_shard(draws, shards, rng)
            _descend(self.centres.numpy(), self.contexts.numpy(), pairs, bounds, *noise, settings.negatives, rate)
        self.centres *= 1 - settings.regularisation
        self.contexts *= 1 - settings.regularisation
        check_finite(self.centres.square().sum())
        self.average.update()

    def snapshot(self) -> Model:
        return model_of(self.task, self.average.values["centres"], self.average.values["contexts"], self.noise)


def model_of(task: Task, centres: Tensor, contexts: Tensor, noise: np.ndarray) -> Model:
    """centre · context + log noise estimates log p(context | centre); a score averages both orders."""
    spans = {kind: slice(first, first + task.graph[kind].num_nodes) for kind, first in task.graph.node_offsets.items()}
    popularity = torch.from_numpy(np.log(noise * len(noise))).float()[:, None]
    one = torch.ones_like(popularity)

    def side(kind: str, *columns: Tensor) -> Tensor:
        return torch.cat([column[spans[kind]] for column in columns], dim=1)

    return Model(
        {
            relation: VectorScorer(
                side(relation[0], centres, contexts, 2 * popularity, one) / 2,
                side(relation[2], contexts, centres, one, 2 * popularity),
            )
            for relation in task.train
        },
        {kind: side(kind, centres) for kind in spans},
    )


@numba.njit(cache=True)
def _pairs(
    walks: np.ndarray, keep: np.ndarray, window: int, shards: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The (centre, context) rows, sorted by the shards of both, and where each pair of shards starts."""
    pairs = np.empty((walks.size * 2 * window, 2), dtype=np.int32)
    cells = np.empty(len(pairs), dtype=np.uint8)
    bounds = np.zeros(SHARDS * SHARDS + 1, dtype=np.int64)
    count = 0
    for walk in walks:
        tokens = walk[rng.random(len(walk)) < keep[walk]]
        for at, centre in enumerate(tokens):
            reach = 1 + int(rng.random() * window)  # so that near tokens count more
            for other in range(max(0, at - reach), min(len(tokens), at + reach + 1)):
                if other != at:
                    cell = shards[centre] * SHARDS + shards[tokens[other]]
                    pairs[count, 0], pairs[count, 1], cells[count] = centre, tokens[other], cell
                    bounds[cell + 1] += 1
                    count += 1
    bounds = np.cumsum(bounds)
    ordered, free = np.empty((count, 2), dtype=np.int32), bounds.copy()
    for pair in range(count):
        place = free[cells[pair]]
        ordered[place, 0], ordered[place, 1] = pairs[pair, 0], pairs[pair, 1]
        free[cells[pair]] += 1
    return ordered, bounds


def _noise_by_shard(draws: np.ndarray, shards: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The drawn tokens, shuffled within their shards, and where each shard starts."""
    tokens = rng.permutation(np.repeat(np.arange(len(draws)), draws))
    tokens = tokens[np.argsort(shards[tokens].astype(np.uint8), kind="stable")]
    return tokens, np.searchsorted(shards[tokens], np.arange(SHARDS + 1))


@numba.njit(cache=True, parallel=True)
def _descend(
    centres: np.ndarray,
    contexts: np.ndarray,
    pairs: np.ndarray,
    bounds: np.ndarray,
    noise: np.ndarray,
    noise_bounds: np.ndarray,
    negatives: int,
    rate: float,
) -> None:
    for shift in range(SHARDS):
        for shard in numba.prange(SHARDS):
            other = (np.int64(shard) + shift) % SHARDS
            cell = np.int64(shard) * SHARDS + other
            drawn = noise[noise_bounds[other] : noise_bounds[other + 1]]
            _descend_cell(centres, contexts, pairs[bounds[cell] : bounds[cell + 1]], drawn, negatives, rate)


@numba.njit(cache=True, fastmath=VECTORISE, error_model="numpy")
def _descend_cell(
    centres: np.ndarray,
    contexts: np.ndarray,
    pairs: np.ndarray,
    noise: np.ndarray,
    negatives: int,
    rate: float,
) -> None:
    """One step for each pair: up the slope of log σ(centre · context) + Σ log σ(-centre · negative)."""
    tokens = np.empty(1 + (negatives if len(noise) else 0), dtype=np.int64)
    slopes, change = np.empty(len(tokens), dtype=np.float32), np.empty_like(centres[0])
    drawn = 0
    for pair in range(len(pairs)):
        centre, tokens[0] = pairs[pair, 0], pairs[pair, 1]
        if pair % PAIRS_PER_DRAW == 0:
            for k in range(1, len(tokens)):
                tokens[k] = noise[drawn % len(noise)]
                drawn += 1
        for k, token in enumerate(tokens):
            product = np.float32(0)
            for i in range(len(change)):
                product += centres[centre, i] * contexts[token, i]
            slopes[k] = product
        for k in range(len(tokens)):
            slopes[k] = rate * ((k == 0) - 1 / (1 + np.exp(-slopes[k])))
        change[:] = 0
        for k, token in enumerate(tokens):
            slope = slopes[k]
            for i in range(len(change)):
                change[i] += slope * contexts[token, i]
                contexts[token, i] += slope * centres[centre, i]
        for i in range(len(change)):
            centres[centre, i] += change[i]
