"""Retrieval, and leaving out hopeless pairs, against scoring and keeping every pair."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from scipy import sparse

from hetlink.evaluate import hopeless, top
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.highest import highest, highest_entries
from hetlink.evaluate.scorer import Scorer, oriented
from hetlink.evaluate.top import top_pairs
from hetlink.graph.sparse_rows import top_product
from tests.evaluate.tables import Table

SIZE, COUNT = 1500, 5


@pytest.fixture(autouse=True)
def every_relation_is_large(monkeypatch):
    monkeypatch.setattr(top, "SWEPT_PAIRS", 0)


@dataclass
class Hinted(Table):
    given_hints: list
    listed: list = field(default_factory=list)

    def hints(self):
        return self.given_hints

    def pairs(self, pairs):
        self.listed.append(pairs.shape[1])
        return self.scores[tuple(pairs)]


def planted(seed=0):
    """Scores that follow paths of one, two and three steps and both ends' popularity, though not linearly."""
    rng = np.random.default_rng(seed)
    a, b, c = (sparse.random_array((SIZE, SIZE), density=4 / SIZE, rng=rng, dtype=np.float32).tocsr() for _ in range(3))
    one, two, three = (np.log1p(9 * product.toarray()) for product in (c, a @ b, a @ c @ b))
    scores = np.maximum(one, two) + three / 2 + rng.normal(size=SIZE) / 4 + rng.normal(size=(SIZE, 1)) / 4
    known = np.concatenate([rng.integers(SIZE, size=(2, SIZE)), np.stack(c.nonzero())[:, ::2]], axis=1)
    return Hinted(scores.astype(np.float32), [(c,), (a.toarray(), b), (a, c, b)]), Candidates((SIZE, SIZE), known)


def lists(pairs, symmetric):
    """Each pair of each node's list, with its end."""
    ends = [("source", "target", "rank"), ("target", "source", "reverse_rank")]
    best = [pairs.loc[(pairs[rank] <= COUNT).fillna(False), [node, other]] for node, other, rank in ends]
    return {(end * (not symmetric), *pair) for end, rows in enumerate(best) for pair in rows.to_numpy().tolist()}


@pytest.mark.parametrize("choice", ["directed", "symmetric", "linked"])
def test_retrieval_finds_the_best_pairs_and_scores_few(choice):
    hinted, candidates = planted()
    symmetric = choice == "symmetric"
    candidates = replace(candidates, same_kind=symmetric, symmetric=symmetric)
    candidates = replace(candidates, allowed_targets=np.arange(SIZE) % 3 > 0) if choice == "linked" else candidates
    scorer = oriented(hinted, symmetric)
    found, recall = top_pairs(scorer, candidates, COUNT)
    exact, no_recall = top_pairs(scorer, candidates, COUNT, exact=True)
    wanted = lists(exact, symmetric)
    assert len(lists(found, symmetric) & wanted) >= 0.99 * len(wanted)
    assert recall >= 0.995 and no_recall is None
    assert 0 < sum(hinted.listed) < SIZE**2 / 8
    pairs = found[["source", "target"]].to_numpy().T
    assert candidates.holds(pairs).all()
    np.testing.assert_allclose(found["score"], scorer.pairs(pairs), atol=1e-6)
    assert len(np.unique(np.sort(pairs, axis=0) if symmetric else pairs, axis=1).T) == len(found)


def test_hints_that_mislead_end_in_scoring_every_pair():
    hinted, candidates = planted()
    hinted.given_hints = planted(seed=1)[0].given_hints
    found, recall = top_pairs(hinted, candidates, COUNT)
    assert recall is None and found.equals(top_pairs(hinted, candidates, COUNT, exact=True).pairs)


def test_popularity_alone_needs_no_hint():
    rng = np.random.default_rng(0)
    scorer = Hinted((rng.permutation(SIZE) + rng.permutation(SIZE)[:, None]).astype(np.float32), [])
    candidates = Candidates((SIZE, SIZE), rng.integers(SIZE, size=(2, 9 * SIZE)))
    found, exact = (top_pairs(scorer, candidates, COUNT, exact=exact) for exact in (False, True))
    assert found.recall == 1 and lists(found.pairs, False) == lists(exact.pairs, False)


@pytest.mark.parametrize("seed", range(4))
def test_the_highest_entries_equal_those_of_a_sort(seed):
    rng = np.random.default_rng(seed)
    left, right = (rng.integers(4, size=shape) * (rng.random(shape) < 0.3) for shape in ((40, 12), (12, 30)))
    product = (left @ right).astype(np.float32)
    np.testing.assert_equal(highest(product, 7), np.argsort(-product, axis=1, kind="stable")[:, :7])
    for found in (top_product(sparse.csr_array(left), sparse.csr_array(right), 7), highest_entries(product, 7)):
        np.testing.assert_equal(np.sort(found.toarray())[:, -7:], np.sort(product)[:, -7:])
        assert np.diff(found.indptr).max() == 7 and (found.data == product[found.nonzero()]).all()


def test_listed_pairs_get_the_scores_of_their_blocks():
    rng = np.random.default_rng(0)
    scores, pairs = rng.random((300, 40), dtype=np.float32), rng.integers([[300], [40]], size=(2, 900))
    np.testing.assert_equal(Scorer.pairs(Table(scores), pairs), scores[tuple(pairs)])


@pytest.mark.parametrize("symmetric", [False, True])
def test_leaving_out_hopeless_pairs_leaves_no_gap(symmetric):
    rng = np.random.default_rng(0)
    scores = np.exp(rng.normal(-11, 1.5, (200, 200)) + rng.normal(size=200) + rng.normal(size=(200, 1)))
    candidates = Candidates((200, 200), np.empty((2, 0), dtype=int), symmetric, symmetric)
    pairs = top_pairs(oriented(Table(scores), symmetric), candidates, 20).pairs
    is_kept = hopeless.worth_storing(pairs, 20, symmetric)
    assert is_kept[pairs["score"] >= 0.001].all() and is_kept.mean() < 0.6
    ranks = {}
    for source, target, rank, reverse_rank in pairs[is_kept].drop(columns="score").fillna(99).to_numpy().tolist():
        ranks.setdefault(("source", source), []).append(rank)
        ranks.setdefault(("source" if symmetric else "target", target), []).append(reverse_rank)
    for of_node in ranks.values():
        stored = sorted(rank for rank in of_node if rank <= 20)
        assert len(stored) >= 5 and stored == list(range(1, len(stored) + 1))
    assert len(ranks) == (200 if symmetric else 400)
