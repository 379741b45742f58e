"""Nodes that have lately been gaining edges."""

from dataclasses import replace

import numpy as np
import pytest

from hetlink.embed.ensemble import Ensemble
from hetlink.embed.ensemble.recency import USUAL_WEIGHT, Trend
from tests.embed.ensemble.tasks import TREATS, all_scores, graph_of, ranks, task_of

SIZES = {"Drug": 1000, "Disease": 200}
FASHION = np.where(np.arange(200) < 20, 12, 1) / 420  # each disease's share of the edges since 2021


def dated(batches, relation=TREATS, **fields):
    """A task from the edges of each year."""
    years = np.repeat(list(batches), [edges.shape[1] for edges in batches.values()])
    edges, first = np.unique(np.concatenate(list(batches.values()), axis=1), axis=1, return_index=True)
    task = task_of(SIZES, {relation: edges}, relation, split_kind="time", dated_by="year", **fields)
    task.graph[relation].attributes = {"year": years[first].tolist()}
    return task


def drawn(seed, count, shares=None, drugs=1000):
    rng = np.random.default_rng(seed)
    return np.stack([rng.integers(drugs, size=count), rng.choice(200, count, p=shares)])


def trend_of(task):
    return Trend.fit(graph_of(task), "year")


def test_a_shift_equals_a_case_worked_by_hand():
    task = dated({2020: np.array([[0, 1, 2], [0, 0, 1]]), 2021: np.array([[0], [1]])})
    sources, targets = Trend("year", source_weight=-1, target_weight=2).shifts(graph_of(task))
    np.testing.assert_allclose(sources[:4], -np.log([2 / 1.5, 1 / 1.25, 1 / 1.25, 1]), atol=1e-6)
    np.testing.assert_allclose(targets[:3], 2 * np.log([1 / 1.5, 2 / 1.5, 1]), atol=1e-6)


def test_three_dates_tell_a_lasting_trend_from_none():
    lasting = trend_of(dated({2020: drawn(0, 9000), 2021: drawn(1, 1000, FASHION), 2022: drawn(2, 1000, FASHION)}))
    none = trend_of(dated({2020: drawn(0, 9000), 2021: drawn(1, 1000, FASHION), 2022: drawn(2, 1000)}))
    assert lasting.target_weight > 0.7
    assert max(map(abs, (lasting.source_weight, none.source_weight, none.target_weight))) < 0.2


def test_with_two_dates_the_end_that_was_curated_in_a_batch_has_no_trend_whichever_it_is():
    batches = {2020: drawn(0, 9000), 2021: drawn(1, 1000, FASHION, drugs=40)}
    assert trend_of(dated(batches)) == Trend("year", 0, USUAL_WEIGHT)
    turned = {year: edges[::-1] for year, edges in batches.items()}
    assert trend_of(dated(turned, ("Disease", "treated by", "Drug"))) == Trend("year", USUAL_WEIGHT, 0)


@pytest.mark.parametrize("recent", [{}, {2021: drawn(1, 100, FASHION)}])
def test_one_date_or_a_few_recent_edges_give_no_trend(recent):
    assert trend_of(dated({2020: drawn(0, 9000)} | recent)) == Trend()


def test_a_trend_raises_the_edges_to_come_in_rows_in_listed_pairs_and_once_saved():
    """The fashionable diseases had few edges before, so their degrees are now the usual ones."""
    before = np.where(FASHION.min() < FASHION, 1, 3) / 560
    task = dated({2019: drawn(0, 9000, before), 2021: drawn(1, 600, FASHION), 2022: drawn(2, 600, FASHION)})
    future = np.unique(drawn(3, 600, FASHION), axis=1)
    task = replace(task, validation={TREATS: future[:, task.candidates(TREATS).holds(future)]})
    model = Ensemble(members=1, features=4).fit(task)
    scores, with_trend = all_scores(model, task), np.median(ranks(model, task))
    np.testing.assert_allclose(model.scorer(task.graph, TREATS).pairs(future), scores[tuple(future)], atol=1e-3)
    np.testing.assert_array_equal(all_scores(Ensemble().load_state_dict(model.state_dict()), task), scores)
    model.learned[TREATS] = replace(model.learned[TREATS], trend=Trend())
    assert with_trend < 25 < 50 < np.median(ranks(model, task))
