import os
from pathlib import Path

import pandas as pd
import pytest

import hetlink
from hetlink.errors import InputError
from tests.planted import load_edges, planted_edges, snapshot

EDGES = [("a", "Drug", "treats", "x", "Disease"), ("b", "Drug", "treats", "x", "Disease")]


def edges_of(db, label):
    text = f"MATCH (a:{label})-[r]->(b) WHERE r.run IS NULL RETURN a.identifier AS a, type(r) AS r, b.identifier AS b"
    return sorted(tuple(row.values()) for row in db.read(text))


def test_a_load_stores_each_node_and_edge_once(db, tmp_path):
    load_edges(db, tmp_path, "my graph", EDGES)
    before = snapshot(db)
    load_edges(db, tmp_path, "My Graph", EDGES[::-1])
    assert snapshot(db) == before
    assert edges_of(db, "MyGraph") == [("a", "treats", "x"), ("b", "treats", "x")]
    assert db.read("MATCH (d:Disease:MyGraph) RETURN d.name AS name") == [{"name": "X"}]


def test_other_data_needs_replace(db, tmp_path):
    load_edges(db, tmp_path, "one", EDGES)
    before = snapshot(db)
    with pytest.raises(InputError, match="--replace"):
        load_edges(db, tmp_path, "one", EDGES[:1])
    assert snapshot(db) == before


def test_replacing_or_dropping_a_graph_touches_nothing_else(db, tmp_path):
    load_edges(db, tmp_path, "one", EDGES)
    load_edges(db, tmp_path, "two", EDGES)
    db.write("CREATE (:One:Drug {identifier: 'mine'})-[:treats]->(:One:Disease {identifier: 'also mine'})")
    mine = ("mine", "treats", "also mine")
    load_edges(db, tmp_path, "one", [("c", "Drug", "binds", "g", "Gene")], replace=True)
    assert edges_of(db, "One") == [("c", "binds", "g"), mine]
    assert hetlink.export(db, "one").num_nodes == 4
    hetlink.drop(db, "one")
    assert edges_of(db, "One") == []
    assert edges_of(db, "Two") == [("a", "treats", "x"), ("b", "treats", "x")]


def test_replacing_keeps_runs_and_retires_confirmed_predictions(planted, tmp_path):
    result = hetlink.run(planted, "planted", "treats", "degree")
    planted.write("MATCH (d:Drug {identifier: 'drug1'}) CREATE (:Note {text: 'mine'})-[:ABOUT]->(d)")
    best = result.predictions.iloc[0]
    confirmed = (best["source"], "Drug", "treats", best["target"], "Disease")
    load_edges(
        planted, tmp_path, "planted", [*planted_edges().to_numpy(), confirmed], symmetric=["interacts"], replace=True
    )
    assert hetlink.runs(planted)[["id", "stale"]].to_numpy().tolist() == [[result.run, True]]
    assert planted.read("MATCH ()-[p:PREDICTED_treats]->() RETURN count(p) AS n") == [
        {"n": len(result.predictions) - 1}
    ]
    assert planted.read("MATCH (:Note)-->(d) RETURN d.name AS name") == [{"name": "DRUG1"}]


@pytest.mark.parametrize("text", ["a b", 'it\'s "so"', "x`) DETACH DELETE a //", r"x\u0060) y", "x\\", "é.$k <type>"])
def test_any_text_can_name_a_kind_a_relation_or_a_graph(db, tmp_path, text):
    rows = planted_edges().replace({"Drug": f"K {text}", "treats": text})
    load_edges(db, tmp_path, f"g{text}", rows)
    result = hetlink.run(db, f"g{text}", text, "degree", top_k=1)
    stored = db.read(
        "MATCH (a)-[p {run: $run}]->() RETURN DISTINCT type(p) AS type, labels(a) AS labels", run=result.run
    )
    assert [(row["type"], f"K {text}" in row["labels"]) for row in stored] == [(f"PREDICTED_{text}", True)]


def test_identifiers_stay_as_typed(db, tmp_path):
    load_edges(db, tmp_path, "typed", [("007", "Gene", "binds", "NA", "Gene"), ("7", "Gene", "binds", "NaN", "Gene")])
    assert hetlink.export(db, "typed")["Gene"].identifier == ["007", "7", "NA", "NaN"]


@pytest.mark.parametrize("name", ["drug", "run", "hetlink"])
def test_a_graph_cannot_take_a_label_that_means_something_else(db, tmp_path, name):
    with pytest.raises(InputError, match="in use"):
        load_edges(db, tmp_path, name, EDGES)
    assert snapshot(db)[0] == []


def test_an_export_follows_a_users_edits(planted):
    before = hetlink.export(planted, "planted")
    planted.write("MATCH (d:Drug {identifier: 'drug1'}) DETACH DELETE d")
    after = hetlink.export(planted, "planted", only="treats")
    named = {(after["Drug"].identifier[s], after["Disease"].identifier[t]) for s, t in after["treats"].edge_index.T}
    expected = planted_edges().query("relation == 'treats' and source != 'drug1'")
    assert named == set(zip(expected["source"], expected["target"], strict=True))
    assert hetlink.export(planted, "planted").fingerprint != before.fingerprint


@pytest.mark.skipif("HETLINK_DATA" not in os.environ, reason="needs the real Hetionet in HETLINK_DATA")
def test_hetionet_has_the_official_counts_and_labels(db):
    hetlink.load(db, "hetionet")
    try:
        data = hetlink.export(db, "hetionet")
        official = pd.read_csv(Path(os.environ["HETLINK_DATA"]) / "hetionet" / "metaedges.tsv", sep="\t")
        counts = {edge_type[1].split("_")[1]: data[edge_type].num_edges for edge_type in data.edge_types}
        assert counts == dict(zip(official["abbreviation"].str.replace(">", ""), official["edges"], strict=True))
        assert db.read("MATCH (:Hetionet)-[r]->() RETURN count(r) AS n") == [{"n": 2_250_197}]
        assert data.num_nodes == 47_031
        assert db.read("MATCH (g:Gene:Hetionet {identifier: 7157}) RETURN g.name AS name") == [{"name": "TP53"}]
    finally:
        hetlink.drop(db, "hetionet")
