import numpy as np
import pytest
from scipy.stats import bootstrap

from hetlink.evaluate.calibration import Calibration
from hetlink.evaluate.intervals import Bootstrap
from hetlink.evaluate.metrics import summarise
from hetlink.evaluate.outcome import Question, measure
from hetlink.evaluate.significance import paired_test
from tests.evaluate.tables import Table, random_case


def interval(values, askers, other_ends):
    resampler = Bootstrap(askers, other_ends)
    return resampler.interval(values.mean(), resampler.mean_margins(values[:, None], np.ones(len(values)))[:, 0])


def clustered_hits(random, nodes, edges_each):
    """Each node has a chance of its own, and the chances average a half."""
    owners = np.repeat(np.arange(nodes), edges_each)
    return 1.0 * (random.random(len(owners)) < random.beta(0.5, 0.5, nodes)[owners]), owners


@pytest.mark.parametrize("nodes", [100, 2000])
def test_an_interval_equals_scipys_bootstrap_of_the_nodes_whichever_end_they_are_at(nodes):
    hits, owners = clustered_hits(np.random.default_rng(0), nodes, 10)
    theirs = bootstrap([hits.reshape(nodes, 10).mean(axis=1)], np.mean, n_resamples=999, method="percentile", rng=0)
    for ends in ((owners, np.arange(len(hits))), (np.arange(len(hits)), owners)):
        assert np.diff(interval(hits, *ends)) == pytest.approx(np.diff(theirs.confidence_interval), rel=0.15)


@pytest.mark.parametrize("nodes", [6, 40])
def test_intervals_hold_the_true_value_95_times_in_100(nodes):
    random, held = np.random.default_rng(0), 0
    for _ in range(300):
        hits, owners = clustered_hits(random, nodes, 12)
        low, high = interval(hits, owners, np.arange(len(hits)))
        held += low <= 0.5 <= high
    assert 0.91 < held / 300 < 0.99


def test_three_hits_of_three_are_not_certain():
    assert interval(np.ones(3), np.arange(3), np.arange(3)) == pytest.approx([0.292, 1], abs=0.001)  # Clopper-Pearson


@pytest.mark.parametrize("seed", range(5))
def test_every_figure_lies_in_an_interval_of_the_same_key(seed):
    scores, candidates, test = random_case(seed, shape=(14, 14))
    question = Question(test, np.argwhere(candidates.without(test).mask(np.arange(14))).T)
    metrics = summarise(measure(Table(scores), Calibration(threshold=2), [candidates], question), pooled_hits=True)

    def check(figures, intervals):
        for name, figure in figures.items():
            if isinstance(figure, dict):
                check(figure, intervals[name])
            elif not name.endswith("edges"):
                assert intervals[name][0] <= figure <= intervals[name][1], name
                assert intervals[name][0] < intervals[name][1], name

    check(
        {name: figure for name, figure in metrics.items() if name not in ("intervals", "questions")},
        metrics["intervals"],
    )


def test_pooled_relations_share_the_nodes_of_a_kind():
    scores, candidates, test = random_case(0)
    drugs, genes = (
        measure(Table(scores), Calibration(), [candidates], Question(test, test, (kind, "Disease")))
        for kind in ("Drug", "Gene")
    )
    nodes = [summarise(outcomes)["questions"] for outcomes in (drugs, drugs + genes)]
    assert nodes[1]["filtered"]["nodes"] == 2 * nodes[0]["filtered"]["nodes"]
    assert nodes[1]["heads"]["nodes"] == nodes[0]["heads"]["nodes"]


def test_the_paired_test_worked_by_hand():
    """One method wins every edge of four nodes. Two of the 16 ways to swap nodes give as large a difference."""
    askers = np.repeat(np.arange(4), 50)
    test = paired_test(np.ones(200), np.full(200, 20), askers, np.arange(200))
    assert (test["mrr"]["difference"], test["hits@10"]["difference"]) == pytest.approx((0.95, 1))
    assert test["mrr"]["p"] == pytest.approx(2 / 16, abs=0.02)


def test_the_paired_test_sees_a_small_steady_gain_and_not_one_that_varies_by_node():
    random, askers, false_alarms = np.random.default_rng(0), np.repeat(np.arange(30), 20), 0
    ranks, others = random.integers(2, 100, size=600), np.arange(600)
    assert paired_test(ranks - 1, ranks, askers, others)["mrr"]["p"] < 0.001
    for _ in range(200):
        first, second = (random.integers(1, 30, size=30)[askers] for _ in range(2))
        false_alarms += paired_test(first, second, askers, others)["mrr"]["p"] < 0.05
    assert false_alarms / 200 < 0.09
