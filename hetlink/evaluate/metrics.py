"""The figures that describe a scorer on held-out edges, each with its 95% interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from hetlink.evaluate import curves
from hetlink.evaluate.intervals import TAIL, Bootstrap, Interval, histogram_rows
from hetlink.evaluate.outcome import Outcome, pooled

Metrics = dict[str, Any]

PAPER_TOP = 11  # the authors' script tests a 0-based position with <= 10


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Interval


def summarise(outcomes: Sequence[Outcome], *, pooled_hits: bool = False) -> Metrics:
    """The metrics of the outcomes' test edges together. A group of figures is empty where no edge counts for it."""
    outcome = pooled(outcomes)
    tails, heads, pairs = outcome.tails, outcome.heads, outcome.pairs
    edges = pairs[pairs["is_edge"]]
    ranked = {
        "filtered": tails,
        "heads": heads,
        "both_ends": outcome.both_ends if len(tails) and len(heads) else tails[:0],
        "cold": tails[tails["cold"]],
        "cold_heads": heads[heads["cold"]],
        "novel": {"filtered": tails[tails["novel"]], "heads": heads[heads["novel"]]},
    }
    figures = _each(_rank_figures, ranked) | {
        "paper": _paper_figures(tails),
        **_pair_figures(pairs, pooled_hits),
        "rank_auroc": _rank_auroc_figure(tails, outcome.candidate_counts),
        "calibration_error": _calibration_figure(outcome.found, outcome.expected),
    }
    metrics = _each(attrgetter("value"), figures)
    metrics["novel"]["edges"] = int(edges["novel"].sum())
    return metrics | {
        "expected_edges": float(outcome.expected.sum() * len(edges) / max(outcome.found["share"].sum(), 1)),
        "test_edges": len(edges),
        "cold_edges": round(tails["cold"] @ tails["weight"]),
        "cold_heads_edges": round(heads["cold"] @ heads["weight"]),
        "questions": _each(_questions, ranked),
        "intervals": _each(attrgetter("interval"), figures),
    }


def rank_auroc(ranks: np.ndarray, true_count: float, lists: pd.DataFrame) -> np.ndarray:
    """Each edge's part in the AUROC of all sources' candidates pooled, with ranks for scores. The mean is the AUROC.

    `lists` has each source's `count` of candidates, and its `weight`.
    """
    counts, weights = lists.sort_values("count")[["count", "weight"]].to_numpy(dtype=float).T
    shorter = np.searchsorted(counts, ranks - 0.5)
    longer_lists, in_longer_lists = (np.append(v[::-1].cumsum()[::-1], 0)[shorter] for v in (weights, weights * counts))
    behind = in_longer_lists - longer_lists * (ranks - 0.5)  # an equal rank counts as a half
    return (behind - true_count / 2) / (weights @ counts - true_count)


def _each(function: Callable[[Any], Any], nested: Any) -> Any:
    """Apply a function to each value of nested dictionaries that is not None."""
    if isinstance(nested, dict):
        return {name: _each(function, value) for name, value in nested.items()}
    return None if nested is None else function(nested)


def _bootstrap(rows: pd.DataFrame) -> Bootstrap:
    return Bootstrap(rows["asker"].to_numpy(), rows["other_end"].to_numpy())


def _questions(rows: pd.DataFrame) -> dict[str, Any]:
    """What a group of ranks rests on."""
    candidates = float(np.average(rows["rivals"], weights=rows["weight"]) + 1) if len(rows) else 0.0
    sampled = bool((rows["weight"] > 1).any())
    return {"ranks": len(rows), "nodes": rows["asker"].nunique(), "candidates": candidates, "sampled": sampled}


def _means(rows: pd.DataFrame, values: dict[str, Any]) -> dict[str, Estimate]:
    """The mean of each named column of values. All but `mean_rank` are shares."""
    if rows.empty:
        return {}
    bootstrap, table = _bootstrap(rows), np.column_stack(list(values.values())).astype(np.float64)
    estimates, weights = {}, rows["weight"].to_numpy()
    for name, column, margins in zip(values, table.T, bootstrap.mean_margins(table, weights).T, strict=True):
        mean = float(np.average(column, weights=weights))
        if name == "mean_rank":
            low, high = mean + margins
            # Where all ranks agree there is no spread to go by, and the mean could be any rank.
            bounds = [low, high] if low < high else bootstrap.interval(mean, margins, 1, rows["rivals"].max() + 1)
            estimates[name] = Estimate(mean, [float(max(bounds[0], 1)), float(max(bounds[1], mean))])
        else:
            estimates[name] = Estimate(mean, bootstrap.interval(mean, margins))
    return estimates


def _rank_figures(rows: pd.DataFrame) -> dict[str, Estimate]:
    ranks = rows["rank"].to_numpy()
    return _means(rows, {"mrr": 1 / ranks, "mean_rank": ranks} | {f"hits@{k}": ranks <= k for k in (1, 3, 10)})


def _paper_figures(tails: pd.DataFrame) -> dict[str, Estimate]:
    return _means(tails, {"hits@10": tails["paper_rank"] <= PAPER_TOP, "mean_rank": tails["paper_rank"]})


def _rank_auroc_figure(tails: pd.DataFrame, candidate_counts: pd.DataFrame) -> Estimate | None:
    parts = rank_auroc(tails["paper_rank"].to_numpy(), tails["weight"].sum(), candidate_counts)
    return _means(tails, {"auroc": parts}).get("auroc")


def _pair_figures(pairs: pd.DataFrame, pooled_hits: bool) -> dict[str, Estimate | None]:
    """The figures that set test edges against negatives. Each is a function of two histograms of scores."""
    is_edge, odds = pairs["is_edge"].to_numpy(), pairs["odds"].to_numpy()
    bootstrap, of_edges = _bootstrap(pairs), _bootstrap(pairs[is_edge])

    def estimate(curve: curves.Curve, scores: np.ndarray, cuts: np.ndarray, coarse_cuts: np.ndarray) -> Estimate | None:
        """The interval takes a thousand histograms, so it makes do with fewer bins than the value."""
        if is_edge.all():
            return None
        value = float(curve(curves.score_rows(scores, is_edge, cuts).sum(axis=0)[None])[0])
        margins = bootstrap.margins(curves.score_rows(scores, is_edge, coarse_cuts), lambda sums: curve(sums)[:, None])
        return Estimate(value, of_edges.interval(value, margins[:, 0]))

    every, quantiles, threshold = np.unique(odds), curves.quantile_cuts(odds), np.array([False])
    figures = {
        "auroc": estimate(curves.auroc, odds, every, quantiles),
        "auprc": estimate(curves.average_precision, odds, every, quantiles),
        "f1": estimate(curves.f1_of_top_bin, pairs["accepted"].to_numpy(), threshold, threshold),
    }
    if pooled_hits:
        enough = (~is_edge).sum() >= curves.POOLED_TOP
        cuts = curves.top_cuts(odds[~is_edge])
        figures[f"pooled_hits@{curves.POOLED_TOP}"] = estimate(curves.pooled_hits, odds, cuts, cuts) if enough else None
    return figures


def _calibration_figure(found: pd.DataFrame, expected: np.ndarray) -> Estimate | None:
    """The gap between expected and found test edges, summed over probability bins, for each test edge.

    The usual divisor, the number of candidates, would make any method look perfect: nearly all are false. Noise
    only ever adds to such a sum of gaps, so its interval reaches as far each way as noise can move the counts.
    """
    if found.empty:
        return None
    rows = histogram_rows(found["bin"].to_numpy(), len(expected)).multiply(found[["share"]].to_numpy()).tocsr()
    counts = rows.sum(axis=0)
    error = float(np.abs(expected - counts).sum() / counts.sum())
    moved = [np.abs(sums - counts).sum(axis=1) / counts.sum() for sums in _bootstrap(found).resampled_sums(rows)]
    noise = max(float(np.quantile(moved, 1 - 2 * TAIL, axis=1).max()), counts.sum() ** -0.5)
    return Estimate(error, [max(error - noise, 0.0), float(error + noise)])
