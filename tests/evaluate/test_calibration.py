import numpy as np
import pytest
from scipy.special import expit, logit

from hetlink.evaluate.calibration import Calibration, calibrate, rebase
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.cold_nodes import calibrate_cold, carry_over, on_one_scale, with_warm_shift
from hetlink.evaluate.metrics import summarise
from hetlink.evaluate.outcome import Question, measure
from tests.evaluate.tables import Table, pairs


@pytest.mark.parametrize("bent", [lambda x: x, lambda x: np.minimum(x, 0.2 * x + 1.1)], ids=["straight", "bent"])
def test_calibration_recovers_planted_probabilities(bent):
    random = np.random.default_rng(0)
    scores = random.normal(size=(600, 500))
    missing = random.random(scores.shape) < expit(2 * scores - 5)
    validation = np.argwhere(missing & (random.random(scores.shape) < 1 / 3)).T
    fitted = calibrate(Table(bent(scores)), Candidates(scores.shape, pairs()), validation, found_share=1 / 3)
    probes = np.array([0, 1, 2, 2.5])
    assert fitted.log_odds(bent(probes)) == pytest.approx(2 * probes - 5, abs=0.3)
    assert 0.3 < fitted.threshold < 1.1


def test_rebased_probabilities_sum_to_the_edges_expected_to_be_missing():
    scores = np.random.default_rng(0).normal(size=(40, 30))
    candidates = Candidates(scores.shape, np.argwhere(scores > 1.5).T)
    rebased = rebase(Calibration(slopes=(2,)), Table(scores), candidates, missing_share=0.2)
    assert rebased.probability(scores[scores <= 1.5]).sum() == pytest.approx(candidates.known.shape[1] / 4, rel=1e-4)


def test_calibration_error_worked_by_hand():
    # Ten pairs at 0.5 hold three edges, not five; a thousand at 0.002 hold one, not two.
    scores = logit([[0.5] * 10 + [0.002] * 1000])
    question = Question(pairs((0, 0), (0, 1), (0, 2), (0, 10)), pairs((0, 11)))
    metrics = summarise(measure(Table(scores), Calibration(), [Candidates(scores.shape, pairs())], question))
    assert (metrics["calibration_error"], metrics["expected_edges"]) == pytest.approx((3 / 4, 7), rel=1e-5)


def test_a_large_sparse_relation_is_calibrated_on_the_sources_that_have_edges(monkeypatch):
    """A blind sample of 500 of these 50,000 sources would expect to see less than one validation edge."""
    monkeypatch.setattr("hetlink.evaluate.score_sample.SAMPLED_CELLS", 1)
    random = np.random.default_rng(0)
    scores = random.normal(size=(50_000, 20))
    edges = np.argwhere(random.random(scores.shape) < expit(2 * scores - 11)).T
    known, validation = edges[:, ::2], edges[:, 1::2]
    assert 40 < validation.shape[1] < 100
    scorer, candidates = Table(scores), Candidates(scores.shape, known)
    fitted = calibrate(scorer, candidates, validation, found_share=1)
    assert fitted.slopes[0] == pytest.approx(2, abs=0.5)
    rebased = rebase(fitted, scorer, candidates, missing_share=0.2)
    assert rebased.probability(scores.ravel()).sum() == pytest.approx(known.shape[1] / 4, rel=0.5)


@pytest.mark.parametrize("end", ["source", "target"])
def test_cold_nodes_are_promised_the_edges_that_they_lack_and_the_others_keep_their_share(end):
    """The scorer holds a node's lack of edges against it, as any method does that learns from degrees."""
    random = np.random.default_rng(0)
    merit = random.normal(size=(300, 400))
    edges = np.argwhere(random.random(merit.shape) < expit(2 * merit - 5)).T
    nodes = np.indices(merit.shape)[int(end == "target")]
    owner = nodes[tuple(edges)]
    validation, lacking = (owner >= 40) & (owner < 80), owner < 40
    before = Table(merit - 6 * (nodes < 80))
    fitted = calibrate_cold(before, Candidates(merit.shape, edges[:, owner >= 80]), edges[:, validation], end)

    after, candidates = Table(merit + 3 - 4 * (nodes < 40)), Candidates(merit.shape, edges[:, ~lacking])
    final = with_warm_shift(carry_over(fitted, before, after, candidates), after, candidates, missing_share=0.2)
    scores = on_one_scale(after, final, candidates).block(np.arange(300), np.arange(400))
    probabilities = final.probability(scores.ravel()).reshape(merit.shape) * candidates.mask(np.arange(300))
    assert probabilities[nodes < 40].sum() == pytest.approx(lacking.sum(), rel=0.2)
    assert probabilities[nodes >= 40].sum() == pytest.approx((~lacking).sum() / 4, rel=0.05)
