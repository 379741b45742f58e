"""Scores and ranks one relation's test edges. The metrics are summaries of this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hetlink.evaluate.calibration import Calibration
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.node_sample import draw_weights
from hetlink.evaluate.ranking import Ranks
from hetlink.evaluate.score_sample import WHOLE_CELLS, ScoreSample, sampled_sources
from hetlink.evaluate.scorer import Reversed, Scorer, score_pairs, sweep, tabulated

PROBABILITY_BINS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8)
# From each end, a sample of the nodes asks once their candidates are more than so many, and they too.
RANKED_CELLS, LEAST_ASKERS = 1 << 26, 1000
NODES_PER_KIND = 1 << 32  # room for each kind, when the nodes of several are numbered together


@dataclass(frozen=True)
class Question:
    """What to measure: a relation's test edges and negatives, each [2, n]."""

    test: np.ndarray
    negatives: np.ndarray
    kinds: tuple[str, str] = ("source", "target")
    is_novel: np.ndarray | None = None  # for each test edge; None counts them all
    tails: bool = True  # whether to rank each source's targets
    heads: bool = True  # and each target's sources
    calibrated_on: Candidates | None = None  # the pairs that test edges were taken from, if not all candidates
    exact: bool = False  # rank every test edge, however large the relation


@dataclass(frozen=True)
class Outcome:
    """What the test edges showed.

    `tails` has a row for each time a source was asked for a target, and `heads` for the reverse. A symmetric edge
    is asked for from both ends, in both. An edge with no rival, that is no false candidate, has no row. The columns:

    - `edge`, its place among the test edges; `asker` and `other_end`, its nodes;
    - `rank` (filtered), `paper_rank`, `rivals`;
    - `weight`, how many edges it stands for: 1 unless only a sample of the nodes asked;
    - `cold`, whether the asker has no known edge of the relation; `novel`; `mirrored`, a symmetric edge's second row.
    """

    kinds: tuple[str, str]
    tails: pd.DataFrame
    heads: pd.DataFrame
    both_ends: pd.DataFrame  # each test edge twice, once from each end
    pairs: (
        pd.DataFrame
    )  # the test edges, then the negatives: `asker`, `other_end`, `is_edge`, `odds`, `accepted`, `novel`
    found: pd.DataFrame  # the test edges again, with the `bin` of their probability
    expected: np.ndarray  # how many of those the probabilities promise in each bin
    candidate_counts: pd.DataFrame  # the `count` of each asker of `tails`, and its `weight`


def ready_for(scorer: Scorer, candidates: Candidates, test: np.ndarray) -> Scorer:
    """The scorer, as a table if ranking these edges from both ends would score most pairs anyway."""
    rows, columns = candidates.shape
    sources, targets = (len(np.unique(nodes)) for nodes in candidates.directed(test))
    is_most = sources * columns + targets * rows + WHOLE_CELLS >= rows * columns
    return tabulated(scorer, candidates.shape) if is_most else scorer


def measure(scorer: Scorer, calibration: Calibration, choices: Sequence[Candidates], asked: Question) -> list[Outcome]:
    """An outcome for each choice of the nodes to rank, from one pass over the scores."""
    # The probabilities are about all candidates, even where fewer are ranked.
    every = replace(choices[0], allowed_sources=None, allowed_targets=None)
    calibrated_on, test = asked.calibrated_on or every, asked.test
    tail_weights = head_weights = _asker_weights(every, test, asked.exact)
    is_untested = calibrated_on.sources() & (np.bincount(every.directed(test)[0], minlength=every.shape[0]) == 0)
    sample = ScoreSample(calibrated_on, tail_weights + sampled_sources(is_untested, every.degrees(), every.shape[1]))
    tail_ranks = head_ranks = [Ranks(test, candidates) for candidates in choices]
    sweep(scorer, np.flatnonzero(sample.source_weights), every.shape[1], sample, *tail_ranks)
    if asked.heads and not every.symmetric:
        head_weights = _asker_weights(every.reversed(), test[::-1], asked.exact)
        head_ranks = [Ranks(test[::-1], candidates.reversed()) for candidates in choices]
        sweep(Reversed(scorer), np.flatnonzero(head_weights), every.shape[0], *head_ranks)

    listed = np.concatenate([test, asked.negatives], axis=1)
    scores = score_pairs(scorer, listed)
    is_novel = np.ones(test.shape[1], dtype=bool) if asked.is_novel is None else asked.is_novel
    pairs = pd.DataFrame({"asker": listed[0], "other_end": listed[1]}).assign(
        is_edge=np.arange(listed.shape[1]) < test.shape[1],
        odds=calibration.log_odds(scores),
        accepted=scores >= calibration.threshold,
        novel=np.pad(is_novel, (0, asked.negatives.shape[1])),
    )
    found, expected = _found_and_expected(calibration, calibrated_on, sample, test, scores[: test.shape[1]])
    outcomes = []
    for from_sources, from_targets in zip(tail_ranks, head_ranks, strict=True):
        tails = _rows(from_sources, tail_weights, every, is_novel, is_asked=asked.tails)
        heads = _rows(from_targets, head_weights, every.reversed(), is_novel, is_asked=asked.heads)
        askers = tails["asker"].unique()
        counts = pd.DataFrame({"count": from_sources.candidate_counts[askers], "weight": tail_weights[askers]})
        both_ends = tails if every.symmetric else pd.concat([tails, _turned(heads)], ignore_index=True)
        outcomes.append(Outcome(asked.kinds, tails, heads, both_ends, pairs, found, expected, counts))
    return outcomes


def pooled(outcomes: Sequence[Outcome]) -> Outcome:
    """Several relations' outcomes as one, in which a node has one number whatever relation it is in."""
    kinds = list(dict.fromkeys(kind for outcome in outcomes for kind in outcome.kinds))

    def joined(table: str) -> pd.DataFrame:
        parts = []
        for outcome in outcomes:
            source_start, target_start = (kinds.index(kind) * NODES_PER_KIND for kind in outcome.kinds)
            starts = (target_start, source_start) if table == "heads" else (source_start, target_start)
            rows = getattr(outcome, table)
            parts.append(rows.assign(asker=rows["asker"] + starts[0], other_end=rows["other_end"] + starts[1]))
        return pd.concat(parts, ignore_index=True)

    return replace(
        outcomes[0],
        **{table: joined(table) for table in ("tails", "heads", "both_ends", "pairs", "found")},
        expected=np.sum([outcome.expected for outcome in outcomes], axis=0),
        candidate_counts=pd.concat([outcome.candidate_counts for outcome in outcomes]),
    )


def _asker_weights(candidates: Candidates, test: np.ndarray, exact: bool) -> np.ndarray:
    """How many of the sources with test edges each stands for. The draw is the same for every scorer."""
    edge_counts = np.bincount(candidates.directed(test)[0], minlength=candidates.shape[0])
    return draw_weights(
        edge_counts, len(edge_counts) if exact else max(LEAST_ASKERS, RANKED_CELLS // candidates.shape[1])
    )


def _rows(
    ranks: Ranks, asker_weights: np.ndarray, candidates: Candidates, is_novel: np.ndarray, *, is_asked: bool
) -> pd.DataFrame:
    askers, answers = ranks.edges
    edges = ranks.order % len(is_novel)
    rows = pd.DataFrame(
        {
            "edge": edges,
            "asker": askers,
            # Both rows of a symmetric edge name the same end here, so that they are resampled together.
            "other_end": np.minimum(askers, answers) if candidates.symmetric else answers,
            "rank": ranks.filtered,
            "paper_rank": ranks.paper,
            "rivals": ranks.rivals,
            "weight": asker_weights[askers] if is_asked else 0.0,
            "cold": candidates.degrees()[askers] == 0 if is_asked else False,
            "novel": is_novel[edges],
            "mirrored": ranks.order >= len(is_novel),
        }
    )
    return rows[(ranks.rivals > 0) & is_asked].reset_index(drop=True)


def _turned(heads: pd.DataFrame) -> pd.DataFrame:
    """With the source as `asker`, so that an edge's two ranks are resampled together."""
    return heads.rename(columns={"asker": "other_end", "other_end": "asker"})


def _found_and_expected(
    calibration: Calibration, candidates: Candidates, sample: ScoreSample, test: np.ndarray, test_scores: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """The sample meets a symmetric pair from both ends, so each of its edges is found twice, as a half."""
    edges, share = candidates.directed(test), 0.5 if candidates.symmetric else 1.0
    bins = np.digitize(calibration.probability(np.resize(test_scores, edges.shape[1])), PROBABILITY_BINS)
    shares = share * sample.source_weights[edges[0]]
    found = pd.DataFrame({"asker": edges[0], "other_end": edges[1], "bin": bins, "share": shares})
    probabilities = calibration.probability(sample.scores)
    expected = np.bincount(
        np.digitize(probabilities, PROBABILITY_BINS), share * sample.weights * probabilities, len(PROBABILITY_BINS) + 1
    )
    return found[candidates.holds(edges) & (shares > 0)], expected
