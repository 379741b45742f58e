"""The speed benchmarks' bookkeeping, and that they drive each peer so that it learns. No time is asserted."""

import math

import pytest

import hetlink
from tests.planted import DISEASES


@pytest.fixture
def peers(tmp_path, monkeypatch):
    monkeypatch.setenv("PYSTOW_HOME", str(tmp_path))  # PyKEEN makes its folders on import
    return pytest.importorskip("benchmarks.peers")


def test_the_mark_is_the_peers_best_and_its_time_the_soonest_of_any_setting(peers):
    theirs = {"quick": [(1, 0.10), (4, 0.195), (30, 0.18)], "slow": [(2, 0.05), (20, 0.20), (30, 0.19)]}
    row = peers.compare(theirs, [(0.5, 0.191), (2, 0.21), (3, 0.25)])
    assert list(row.values()) == ["slow", 0.20, 20, 2, 10, 8, 0.25]
    missed = peers.compare(theirs, [(0.5, 0.1)])
    assert (missed["hetlink s"], missed["times as fast"]) == (math.inf, 0)


@pytest.mark.parametrize("method", ["transe", "distmult", "complex"])
def test_both_rankers_agree(peers, planted, method):
    split = hetlink.split(planted, "planted", ["treats", "binds"], only=["treats", "binds"])
    row = peers.ranking.compare(peers.Flat(hetlink.Task.of(split.task())), method)
    count = max(folds.validation.shape[1] for folds in split.edges.values())
    assert row["equal ranks"] == f"{count} of {count}"


@pytest.mark.parametrize("peer", ["PyKEEN", "PyG"])
def test_a_peer_learns_a_planted_graph(peers, planted, peer):
    names = ["treats", "binds", "associates"]
    split = hetlink.split(planted, "planted", names, only=names)
    flat, steps = peers.Flat(hetlink.Task.of(split.task())), []

    def tick(scorers):
        steps.append(scorers)
        if len(steps) == 40:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        if peer == "PyG":
            peers.pyg_models._train(flat, "complex", 0.02, tick)
        else:
            peers.pykeen_models._train(flat, "transe", peers.pykeen_models.Setting(8, 4096, 0.03, 0.1), tick)
    chance = sum(1 / rank for rank in range(1, DISEASES + 1)) / DISEASES
    assert peers.Race(split, budget=0).mrr(steps[-1]) > 2 * chance
