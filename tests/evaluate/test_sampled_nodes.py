"""Figures from a sample of nodes against those from all."""

from dataclasses import replace

import numpy as np
import pytest

from hetlink.evaluate import outcome, score_sample
from hetlink.evaluate.calibration import Calibration
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.metrics import summarise
from hetlink.evaluate.node_sample import draw_weights
from hetlink.evaluate.outcome import Question, measure
from hetlink.evaluate.score_sample import sample_scores
from tests.evaluate.tables import Table, pairs


def test_a_draw_worked_by_hand():
    """The largest is certain. The other two draws are shared among six nodes of one size."""
    weights = draw_weights(np.array([1, 1, 0, 50, 1, 1, 1, 1]), 3)
    assert weights[3] == 1 and weights[2] == 0 and sorted(weights)[-3:] == pytest.approx([1, 3, 3])
    assert weights.sum() == pytest.approx(7)
    assert draw_weights(np.array([2, 0, 1]), 2).tolist() == [1, 0, 1]


def hubs_rank_worse(shape, seed):
    """So an unweighted sample that favours them would be far off."""
    rng = np.random.default_rng(seed)
    degrees = rng.zipf(1.8, shape[0]).clip(max=60)
    test = np.unique([np.arange(shape[0]).repeat(degrees), rng.integers(shape[1], size=degrees.sum())], axis=1)
    scores = rng.normal(-8, 1, shape).astype(np.float32)
    scores[tuple(test)] += np.where(degrees[test[0]] < 5, 4, 1)
    return Table(scores), Candidates(shape, pairs()), Question(test, rng.integers(shape, size=(500, 2)).T)


def test_sampled_figures_hold_the_exact_ones_alone_and_pooled(monkeypatch):
    monkeypatch.setattr(outcome, "RANKED_CELLS", 0)
    monkeypatch.setattr(outcome, "LEAST_ASKERS", 400)
    relations = [hubs_rank_worse((3000, 700), 0), hubs_rank_worse((300, 30), 1)]
    sampled, exact = (
        [measure(scorer, Calibration(), [c], replace(asked, exact=exact))[0] for scorer, c, asked in relations]
        for exact in (False, True)
    )
    for count in (1, 2):
        ours, true = summarise(sampled[:count]), summarise(exact[:count])
        for end in ("filtered", "heads", "both_ends"):
            low, high = ours["intervals"][end]["mrr"]
            assert low < true[end]["mrr"] < high and ours[end]["mrr"] == pytest.approx(true[end]["mrr"], abs=0.025)
            assert ours["questions"][end]["sampled"] and not true["questions"][end]["sampled"]
        assert ours["rank_auroc"] == pytest.approx(true["rank_auroc"], abs=0.01)
        assert ours["expected_edges"] == pytest.approx(true["expected_edges"], rel=0.1)
        assert (ours["test_edges"], ours["auroc"]) == (true["test_edges"], true["auroc"])
    assert sampled[0].tails["asker"].nunique() == 400
    assert not summarise(sampled[1:])["questions"]["filtered"]["sampled"]


def test_a_sample_of_scores_stands_for_all_candidates(monkeypatch):
    monkeypatch.setattr(score_sample, "WHOLE_CELLS", 0)
    monkeypatch.setattr(score_sample, "SAMPLED_CELLS", 0)
    rng = np.random.default_rng(0)
    degrees = rng.zipf(2, 4000).clip(max=50) * (rng.random(4000) < 0.2)
    scores = (rng.normal(size=(4000, 500)) + np.log(0.05 + degrees[:, None])).astype(np.float32)
    sample = sample_scores(Table(scores), Candidates(scores.shape, pairs()), degrees)
    assert np.count_nonzero(sample.source_weights) == 400
    assert sample.weights.sum() == pytest.approx(scores.size, rel=0.03)
    assert sample.weights @ np.exp(sample.scores) == pytest.approx(np.exp(scores).sum(), rel=0.05)
