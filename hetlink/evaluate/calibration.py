"""Turns a method's scores into the probability that a candidate pair is a missing edge."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, log_expit

from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.scorer import PairScores, Scorer, sweep

SAMPLED_CELLS = 1 << 25  # a larger relation is calibrated on all candidates of a sample of its sources
KEPT_PER_BLOCK = 20_000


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
    """Platt scaling, which keeps the order of the scores."""

    slope: float = 1.0
    intercept: float = 0.0
    threshold: float = 0.0  # the score that gave the best F1 on validation edges and as many negatives

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        return self.slope * scores.astype(np.float64) + self.intercept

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
    sweep(scorer, _sampled_sources(candidates), candidates.shape[1], true, false, sample)
    true_scores, false_scores = (c.scores[~np.isnan(c.scores)].astype(np.float64) for c in (true, false))
    centre = np.average(sample.scores, weights=sample.weights)
    spread = np.sqrt(np.average((sample.scores - centre) ** 2, weights=sample.weights)) or 1.0
    every, found = (sample.scores - centre) / spread, (true_scores - centre) / spread

    def loss(parameters: np.ndarray) -> float:
        slope, intercept = parameters
        not_found = sample.weights @ np.log1p(-found_share * expit(slope * every + intercept))
        found_odds = slope * found + intercept
        gain = np.sum(log_expit(found_odds) - np.log1p(-found_share * expit(found_odds)))
        return (slope**2 / 50 - not_found - gain) / max(len(found), 1)  # the prior keeps a perfect ranking finite

    start = [0.5, np.log((len(found) + 1) / sample.weights.sum())]
    slope, intercept = minimize(loss, start, bounds=[(1e-3, None), (None, None)]).x
    return Calibration(
        slope=float(slope / spread),
        intercept=float(intercept - slope * centre / spread),
        threshold=_best_threshold(true_scores, false_scores),
    )


def rebase(calibration: Calibration, scorer: Scorer, candidates: Candidates, missing_share: float) -> Calibration:
    """Move the intercept so that the probabilities sum to the edges expected if that share of them is missing."""
    sources, sample = _sampled_sources(candidates), CandidateSample(candidates)
    sweep(scorer, sources, candidates.shape[1], sample)
    known = np.isin(candidates.directed(candidates.known)[0], sources).sum()
    expected = min(known * missing_share / (1 - missing_share), 0.9 * sample.weights.sum())
    if not expected:
        return calibration
    odds = calibration.log_odds(sample.scores)
    shift = brentq(lambda s: sample.weights @ expit(odds + s) - expected, -odds.max() - 50, -odds.min() + 50)
    return replace(calibration, intercept=calibration.intercept + float(shift))


def _sampled_sources(candidates: Candidates) -> np.ndarray:
    count = max(500, SAMPLED_CELLS // candidates.shape[1])
    return np.sort(np.random.default_rng(0).permutation(candidates.shape[0])[:count])


def _best_threshold(true: np.ndarray, false: np.ndarray) -> float:
    """Halfway between the lowest score that the best F1 accepts and the next one down."""
    if not (len(true) and len(false)):
        return float(true.min(initial=0))
    values = np.unique(np.concatenate([true, false]))
    recall, fallout = (1 - np.searchsorted(np.sort(scores), values) / len(scores) for scores in (true, false))
    best = int(np.argmax(recall / (1 + recall + fallout)))
    return float(values[max(best - 1, 0) : best + 1].mean())
