import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import hetlink
from hetlink.cypher import bulk
from hetlink.embed.registry import METHODS
from hetlink.errors import InputError, TrainingError
from tests.planted import DISEASES, DRUGS, group, load_edges, planted_edges, snapshot


def stored_predictions(db, type_="treats"):
    text = f"MATCH (a)-[p:PREDICTED_{type_}]->(b) RETURN p {{.*, source: a.identifier, target: b.identifier}} AS p"
    return pd.DataFrame(row["p"] for row in db.read(text))


def pairs_of(frame):
    return set(zip(frame["source"], frame["target"], strict=True))


@pytest.fixture
def own_method():
    yield lambda fit: hetlink.register_method("mine", fit)
    METHODS.pop("mine", None)


def test_the_default_run_finds_the_planted_structure_and_stores_it(planted):
    result = hetlink.run(planted, "planted", "TREATS", top_k=2)
    assert result.metrics["filtered"]["mrr"] > 2 * result.baseline["filtered"]["mrr"]
    stored = stored_predictions(planted).sort_values("score", ascending=False)
    assert pairs_of(stored) == pairs_of(result.predictions)
    assert not pairs_of(stored) & pairs_of(planted_edges())
    assert all(group(source) == group(target) for source, target in pairs_of(stored.head(40)))
    assert stored.query("rank <= 2").groupby("source").size().tolist() == [2] * DRUGS
    assert stored.query("reverse_rank <= 2").groupby("target").size().tolist() == [2] * DISEASES
    assert stored[["score", "prior"]].stack().between(0, 1).all()
    assert "Drug -binds-> Gene <-associates- Disease" in set(stored["evidence"].explode())
    assert set(stored["method"]) == {"ensemble"} and set(stored["run"]) == {result.run}
    details = hetlink.run_details(planted, result.run)
    assert (details["metrics"], details["baseline"]) == (result.metrics, result.baseline)
    assert details["versions"]["torch"] == torch.__version__.split("+")[0]
    assert planted.connection.password not in json.dumps(details)


def test_a_repeated_method_replaces_its_predictions_and_no_others(planted):
    first = hetlink.run(planted, "planted", "treats", "degree")
    other = hetlink.run(planted, "planted", "treats", "distmult", hyperparameters={"epochs": 2})
    second = hetlink.run(planted, "planted", "treats", "degree")
    assert second.metrics == first.metrics  # predictions reached no split, negative or export
    kept = hetlink.run(planted, "planted", "treats", "degree", keep=True)
    assert set(stored_predictions(planted)["run"]) == {other.run, second.run, kept.run}
    assert hetlink.runs(planted)["status"].tolist() == ["replaced", "finished", "finished", "finished"]


def test_a_write_in_several_transactions_ends_as_one_in_a_single_does(planted, monkeypatch):
    hetlink.run(planted, "planted", "treats", "degree", top_k="all")
    whole = stored_predictions(planted).drop(columns="run")
    monkeypatch.setattr(bulk, "ONE_TRANSACTION_LIMIT", 0)
    hetlink.run(planted, "planted", "treats", "degree", top_k="all")
    assert len(whole) == DRUGS * DISEASES - len(planted_edges().query("relation == 'treats'"))
    assert len(whole.merge(stored_predictions(planted))) == len(stored_predictions(planted)) == len(whole)
    assert hetlink.runs(planted)["status"].tolist() == ["replaced", "finished"]


def test_no_write_writes_nothing(planted):
    before = snapshot(planted)
    assert hetlink.run(planted, "planted", "treats", "degree", write=False).predictions is None
    assert snapshot(planted) == before


def test_a_symmetric_pair_is_predicted_once_and_a_directed_one_both_ways(planted, tmp_path):
    known = pairs_of(planted_edges().query("relation == 'interacts'"))
    nodes = len({node for pair in pairs_of(planted_edges()) for node in pair if node.startswith("gene")})
    found = pairs_of(hetlink.run(planted, "planted", "interacts", "degree", top_k="all").predictions)
    assert len({frozenset(pair) for pair in found | known}) == len(found) + len(known) == nodes * (nodes - 1) / 2
    load_edges(planted, tmp_path, "directed", planted_edges())
    found = pairs_of(hetlink.run(planted, "directed", "interacts", "degree", top_k="all").predictions)
    assert len(found) + len(known) == nodes * (nodes - 1)
    assert {pair[::-1] for pair in known} <= found


def test_linked_candidates_are_the_targets_with_an_edge(db, tmp_path):
    edges = planted_edges().query("relation != 'treats' or target not in ['disease0', 'disease1']")
    load_edges(db, tmp_path, "some", edges)
    every, linked = (hetlink.run(db, "some", "treats", "degree", candidates=c, top_k="all") for c in ("all", "linked"))
    assert set(every.predictions["target"]) - set(linked.predictions["target"]) == {"disease0", "disease1"}


def test_a_relation_between_several_pairs_of_kinds_is_predicted_for_each(db, tmp_path):
    edges = planted_edges().replace({"treats": "touches", "binds": "touches"})
    load_edges(db, tmp_path, "mixed", edges)
    result = hetlink.run(db, "mixed", "touches", "complex", top_k=1)
    assert set(result.predictions["target_kind"]) == {"Disease", "Gene"}
    assert result.metrics["filtered"]["mrr"] > 2 * result.baseline["filtered"]["mrr"]
    assert len(stored_predictions(db, "touches")) == len(result.predictions)


@pytest.mark.parametrize("method", ["ensemble", "complex", "rgcn", "sage"])
def test_changing_the_test_edges_leaves_the_scores_unchanged(planted, method):
    split = hetlink.split(planted, "planted", "treats")
    ((relation, edges),) = split.edges.items()
    negatives = split.negatives[relation]
    changed = replace(
        split,
        edges={relation: replace(edges, test=negatives.test)},
        negatives={relation: replace(negatives, train=negatives.train[:, -6::-1], test=edges.test)},
    )
    options = {} if method == "ensemble" else {"epochs": 5}
    one, other = (hetlink.train(s, method, **options).fitted.scorer(relation) for s in (split, changed))
    everything = np.arange(DRUGS), np.arange(DISEASES)
    assert np.array_equal(one.block(*everything), other.block(*everything))


def test_users_register_a_method_that_may_score_in_numpy(planted, own_method):
    class SameGroup:
        def __init__(self, graph):
            self.groups = [np.array([group(i) for i in graph[kind].identifier]) for kind in ("Drug", "Disease")]

        def block(self, sources, targets):
            return torch.from_numpy(self.groups[0][sources.numpy(), None] == self.groups[1][targets.numpy()])

    own_method(lambda task, *, seed: hetlink.Model({relation: SameGroup(task.graph) for relation in task.train}))
    result = hetlink.run(planted, "planted", "treats", "mine", seed=np.int64(1), top_k=np.int64(1))
    assert result.metrics["filtered"]["hits@10"] == 1
    assert len(stored_predictions(planted)) == len(result.predictions)


def test_a_diverged_model_fails_the_run_and_leaves_earlier_predictions_whole(planted, own_method):
    value = 1.0

    def fit(task, *, seed):
        vectors = torch.full((DRUGS, 2), value)
        return hetlink.Model(
            {relation: hetlink.VectorScorer(vectors, vectors[:DISEASES], "dot") for relation in task.train}
        )

    own_method(fit)
    hetlink.run(planted, "planted", "treats", "mine")
    before, value = snapshot(planted), float("nan")
    with pytest.raises(TrainingError, match="diverged"):
        hetlink.run(planted, "planted", "treats", "mine")
    assert snapshot(planted) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"graph": "plant"}, "No graph 'plant' is loaded. Did you mean 'planted'"),
        ({"graph": "hpo", "relation": "treats"}, "Unknown relation 'treats'"),
        ({"relation": "treat"}, "Did you mean 'treats'.*The choices are: .*binds"),
        ({"only": ["bind"]}, "Unknown relation 'bind'"),
        ({"method": "complx"}, "Did you mean 'complex'"),
        ({"method": "complex", "setting": "free"}, "Use the features mode"),
        ({"mode": "features"}, "no node embeddings"),
        ({"write_embeddings": True}, "no node embeddings"),
        ({"top_k": 0}, "top-k must be"),
        ({"seed": -1}, "The seed must be"),
        ({"method": "complex", "hyperparameters": {"wdth": 8}}, "no hyperparameter 'wdth'"),
        ({"method": "complex", "hyperparameters": {"width": "big"}}, "width must be of type int"),
        ({"method": "complex", "hyperparameters": {"width": 10**10}}, "Training needs at least"),
    ],
)
def test_bad_options_are_named_and_change_nothing(planted, options, message):
    before = snapshot(planted)
    with pytest.raises(InputError, match=message):
        hetlink.run(planted, **{"graph": "planted", "relation": "treats", "method": "degree"} | options)
    assert snapshot(planted) == before
