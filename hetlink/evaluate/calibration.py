"""Turns a method's scores into the probability that a candidate pair is a missing edge."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, log_expit

from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.scorer import Collector, PairScores, Scorer, sweep, tabulated

SAMPLED_CELLS = 1 << 25  # a larger relation is calibrated on all candidates of a sample of its sources
KEPT_PER_BLOCK = 20_000
MOST_PIECES, EDGES_PER_PIECE = 5, 300


class CandidateSample:
    """Collects a weighted stand-in for all candidates' scores: each block's highest, and a draw from the rest."""

    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        self._random = np.random.default_rng(0)
        self.scores = np.empty(0)
        self.weights = np.empty(0)

    def add(self, sources: np.ndarray, scores: np.ndarray) -> None:
        kept = scores[self._candidates.mask(sources)]
        weights = np.ones(min(len(kept), 2 * KEPT_PER_BLOCK))
        if len(kept) > len(weights):
            lower = len(kept) - KEPT_PER_BLOCK
            kept.partition(lower)
            kept = np.concatenate([kept[self._random.integers(lower, size=KEPT_PER_BLOCK)], kept[lower:]])
            weights[:KEPT_PER_BLOCK] = lower / KEPT_PER_BLOCK
        self.scores = np.concatenate([self.scores, kept])
        self.weights = np.concatenate([self.weights, weights])


@dataclass(frozen=True)
class Calibration:
    """Platt scaling that may bend at some scores. Every slope is positive, so it keeps the scores' order."""

    knots: tuple[float, ...] = ()
    slopes: tuple[float, ...] = (1.0,)
    intercept: float = 0.0
    threshold: float = 0.0  # the score that gave the best F1 on validation edges and as many negatives

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        return _pieces(scores, self.knots) @ self.slopes + self.intercept

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.log_odds(scores))


def calibrate(
    scorer: Scorer, candidates: Candidates, validation: np.ndarray, negatives: np.ndarray, found_share: float
) -> Calibration:
    """Fit the scaling to the validation edges, which are `found_share` of the edges missing from training.

    The test edges stay among the candidates unseen, so a candidate is a validation edge with probability
    `found_share` times that of being missing.
    """
    true, false = PairScores(candidates.directed(validation)), PairScores(candidates.directed(negatives))
    sample = CandidateSample(candidates)
    _sweep_some(scorer, candidates, true, false, sample)
    true_scores, false_scores = (c.scores[~np.isnan(c.scores)].astype(np.float64) for c in (true, false))
    centre = np.average(sample.scores, weights=sample.weights)
    spread = np.sqrt(np.average((sample.scores - centre) ** 2, weights=sample.weights)) or 1.0
    pieces = min(MOST_PIECES, 1 + len(true_scores) // EDGES_PER_PIECE)
    # The top of the list matters most, so each piece holds half of the edges that are left.
    knots = tuple(np.quantile(true_scores, 1 - 0.5 ** np.arange(1, pieces)).tolist()) if pieces > 1 else ()
    offsets = _pieces(np.array([centre]), knots)
    every, found = ((_pieces(scores, knots) - offsets) / spread for scores in (sample.scores, true_scores))
    slopes, intercept = _fit(every, sample.weights, found, found_share)
    return Calibration(
        knots=knots,
        slopes=tuple((slopes / spread).tolist()),
        intercept=float(intercept - offsets[0] @ slopes / spread),
        threshold=_best_threshold(true_scores, false_scores),
    )


def _pieces(scores: np.ndarray, knots: tuple[float, ...]) -> np.ndarray:
    """[scores, pieces]: each score, held within each stretch between knots."""
    return np.clip(scores.astype(np.float64)[:, None], (-np.inf, *knots), (*knots, np.inf))


def _fit(every: np.ndarray, weights: np.ndarray, found: np.ndarray, found_share: float) -> tuple[np.ndarray, float]:
    """The likeliest positive slopes and intercept. `every` stands for all candidates, the found ones included."""
    rows = np.column_stack([np.concatenate([every, found]), np.ones(len(every) + len(found))])
    not_found = np.concatenate([weights, -np.ones(len(found))])  # each row's count
    is_found = np.arange(len(rows)) >= len(every)
    prior = np.append(np.full(every.shape[1], 1 / 50), 0)  # keeps the slopes of a perfect ranking finite

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ parameters
        missing = expit(odds)
        likelihood = not_found @ np.log1p(-found_share * missing) + log_expit(odds[is_found]).sum()
        rise = (is_found - not_found * found_share * missing / (1 - found_share * missing)) * (1 - missing)
        return prior @ parameters**2 - likelihood, 2 * prior * parameters - rise @ rows

    start = np.append(np.full(every.shape[1], 0.5), np.log((len(found) + 1) / weights.sum()))
    fitted = minimize(loss, start, jac=True, bounds=[(0.01, None)] * every.shape[1] + [(None, None)]).x
    return fitted[:-1], fitted[-1]


def rebase(calibration: Calibration, scorer: Scorer, candidates: Candidates, missing_share: float) -> Calibration:
    """Move the intercept so that the probabilities sum to the edges expected if that share of them is missing."""
    sources = _sweep_some(scorer, candidates, sample := CandidateSample(candidates))
    known = np.isin(candidates.directed(candidates.known)[0], sources).sum()
    expected = min(known * missing_share / (1 - missing_share), 0.9 * sample.weights.sum())
    if not expected:
        return calibration
    odds = calibration.log_odds(sample.scores)
    shift = brentq(lambda s: sample.weights @ expit(odds + s) - expected, -odds.max() - 50, -odds.min() + 50)
    return replace(calibration, intercept=calibration.intercept + float(shift))


def _sweep_some(scorer: Scorer, candidates: Candidates, *collectors: Collector) -> np.ndarray:
    """Sweep a fixed sample of the sources, and return it."""
    count = max(500, SAMPLED_CELLS // candidates.shape[1])
    sources = np.sort(np.random.default_rng(0).permutation(candidates.shape[0])[:count])
    sweep(tabulated(scorer, candidates.shape, SAMPLED_CELLS), sources, candidates.shape[1], *collectors)
    return sources


def _best_threshold(true: np.ndarray, false: np.ndarray) -> float:
    """Halfway between the lowest score that the best F1 accepts and the next one down."""
    if not (len(true) and len(false)):
        return float(true.min(initial=0))
    values = np.unique(np.concatenate([true, false]))
    recall, fallout = (1 - np.searchsorted(np.sort(scores), values) / len(scores) for scores in (true, false))
    best = int(np.argmax(recall / (1 + recall + fallout)))
    return float(values[max(best - 1, 0) : best + 1].mean())
