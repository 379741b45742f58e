"""The figures that describe a scorer on held-out edges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score

from hetlink.evaluate.calibration import Calibration, CandidateSample
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.ranking import Ranks
from hetlink.evaluate.scorer import PairScores, Reversed, Scorer, sweep

Metrics = dict[str, Any]

PROBABILITY_BINS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8)


@dataclass(frozen=True)
class Outcome:
    """What one relation's test edges showed. Outcomes pool by joining their arrays."""

    filtered: np.ndarray  # ranks among a source's targets
    paper: np.ndarray
    heads: np.ndarray  # filtered ranks among a target's sources
    cold: np.ndarray  # filtered ranks where the source has no known edge of the relation
    candidate_counts: np.ndarray  # of each source that has a test edge
    true_odds: np.ndarray  # log-odds of the test edges
    false_odds: np.ndarray  # and of the negatives
    true_accepted: np.ndarray
    false_accepted: np.ndarray
    probabilities: np.ndarray  # of a weighted stand-in for all candidates
    weights: np.ndarray


def measure(
    scorer: Scorer,
    calibration: Calibration,
    choices: Sequence[Candidates],
    test: np.ndarray,
    negatives: np.ndarray,
    *,
    heads: bool = True,
) -> list[Outcome]:
    """An outcome for each choice of the nodes to rank, from one pass over the scores."""
    # The probabilities are about all candidates, even where fewer are ranked.
    every = replace(choices[0], allowed_sources=None, allowed_targets=None)
    true, false, sample = PairScores(test), PairScores(negatives), CandidateSample(every)
    tail_ranks = head_ranks = [Ranks(test, candidates) for candidates in choices]
    sweep(scorer, np.arange(every.shape[0]), every.shape[1], true, false, sample, *tail_ranks)
    if heads and not every.symmetric:
        head_ranks = [Ranks(test[::-1], candidates.reversed()) for candidates in choices]
        sweep(Reversed(scorer), head_ranks[0].sources, every.shape[0], *head_ranks)
    return [
        Outcome(
            filtered=ranks.filtered,
            paper=ranks.paper,
            heads=of_heads.filtered if heads else np.empty(0),
            cold=ranks.filtered[~np.isin(ranks.edges[0], every.directed(every.known)[0])],
            candidate_counts=ranks.candidate_counts[ranks.sources],
            true_odds=calibration.log_odds(true.scores),
            false_odds=calibration.log_odds(false.scores),
            true_accepted=true.scores >= calibration.threshold,
            false_accepted=false.scores >= calibration.threshold,
            probabilities=calibration.probability(sample.scores),
            weights=sample.weights / (2 if every.symmetric else 1),
        )
        for ranks, of_heads in zip(tail_ranks, head_ranks, strict=True)
    ]


def summarise(outcomes: Sequence[Outcome]) -> Metrics:
    pooled = Outcome(*(np.concatenate(arrays) for arrays in zip(*(vars(o).values() for o in outcomes), strict=True)))
    odds = np.concatenate([pooled.true_odds, pooled.false_odds])
    is_true = np.arange(len(odds)) < len(pooled.true_odds)
    accepted = pooled.true_accepted.sum() + pooled.false_accepted.sum()
    return {
        "filtered": rank_metrics(pooled.filtered),
        # The authors' script tests a 0-based position with <= 10.
        "paper": {"hits@10": float(np.mean(pooled.paper <= 11)), "mean_rank": float(pooled.paper.mean())},
        "auroc": float(roc_auc_score(is_true, odds)),
        "rank_auroc": rank_auroc(pooled.paper, pooled.candidate_counts),
        "auprc": float(average_precision_score(is_true, odds)),
        "f1": float(2 * pooled.true_accepted.sum() / (accepted + len(pooled.true_odds))),
        "heads": rank_metrics(pooled.heads),
        "cold": rank_metrics(pooled.cold),
        "calibration_error": calibration_error(pooled.true_odds, pooled.probabilities, pooled.weights),
        "test_edges": len(pooled.true_odds),
        "cold_edges": len(pooled.cold),
    }


def rank_metrics(ranks: np.ndarray) -> dict[str, float]:
    """Empty if there are no ranks."""
    values = {"mrr": 1 / ranks, "mean_rank": ranks} | {f"hits@{k}": ranks <= k for k in (1, 3, 10)}
    return {name: float(value.mean()) for name, value in values.items() if len(ranks)}


def rank_auroc(ranks: np.ndarray, candidate_counts: np.ndarray) -> float:
    """The AUROC of all sources' candidates pooled, each with its rank in place of its score."""
    counts = np.sort(candidate_counts)
    shorter = np.searchsorted(counts, ranks - 0.5)
    in_longer_lists = counts.sum() - np.concatenate([[0], counts.cumsum()])[shorter]
    behind = in_longer_lists - (len(counts) - shorter) * (ranks - 0.5)  # an equal rank counts as a half
    true, false = len(ranks), counts.sum() - len(ranks)
    return float((behind.sum() - true**2 / 2) / (true * false))


def calibration_error(true_odds: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> float:
    """The gap between expected and found test edges, summed over probability bins, for each test edge.

    The usual divisor, the number of candidates, would make any method look perfect: nearly all are false.
    """
    bins = len(PROBABILITY_BINS) + 1
    expected = np.bincount(np.digitize(probabilities, PROBABILITY_BINS), weights * probabilities, bins)
    found = np.bincount(np.digitize(expit(true_odds), PROBABILITY_BINS), minlength=bins)
    return float(np.abs(expected - found).sum() / len(true_odds))
