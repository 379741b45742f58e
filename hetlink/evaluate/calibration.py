"""Turns a method's scores into the probability that a candidate pair is a missing edge."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_expit

from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.score_sample import ScoreSample, sample_scores
from hetlink.evaluate.scorer import Scorer, score_pairs

MOST_PIECES, EDGES_PER_PIECE = 5, 300
LEAST_SLOPE = 0.01  # in log-odds for a standard deviation of the scores
SLOPE_PENALTY = 1 / 50  # keeps the slopes of a perfect ranking finite
MOST_FOUND_SHARE = 0.999  # at 1, a candidate that seems certain and is no edge would make the likelihood 0
MOST_MISSING = 0.9  # of all candidates, in a relation that is nearly complete


@dataclass(frozen=True)
class Calibration:
    """Platt scaling that may bend at some scores. Every slope is positive, so it keeps the scores' order."""

    knots: tuple[float, ...] = ()
    slopes: tuple[float, ...] = (1.0,)
    intercept: float = 0.0
    threshold: float = 0.0  # the score that gave the best F1 on validation edges and as many other candidates
    # Where the scaling was fitted to cold nodes: their end, `source` or `target`, and what to add to other scores.
    cold_end: str = ""
    warm_shift: float = 0.0

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        return _pieces(scores, self.knots) @ self.slopes + self.intercept

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.log_odds(scores))

    def total(self, sample: ScoreSample) -> float:
        """How many missing edges the probabilities promise among the sample's candidates."""
        return float(sample.weights @ self.probability(sample.scores))

    def with_total(self, sample: ScoreSample, expected: float) -> "Calibration":
        """Move the intercept so that the probabilities promise this many edges."""
        odds = self.log_odds(sample.scores)
        return replace(self, intercept=self.intercept + solve_shift(lambda shift: odds + shift, sample, expected))


def calibrate(scorer: Scorer, candidates: Candidates, validation: np.ndarray, found_share: float) -> Calibration:
    """Fit the scaling to the validation edges, which are `found_share` of the edges missing among the candidates.

    The test edges stay among the candidates unseen, so a candidate is a validation edge with probability
    `found_share` times that of being missing.
    """
    edges = candidates.directed(validation)
    edges = edges[:, candidates.holds(edges)]
    sample = sample_scores(scorer, candidates, np.bincount(edges[0], minlength=candidates.shape[0]))
    edges = edges[:, sample.source_weights[edges[0]] > 0]
    found_scores, found_weights = score_pairs(scorer, edges).astype(np.float64), sample.source_weights[edges[0]]

    centre = np.average(sample.scores, weights=sample.weights)
    spread = np.sqrt(np.average((sample.scores - centre) ** 2, weights=sample.weights)) or 1.0
    pieces = min(MOST_PIECES, 1 + len(found_scores) // EDGES_PER_PIECE)
    # The top of the list matters most, so each piece holds half of the edges that are left.
    knots = tuple(np.quantile(found_scores, 1 - 0.5 ** np.arange(1, pieces)).tolist()) if pieces > 1 else ()
    offsets = _pieces(np.array([centre]), knots)
    slopes, intercept = _fit(
        (_pieces(np.concatenate([sample.scores, found_scores]), knots) - offsets) / spread,
        not_found=np.concatenate([sample.weights, -found_weights]),  # the sample holds the found edges too
        found=np.concatenate([np.zeros_like(sample.weights), found_weights]),
        found_share=min(found_share, MOST_FOUND_SHARE),
    )
    return Calibration(
        knots=knots,
        slopes=tuple((slopes / spread).tolist()),
        intercept=float(intercept - offsets[0] @ slopes / spread),
        threshold=_best_threshold(found_scores, sample),
    )


def rebase(calibration: Calibration, scorer: Scorer, candidates: Candidates, missing_share: float) -> Calibration:
    """Move the intercept so that the probabilities sum to the edges expected if that share of them is missing."""
    return calibration.with_total(*sample_with_missing(scorer, candidates, missing_share))


def sample_with_missing(scorer: Scorer, candidates: Candidates, missing_share: float) -> tuple[ScoreSample, float]:
    """A sample of the candidates, and how many edges are among them if that share of all edges is missing."""
    sample = sample_scores(scorer, candidates, candidates.degrees())
    return sample, float(sample.source_weights @ candidates.degrees()) * missing_share / (1 - missing_share)


def solve_shift(log_odds: Callable[[float], np.ndarray], sample: ScoreSample, expected: float) -> float:
    """The shift at which the sample's log-odds, which rise with it, promise so many edges. 0 if there is no such."""
    from scipy.optimize import brentq  # slow to import, and a saved model scores without it

    expected = min(expected, MOST_MISSING * sample.weights.sum())
    if not expected:
        return 0.0

    def excess(shift: float) -> float:
        return sample.weights @ expit(log_odds(shift)) - expected

    reach = 1.0
    while excess(-reach) > 0 or excess(reach) < 0:
        reach *= 8
    return float(brentq(excess, -reach, reach, maxiter=500))


def _pieces(scores: np.ndarray, knots: tuple[float, ...]) -> np.ndarray:
    """[scores, pieces]: each score, held within each stretch between knots."""
    return np.clip(scores.astype(np.float64)[:, None], (-np.inf, *knots), (*knots, np.inf))


def _fit(pieces: np.ndarray, not_found: np.ndarray, found: np.ndarray, found_share: float) -> tuple[np.ndarray, float]:
    """The likeliest positive slopes and intercept, given how many candidates each row stands for, found and not."""
    from scipy.optimize import minimize

    slope_count = pieces.shape[1]
    rows = np.column_stack([pieces, np.ones(len(pieces))])
    penalty = np.append(np.full(slope_count, SLOPE_PENALTY), 0)

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ parameters
        missing = expit(odds)
        being_found = found_share * missing
        likelihood = not_found @ np.log1p(-being_found) + found @ log_expit(odds)
        gradient_by_odds = (found - not_found * being_found / (1 - being_found)) * (1 - missing)
        return penalty @ parameters**2 - likelihood, 2 * penalty * parameters - gradient_by_odds @ rows

    base_rate = (found.sum() + 1) / (found.sum() + not_found.sum())
    start = np.append(np.full(slope_count, 0.5), np.log(base_rate))
    bounds = [(LEAST_SLOPE, None)] * slope_count + [(None, None)]
    fitted = minimize(loss_and_gradient, start, jac=True, bounds=bounds).x
    return fitted[:-1], fitted[-1]


def _best_threshold(found_scores: np.ndarray, sample: ScoreSample) -> float:
    """Halfway between the lowest score that the best F1 accepts and the next one down."""
    if not len(found_scores):
        return 0.0
    values, order = np.unique(found_scores), np.argsort(sample.scores)
    below = np.concatenate([[0], sample.weights[order].cumsum()]) / sample.weights.sum()
    fallout = 1 - below[np.searchsorted(sample.scores[order], values)]
    recall = 1 - np.searchsorted(np.sort(found_scores), values) / len(found_scores)
    best = int(np.argmax(recall / (1 + recall + fallout)))
    lower = sample.scores[sample.scores < values[best]]
    return float((values[best] + (lower.max() if len(lower) else values[best])) / 2)
