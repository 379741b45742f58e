import itertools

import numpy as np
import pandas as pd
import pytest

from hetlink.evaluate import scorer
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.confusion import class_metrics
from hetlink.evaluate.scorer import tabulated
from hetlink.evaluate.top import top_pairs
from tests.evaluate.tables import Table, pairs, random_case


@pytest.mark.parametrize(("seed", "count"), [(0, 1), (1, 2), (2, 3), (3, 12)])
def test_top_pairs_are_the_best_of_both_ends(seed, count, monkeypatch):
    monkeypatch.setattr(scorer, "BLOCK_CELLS", 40)
    scores, candidates, _ = random_case(seed, levels=10**6)
    every = pd.DataFrame(np.argwhere(candidates.mask(np.arange(12))), columns=["source", "target"])
    every["score"] = scores[every["source"], every["target"]]
    rank, reverse = (every.groupby(end)["score"].rank(ascending=False) for end in ("source", "target"))
    expected = every.assign(rank=rank, reverse_rank=reverse.where(reverse <= count))[np.minimum(rank, reverse) <= count]
    found = top_pairs(Table(scores), candidates, count).pairs.sort_values(["source", "target"])
    np.testing.assert_array_equal(found[expected.columns].astype(float), expected)


def test_a_symmetric_pair_is_listed_once_and_never_a_node_with_itself():
    scores = [[9, 8, 1, 2], [8, 9, 7, 3], [1, 7, 9, 0], [2, 3, 0, 9]]
    found = top_pairs(Table(scores), Candidates((4, 4), pairs((0, 1)), same_kind=True, symmetric=True), 1).pairs
    assert sorted(found[["source", "target", "rank"]].to_numpy().tolist()) == [[0, 3, 1], [1, 2, 1], [3, 1, 1]]


def test_class_metrics_worked_by_hand():
    metrics = class_metrics(np.array([0, 0, 1, 1, 1, 1]), np.array([0, 1, 1, 1, 1, 1]), ["a", "none"])
    assert metrics["confusion"] == [[1, 1], [0, 4]]
    assert metrics["precision"] == pytest.approx((2 * 1 + 4 * 0.8) / 6)
    assert metrics["f1"] == pytest.approx((2 * 2 / 3 + 4 * 8 / 9) / 6)
    assert metrics["macro"]["f1"] == pytest.approx((2 / 3 + 8 / 9) / 2)


@pytest.mark.parametrize("shape", [(7, 30), (30, 7), (9, 9)])
def test_a_table_gives_any_block_of_its_scorer(shape, monkeypatch):
    monkeypatch.setattr("hetlink.evaluate.scorer.BLOCK_CELLS", 64)
    rng = np.random.default_rng(0)
    scorer = Table(rng.integers(99, size=shape))
    table = tabulated(scorer, shape)
    for counts in itertools.product(*((2, size) for size in shape)):
        nodes = [rng.permutation(size)[:count] for size, count in zip(shape, counts, strict=True)]
        assert np.array_equal(table.block(*nodes), scorer.block(*nodes))
    assert tabulated(table, shape) is table
    assert tabulated(scorer, shape, most_cells=shape[0] * shape[1] - 1) is scorer
