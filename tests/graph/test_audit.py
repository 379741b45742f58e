"""The audit on graphs whose `treats` is random, so that whatever predicts it is a give-away."""

import numpy as np
import pytest

from hetlink.evaluate.candidates import Candidates
from hetlink.graph.audit import Auditor
from hetlink.graph.near_copies import NONE, NearCopies
from hetlink.graph.steps import Steps
from tests.embed.graphs import graph_in_arrays, graph_of

TREATS, BINDS = ("Drug", "treats", "Disease"), ("Drug", "binds", "Gene")
SIZES = {"Drug": 400, "Disease": 200, "Gene": 300, "Trial": 10_000, "Arm": 10_000}


def random_pairs(seed, count, sources=400, targets=200):
    return np.stack(np.divmod(np.random.default_rng(seed).permutation(sources * targets)[:count], targets))


def audit(edges, symmetric=(), change=lambda graph: None):
    """The audit's rows, the test edges and which are novel, with a fifth of `treats` held out."""
    is_test = np.random.default_rng(9).random(edges[TREATS].shape[1]) < 0.2
    known, test = edges[TREATS][:, ~is_test], edges[TREATS][:, is_test]
    change(graph := graph_in_arrays(graph_of(SIZES, edges | {TREATS: known}, symmetric)))
    auditor = Auditor(Steps(graph), lambda path: " ".join(step.relation[1] for step in path))
    found = auditor.audit(TREATS, Candidates((400, 200), known), test)
    return found.rows(), test, found.is_novel


def noise(seed=0):
    return {TREATS: random_pairs(seed, 2000), BINDS: random_pairs(seed + 100, 2400, targets=300)}


@pytest.mark.parametrize("seed", range(5))
def test_nothing_is_found_in_noise(seed):
    others = {("Disease", f"other{i}", "Gene"): random_pairs(200 + i, 400, 200, 300) for i in range(10)}
    rows, _, is_novel = audit(noise(seed) | others | {("Drug", "eases", "Disease"): random_pairs(seed + 300, 2000)})
    assert rows == [] and is_novel.mean() > 0.7


@pytest.mark.parametrize(("listed", "false_trials"), [(2000, 0), (200, 0), (1000, 6000)])
@pytest.mark.parametrize("through_arm", [False, True])
def test_trials_give_edges_away_however_few_or_unreliable_they_are(listed, false_trials, through_arm):
    edges = noise()
    drugs, diseases = np.concatenate([edges[TREATS][:, :listed], random_pairs(5, false_trials)], axis=1)
    trials = np.arange(len(drugs))
    edges["Trial", "studies", "Disease"] = np.stack([trials, diseases])
    if through_arm:
        edges["Arm", "gives", "Drug"], edges["Trial", "has", "Arm"] = (
            np.stack([trials, drugs]),
            np.stack([trials, trials]),
        )
    else:
        edges["Drug", "in", "Trial"] = np.stack([drugs, trials])
    (row,), test, is_novel = audit(edges)
    has_trial = np.isin(test[0] * 200 + test[1], drugs * 200 + diseases)
    assert row["path"] == ("gives has studies" if through_arm else "in studies")
    assert row["share"] == has_trial.mean() and not is_novel[has_trial].any()
    assert row["precision"] == 1 if not false_trials else row["precision"] < 0.1


def copied(edges, family, kept):
    """Each drug takes a share of the edges of the first of its family."""
    firsts = edges[:, edges[0] % family == 0]
    copies = np.concatenate([firsts + [[member], [0]] for member in range(family)], axis=1)
    return copies[:, np.random.default_rng(1).random(copies.shape[1]) < kept]


@pytest.mark.parametrize(("family", "kept"), [(2, 1), (2, 0.8), (2, 0.6), (5, 0.5), (20, 0.5), (100, 0.9)])
def test_copies_are_found_whatever_their_number_and_likeness(family, kept):
    edges = {TREATS: random_pairs(0, 4000), BINDS: random_pairs(1, 8000, targets=300)}
    edges = {relation: copied(pairs, family, kept) for relation, pairs in edges.items()}
    rows, test, is_novel = audit(edges)
    codes = [pairs[0] // family * 200 + pairs[1] for pairs in (test, edges[TREATS])]
    counts = [np.bincount(code, minlength=80_000) for code in codes]
    known_of_a_copy = counts[1][codes[0]] > counts[0][codes[0]]
    assert is_novel[known_of_a_copy].mean() < (0.05 if kept > 0.5 else 0.12)
    assert rows[0]["type"] == "near-copy" and rows[0]["share"] > 0.85 * known_of_a_copy.mean()


def test_the_partner_that_makes_a_pair_obvious_is_named():
    edges = noise()
    binds = edges[BINDS][:, edges[BINDS][0] != 7]
    edges[BINDS] = np.concatenate([binds, binds[:, binds[0] == 3] + [[4], [0]]], axis=1)  # drug 7 binds what 3 binds
    treated = edges[TREATS][1, edges[TREATS][0] == 3]
    asked = np.array([[7, 7], [treated[0], np.setdiff1d(range(200), treated)[0]]])
    like_source, _ = NearCopies(Steps(graph_in_arrays(graph_of(SIZES, edges)))).lookalikes(TREATS, asked)
    assert like_source.partner.tolist() == [3, NONE]
    assert like_source.similarity[0] == pytest.approx(0.5, abs=0.1)  # alike in one of two relations


def test_a_text_that_names_the_answer_is_named():
    edges = noise()

    def describe(graph):
        graph["Drug"].name, graph["Disease"].name = ([f"{word} {i}" for i in range(400)] for word in ("drug", "Type"))
        uses = [edges[TREATS][1, edges[TREATS][0] == drug] for drug in range(400)]
        texts = [
            f"For {', '.join(f'TYPE-{i}' for i in used)}." if drug < 200 else None for drug, used in enumerate(uses)
        ]
        graph["Drug"].attributes = {"label": texts, "mass": list(range(400)), "note": ["not for type 1"] * 400}

    (row,), test, is_novel = audit(edges, change=describe)
    assert (row["path"], row["precision"]) == ("Drug.label names the Disease", 1)
    assert row["share"] == np.mean(test[0] < 200) and not is_novel[test[0] < 200].any()


def test_a_restatement_that_the_split_hid_is_listed_and_costs_no_novelty():
    edges, again = noise(), ("Disease", "treated_by", "Drug")
    known, test = edges[TREATS][:, 400:], edges[TREATS][:, :400]
    whole = graph_in_arrays(graph_of(SIZES, edges | {again: edges[TREATS][::-1, ::4].copy()}))
    seen = Steps(whole, {TREATS: known, again: whole[again].edge_index[:, 100:]})
    found = Auditor(seen, str, Steps(whole)).audit(TREATS, Candidates((400, 200), known), test)
    assert [(row["share"], row["precision"], row["hidden"]) for row in found.rows()] == [(0.25, 1, True)]
    assert found.is_novel[::4].mean() > 0.7
