"""Skip-gram's compiled loops.

Tokens are dealt into shards. Pairs whose centres and contexts lie in different shards share no vector,
so they are trained at the same time without a race, and a seed repeats on any number of threads.
"""

import numba
import numpy as np

from hetlink.embed.kernels import VECTORISE

SHARDS = 8
PAIRS_PER_DRAW = 8  # consecutive pairs share their negatives, which then stay in the cache


@numba.njit(cache=True)
def context_pairs(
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


def noise_by_shard(draws: np.ndarray, shards: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The drawn tokens, shuffled within their shards, and where each shard starts."""
    tokens = rng.permutation(np.repeat(np.arange(len(draws)), draws))
    tokens = tokens[np.argsort(shards[tokens].astype(np.uint8), kind="stable")]
    return tokens, np.searchsorted(shards[tokens], np.arange(SHARDS + 1))


@numba.njit(cache=True, parallel=True)
def train_pairs(
    centres: np.ndarray,
    contexts: np.ndarray,
    pairs: np.ndarray,
    bounds: np.ndarray,
    noise: np.ndarray,
    noise_bounds: np.ndarray,
    negatives: int,
    rate: float,
) -> None:
    """One pass over the pairs. A cell is those of one shard of centres and one of contexts."""
    for shift in range(SHARDS):
        for shard in numba.prange(SHARDS):
            other = (np.int64(shard) + shift) % SHARDS
            cell = np.int64(shard) * SHARDS + other
            drawn = noise[noise_bounds[other] : noise_bounds[other + 1]]
            _train_cell(centres, contexts, pairs[bounds[cell] : bounds[cell + 1]], drawn, negatives, rate)


@numba.njit(cache=True, fastmath=VECTORISE, error_model="numpy")
def _train_cell(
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
