import numpy as np
import pytest
from scipy.special import expit

from hetlink.evaluate.calibration import Calibration, calibrate, rebase
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.metrics import calibration_error
from tests.evaluate.tables import Table, pairs


@pytest.mark.parametrize("bent", [lambda x: x, lambda x: np.minimum(x, 0.2 * x + 1.1)], ids=["straight", "bent"])
def test_calibration_recovers_planted_probabilities(bent):
    random = np.random.default_rng(0)
    scores = random.normal(size=(600, 500))
    missing = random.random(scores.shape) < expit(2 * scores - 5)
    validation = np.argwhere(missing & (random.random(scores.shape) < 1 / 3)).T
    negatives = random.permutation(np.argwhere(~missing))[: validation.shape[1]].T
    fitted = calibrate(Table(bent(scores)), Candidates(scores.shape, pairs()), validation, negatives, found_share=1 / 3)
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
    true_odds = np.array([0, 0, 0, np.log(0.002 / 0.998)])
    assert calibration_error(true_odds, np.array([0.5, 0.002]), np.array([10, 1000])) == pytest.approx(3 / 4)
