"""A job that cannot fit is refused before it trains."""

import pytest

import hetlink
from hetlink.errors import InputError
from hetlink.pipeline import limits
from tests.planted import DISEASES, DRUGS, snapshot


@pytest.fixture
def untrainable(monkeypatch):
    monkeypatch.setattr("hetlink.graph.folds.Split.task", lambda *_: pytest.fail("training began"))


@pytest.mark.parametrize("job", [hetlink.run, hetlink.classify])
def test_vectors_that_exceed_memory_are_refused(planted, untrainable, job):
    # 138 nodes, 20 bytes a number
    with pytest.raises(InputError, match="at least 27,600 GB.*Lower the width"):
        job(planted, "planted", "treats", "transe", hyperparameters={"width": 10**10})


def test_too_many_pairs_are_refused(planted, untrainable, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAIRS", DRUGS * DISEASES - 1)
    with pytest.raises(InputError, match="treats has 1,800 candidate pairs. The limit is 1,799"):
        hetlink.run(planted, "planted", "treats", "degree")


def test_too_many_predictions_are_refused_and_nothing_is_written(planted, untrainable, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PREDICTIONS", 2 * (DRUGS + DISEASES) - 1)
    before = snapshot(planted)
    with pytest.raises(InputError, match="up to 180 predictions"):
        hetlink.run(planted, "planted", "treats", "degree", top_k=2)
    assert snapshot(planted) == before
