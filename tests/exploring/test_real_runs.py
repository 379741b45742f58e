"""Queries, Browser and py2neo on what real runs wrote."""

import json
import sys
from collections import defaultdict

import numpy as np
import pytest

import hetlink
from hetlink.browser.style import PREDICTION_COLOUR, style_sheet
from hetlink.errors import InputError
from tests.planted import planted_edges


def simple_paths(kind, source, target):
    """By brute force, every simple path of a kind such as `Drug -binds-> Gene <-associates- Disease`."""
    steps = defaultdict(list)
    for a, _, verb, b, _ in planted_edges().itertuples(index=False):
        onward, back = (f"-{verb}-",) * 2 if verb == "interacts" else (f"-{verb}->", f"<-{verb}-")
        steps[a, onward].append(b)
        steps[b, back].append(a)
    paths = [[source]]
    for arrow in kind.split()[1::2]:
        paths = [[*path, node] for path in paths for node in steps[path[-1], arrow] if node not in path]
    return sorted(path for path in paths if path[-1] == target)


def test_evidence_finds_every_path_of_its_kinds_and_no_other(trained):
    predictions = trained.ensemble.predictions
    explained = predictions[predictions["evidence"].map(len) > 0].head(40)[::8]
    assert len(explained) == 5
    for source, target, evidence in explained[["source", "target", "evidence"]].to_numpy():
        found = hetlink.query(trained.db, "evidence", source=target, target=source, limit=10_000)
        assert list(dict.fromkeys(found["evidence"])) == evidence
        for kind, paths in found.groupby("evidence"):
            assert sorted(paths["identifiers"]) == simple_paths(kind, source, target)
            assert paths["weight"].is_monotonic_decreasing


def test_candidates_are_the_runs_best(trained):
    predictions = trained.ensemble.predictions
    found = hetlink.query(trained.db, "candidates", node="Disease0", limit=3)
    assert list(found["score"]) == list(predictions.loc[predictions["target"] == "disease0", "score"][:3])


def test_held_out_edges_are_the_splits(trained):
    for seed, fold, chosen in [
        (0, "test", {}),
        (1, "validation", {"run": trained.embedded.run}),
        (1, "test", {"seed": 1}),
    ]:
        split = hetlink.split(trained.db, "planted", "treats", seed=seed)
        expected = split.frame(("Drug", "treats", "Disease"), fold)
        found = hetlink.query(trained.db, "held-out", fold=fold, **chosen)
        assert set(found["split"]) == {"random"}
        columns = ["source", "source_name", "target", "target_name"]
        assert found[columns].to_numpy().tolist() == expected[columns].to_numpy().tolist()


def test_similar_nodes_are_the_nearest_of_their_kind(trained):
    genes = hetlink.open_model(trained.embedded.run).embeddings().query("kind == 'Gene'").set_index("identifier")
    vectors = genes.filter(regex=r"^x\d")
    vectors = vectors.div(np.linalg.norm(vectors, axis=1), axis=0)
    expected = (vectors @ vectors.loc["gene0"]).drop("gene0").nlargest(4)
    found = hetlink.query(trained.db, "similar", node="GENE0", limit=4)
    assert list(found["similar"]) == list(expected.index)
    assert list(found["cosine"]) == pytest.approx(list(expected), abs=1e-4)
    assert len(hetlink.query(trained.db, "similar", node="gene0", limit=1000)) == len(genes) - 1


def test_nodes_of_several_graphs_need_the_graphs_name(trained):
    with pytest.raises(InputError, match="Name the graph: copy, planted"):
        hetlink.explain(trained.db, "gene0", "gene6")
    assert set(hetlink.explain(trained.db, "gene0", "gene6", graph="Copy")["graph"]) == {"copy"}
    assert hetlink.query(trained.db, "candidates", node="drug0", graph="copy").empty


def test_py2neo_gets_the_runs_predictions(trained):
    py2neo = pytest.importorskip("py2neo")
    subgraph, expected = hetlink.to_py2neo(trained.db, trained.ensemble.run), trained.ensemble.predictions
    assert isinstance(subgraph, py2neo.Subgraph)
    found = {(r.start_node["identifier"], r.end_node["identifier"], r["score"]) for r in subgraph.relationships}
    assert found == set(map(tuple, expected[["source", "target", "score"]].to_numpy()))
    assert len(subgraph.nodes) == expected["source"].nunique() + expected["target"].nunique()
    assert (subgraph.types(), subgraph.labels()) == ({"PREDICTED_treats"}, {"Planted", "Drug", "Disease"})
    [best] = hetlink.to_py2neo(trained.db, trained.ensemble.run, limit=1).relationships
    assert best["score"] == expected["score"].max()


def test_py2neo_names_its_extra(trained, monkeypatch):
    monkeypatch.setitem(sys.modules, "py2neo", None)
    with pytest.raises(InputError, match=r"hetlink\[py2neo\]"):
        hetlink.to_py2neo(trained.db, trained.ensemble.run)


def test_browse_tells_the_owner_of_a_server_what_to_run(trained, neo4j_server, invoke):
    result = invoke("browse")
    assert neo4j_server.uri in result.stderr
    assert neo4j_server.password not in result.output
    best = hetlink.query(trained.db, result.stdout)["path"][0]["relationships"][0]["properties"]
    assert (best["run"], best["score"]) == (trained.ensemble.run, trained.ensemble.predictions["score"].max())


def test_the_style_sheet_takes_any_name():
    rules = json.loads(style_sheet([], {"Side effect v1.0": "title"}, {"may treat": "treats"}))
    assert rules["node.Side effect v1\\.0"]["caption"] == "{title}"
    assert rules["relationship.PREDICTED_may treat"]["color"] == PREDICTION_COLOUR
