"""Reasons, objections, strengths and ranges, worked by hand."""

import numpy as np
import pytest

from hetlink.explain.adjacency import Edge
from hetlink.explain.digits import probability_text
from hetlink.explain.findings import Estimate
from hetlink.explain.list_habits import ListHabits, score_noise, top_shares
from hetlink.explain.objections import Objections
from hetlink.explain.reasons import bridge_reasons, partner_reason
from hetlink.explain.wording import path_text
from hetlink.graph.steps import Step
from tests.explain.graphs import adjacency_of, node, pharmacy

TREATS = Step(("Drug", "treats", "Disease"), True)


def test_a_reason_counts_what_is_shared():
    edges = [(f"Drug:{drug}", "causes", f"SideEffect:s{i}") for drug in ("new", "old") for i in range(41)]
    edges += [(f"Drug:{drug}", "binds", f"Gene:g{i}") for drug in ("new", "old") for i in range(6)]
    edges += [("Drug:other", "causes", f"SideEffect:s{i}") for i in range(40)]
    edges += [("Drug:old", "treats", "Disease:x"), ("Disease:x", "associates", "Gene:g2")]
    adjacency = adjacency_of(edges)
    pair, old = Edge(node(adjacency, "Drug:new"), TREATS, node(adjacency, "Disease:x")), node(adjacency, "Drug:old")
    reason = partner_reason(adjacency, pair, False, [old])
    assert reason.summary == "new shares 41 side effects (causes) and 6 genes (binds) with old, which treats x."
    assert path_text(adjacency, reason.example) == "new -causes-> s40 <-causes- old -treats-> x"
    assert reason.edges == (pair._replace(start=old),)
    assert [bridge.summary for bridge in bridge_reasons(adjacency, pair)] == [
        "new (binds) and x (associates) share 1 gene: g2."
    ]


def test_what_speaks_against_a_pair():
    """`eases` never goes with `treats`, and `tried` mostly does."""
    edges = pharmacy() + [(f"Drug:drug{i}_0", "eases", f"Disease:disease{(i + 1) % 8}") for i in range(8)]
    edges += [(f"Drug:drug{i}_1", "tried", f"Disease:disease{i}") for i in range(8)]
    edges += [("Drug:drug0_1", "tried", "Disease:disease5"), ("Drug:drug2_3", "NOT_treats", "Disease:disease5")]
    edges += [
        ("Drug:drug1_1", "treats", "Disease:Crohn's disease"),
        ("Drug:drug4_0", "causes", "Effect:Disease, Crohn"),
    ]
    adjacency = adjacency_of(edges, ["interacts", "resembles"], denials=["NOT_treats"])
    objections = Objections(adjacency, TREATS, adjacency.denials)

    def against(drug, disease):
        return objections.against(node(adjacency, f"Drug:{drug}"), node(adjacency, f"Disease:{disease}"))

    assert against("drug2_3", "disease5") == ["known negative: drug2_3 NOT_treats disease5"]
    assert against("drug2_2", "disease5") == ["known negative of a near-copy: drug2_3 NOT_treats disease5"]
    assert against("drug0_0", "disease1") == ["drug0_0 eases disease1 instead"]
    assert against("drug4_0", "Crohn's disease") == ["drug4_0 causes Disease, Crohn (effect)"]
    assert against("drug0_1", "disease5") == against("drug4_1", "Crohn's disease") == []


@pytest.mark.parametrize(
    ("score", "prior", "strength", "words"),
    [
        (0.3, 0.01, "strong", "30 times its prior"),
        (0.3, 0.25, "moderate", "about its prior"),
        (0.3, 0.6, "weak", "2.0 times below its prior"),
        (0.002, 0.00001, "weak", "200 times its prior"),
        (0.0002, 0.027, "weak", "135 times below its prior"),
    ],
)
def test_strength_takes_both_the_score_and_its_prior(score, prior, strength, words):
    assert (Estimate(score, prior).strength, Estimate(score, prior).against_prior) == (strength, words)


def test_a_probability_near_one_keeps_its_digits():
    assert list(map(probability_text, [0, 0.002437, 0.8301, 0.99917, 1])) == ["0", "0.0024", "0.83", "0.9992", "1"]


def test_the_noise_is_that_between_near_copies():
    rng = np.random.default_rng(0)
    lists = np.repeat(rng.normal(0, 5, (16, 80)), 2, axis=1) + rng.normal(0, 0.5, (16, 160))
    assert score_noise(lists, np.arange(160) ^ 1) == pytest.approx(0.5, rel=0.1)
    assert score_noise(lists, np.full(160, -1)) == pytest.approx(5, rel=0.1)


def test_a_range_is_narrow_only_where_the_scores_are_far_apart():
    best, worst = ListHabits(1, np.empty(0), 0).rank_ranges(np.array([9, 5, 4.5, 4, 3, 0, 0]), np.arange(7))
    assert list(zip(best, worst, strict=True)) == [(1, 1), (2, 4), (2, 4), (2, 5), (4, 5), (6, 7), (6, 7)]


def test_a_candidate_that_tops_every_list_is_marked():
    lists = np.eye(20)[:, np.arange(40) % 20] * (np.arange(40) < 20)
    lists[:, 39], lists[0, 39] = 2, -np.inf  # no candidate where it is known
    assert list(filter(ListHabits(0, top_shares(lists), 20).tops_all, range(40))) == [39]
