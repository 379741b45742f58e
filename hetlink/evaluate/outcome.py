"""Scores and ranks one relation's test edges. The metrics are summaries of this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hetlink.evaluate.calibration import Calibration
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.ranking import Ranks
from hetlink.evaluate.score_sample import ScoreSample
from hetlink.evaluate.scorer import PairScores, Reversed, Scorer, sweep

PROBABILITY_BINS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8)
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


@dataclass(frozen=True)
class Outcome:
    """What the test edges showed.

    `tails` has a row for each time a source was asked for a target, and `heads` for the reverse. A symmetric edge
    is asked for from both ends, in both. An edge with no rival, that is no false candidate, has no row. The columns:

    - `edge`, its place among the test edges; `asker` and `other_end`, its nodes;
    - `rank` (filtered), `paper_rank`, `rivals`;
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
    candidate_counts: np.ndarray  # of each asker of `tails`


def measure(scorer: Scorer, calibration: Calibration, choices: Sequence[Candidates], asked: Question) -> list[Outcome]:
    """An outcome for each choice of the nodes to rank, from one pass over the scores."""
    # The probabilities are about all candidates, even where fewer are ranked.
    every = replace(choices[0], allowed_sources=None, allowed_targets=None)
    calibrated_on, test = asked.calibrated_on or every, asked.test
    listed = np.concatenate([test, asked.negatives], axis=1)
    scores, sample = PairScores(listed), ScoreSample(calibrated_on)
    tail_ranks = head_ranks = [Ranks(test, candidates) for candidates in choices]
    sweep(scorer, np.arange(every.shape[0]), every.shape[1], scores, sample, *tail_ranks)
    if asked.heads and not every.symmetric:
        head_ranks = [Ranks(test[::-1], candidates.reversed()) for candidates in choices]
        sweep(Reversed(scorer), head_ranks[0].sources, every.shape[0], *head_ranks)

    is_novel = np.ones(test.shape[1], dtype=bool) if asked.is_novel is None else asked.is_novel
    pairs = pd.DataFrame({"asker": listed[0], "other_end": listed[1]}).assign(
        is_edge=np.arange(listed.shape[1]) < test.shape[1],
        odds=calibration.log_odds(scores.scores),
        accepted=scores.scores >= calibration.threshold,
        novel=np.pad(is_novel, (0, asked.negatives.shape[1])),
    )
    found, expected = _found_and_expected(calibration, calibrated_on, sample, test, scores.scores[: test.shape[1]])
    outcomes = []
    for from_sources, from_targets in zip(tail_ranks, head_ranks, strict=True):
        tails = _rows(from_sources, every, is_novel, is_asked=asked.tails)
        heads = _rows(from_targets, every.reversed(), is_novel, is_asked=asked.heads)
        counts = from_sources.candidate_counts[tails["asker"].unique()]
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
        candidate_counts=np.concatenate([outcome.candidate_counts for outcome in outcomes]),
    )


def _rows(ranks: Ranks, candidates: Candidates, is_novel: np.ndarray, *, is_asked: bool) -> pd.DataFrame:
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
    found = pd.DataFrame({"asker": edges[0], "other_end": edges[1], "bin": bins, "share": share})
    probabilities = calibration.probability(sample.scores)
    expected = np.bincount(
        np.digitize(probabilities, PROBABILITY_BINS), share * sample.weights * probabilities, len(PROBABILITY_BINS) + 1
    )
    return found[candidates.holds(edges)], expected
