"""The speed benchmarks' bookkeeping, and that they drive each peer so that it learns. No time is asserted."""

import pytest
import torch

import hetlink
from tests.embed.graphs import BINDS, TREATS, make_task
from tests.planted import DISEASES


@pytest.fixture
def peers(tmp_path, monkeypatch):
    monkeypatch.setenv("PYSTOW_HOME", str(tmp_path))  # PyKEEN makes its folders on import
    return pytest.importorskip("benchmarks.peers")


def test_the_mark_is_the_peers_best_and_a_ratio_the_median_of_the_seeds(peers):
    theirs = [[(1, 0.10), (4, 0.195), (30, 0.18)], [(2, 0.05), (20, 0.20), (50, 0.19)]]
    ours = [[(0.5, 0.191), (2, 0.21)], [(0.5, 0.1), (1, 0.2)], [(0.5, 0.1)]]
    row = peers.compare([peers.Heat(theirs, curve, 0.25, 0.12) for curve in ours])
    assert list(row.values()) == [3, 3, 3, 50, 0.12, 0.20, 0.25, 20, 2, 10, 4, "10.0, 20.0, 0.0"]


def test_a_peer_below_the_degree_baseline_gives_no_ratio(peers):
    row = peers.compare([peers.Heat([[(1, 0.10), (30, 0.11)]], [(0.5, 0.2)], 0.25, 0.12)])
    assert (row["stopped improving"], row["peer's MRR"], row["times as fast"]) == (0, 0.11, "")


def test_a_seed_on_which_the_peer_learned_keeps_its_own_ratio(peers):
    learned, failed = peers.Heat([[(30, 0.13)]], [(2, 0.2)], 0.25, 0.12), peers.Heat([[(30, 0.11)]], [], 0.25, 0.12)
    row = peers.compare([learned, failed])
    assert (row["passed degree"], row["times as fast"], row["each seed"]) == (1, "", "15.0, none")


@pytest.mark.parametrize(
    ("curve", "has_stopped"),
    [
        ([(1, 0.2), (30, 0.2)], False),
        ([(1, 0.2), (31, 0.2019)], True),
        ([(1, 0.1), (60, 0.1)], False),  # below the baseline
        ([(1, 0.1), (61, 0.1)], True),
        ([(1, 0.1), (90, 0.2), (130, 0.15)], False),
        ([(1, 0.1), (90, 0.2), (136, 0.15)], True),
        ([(1, 0.2), (20, 0.2014), (40, 0.2028)], False),  # small gains add up
    ],
)
def test_the_patience_rule(peers, curve, has_stopped):
    assert peers.race.has_stopped_improving(curve, baseline_mrr=0.12) == has_stopped


def test_the_quick_scores_of_every_pykeen_model_are_its_own(peers):
    flat, nodes = peers.Flat(make_task([TREATS, BINDS])[0]), torch.arange(20)
    for method in peers.pykeen_models.MODELS:
        model = peers.pykeen_models.build(flat, method, seed=0)
        own = model.predict_t(torch.stack([nodes, torch.ones_like(nodes)], dim=1), tails=nodes + 30).detach()
        quick = peers.pykeen_scores.score(model, nodes, 1, nodes + 30)
        assert (quick - own).abs().max() < own.std() / 1000, method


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
            peers.pyg_models.train(flat, "complex", 0.02, tick)
        else:
            peers.pykeen_models.train(flat, "transe", peers.pykeen_models.Setting(8, 4096, 0.03, 0.1), 0, tick)
    chance = sum(1 / rank for rank in range(1, DISEASES + 1)) / DISEASES
    assert peers.Race(split).mrr(steps[-1]) > 2 * chance
