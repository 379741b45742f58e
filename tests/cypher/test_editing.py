"""What users create or annotate in Neo4j is part of the graph, and is never lost unasked."""

import numpy as np
import pandas as pd
import pytest

import hetlink
from hetlink.errors import InputError
from tests.planted import COLUMNS, load_edges, planted_edges, snapshot

A_X, B_X, B_Y = [(drug, "Drug", "treats", disease, "Disease") for drug, disease in ("ax", "bx", "by")]


def pairs(db, type_="treats"):
    rows = db.read(f"MATCH (a)-[:{type_}]->(b) RETURN coalesce(a.identifier, a.name) AS a, b.identifier AS b")
    return sorted((row["a"], row["b"]) for row in rows)


def value(db, text):
    (row,) = db.read(text)
    return next(iter(row.values()))


def exported(db, type_, graph="planted"):
    data = hetlink.export(db, graph)
    (relation,) = [edge_type for edge_type in data.edge_types if edge_type[1] == type_]
    sources, targets = data[relation[0]].identifier, data[relation[2]].identifier
    return {(sources[source], targets[target]) for source, target in data[relation].edge_index.T.tolist()}


def test_a_node_made_or_copied_in_cypher_is_part_of_the_graph(planted, tmp_path, capsys):
    planted.write(
        "MATCH (a:Drug {identifier: 'drug1'}), (d:Disease {identifier: 'disease2'}) "
        "CREATE (copy:Planted:Drug) SET copy = properties(a), copy.identifier = 'copy' "
        "CREATE (copy)-[:treats]->(d), (:Planted:Drug {name: 'only named'})-[:treats]->(d)"
    )
    assert exported(planted, "treats") == set(pairs(planted)) > {("copy", "disease2"), ("only named", "disease2")}
    predicted = hetlink.run(planted, "planted", "treats", "degree", top_k="all").predictions
    assert len(predicted) == 62 * 30 - len(pairs_ := exported(planted, "treats"))
    assert not pairs_ & set(zip(predicted["source"], predicted["target"], strict=True))
    capsys.readouterr()
    load_edges(planted, tmp_path, "planted", planted_edges(), symmetric=["interacts"])
    assert f"140 nodes and {len(planted_edges()) + 2} edges" in capsys.readouterr().err


def test_two_nodes_with_one_identifier_are_named(planted):
    planted.write("MATCH (a:Drug {identifier: 'drug1'}) CREATE (copy:Planted:Drug) SET copy = properties(a)")
    with pytest.raises(InputError, match="2 of them have 'drug1'"):
        hetlink.export(planted, "planted")


def test_a_new_kind_and_relation_join_the_graph_and_a_node_without_its_label_is_reported(planted, capsys):
    planted.write(
        "MATCH (d:Drug {identifier: 'drug1'}) CREATE (d)-[:tested_in]->(:Planted:Assay {identifier: 'mine'}), "
        "(d)-[:treats]->(:Disease {identifier: 'stray'}), (:Note)-[:ABOUT]->(d)"
    )
    assert exported(planted, "tested_in") == {("drug1", "mine")}
    assert "1 treats edges are left out of planted, since their Disease nodes lack its label" in capsys.readouterr().err
    assert set(hetlink.graphs(planted)["type"]) == {"treats", "binds", "associates", "interacts", "tested_in"}


def test_replacing_with_the_same_files_changes_nothing_of_a_users(db, tmp_path):
    load_edges(db, tmp_path, "g", [A_X, B_X, B_Y])
    db.write(
        "MATCH (a {identifier: 'a'})-[r]->(), (y {identifier: 'y'}) SET r.note = 1, a.name = 'A!' "
        "CREATE (a)-[:treats]->(y)"
    )
    before = snapshot(db)[1]
    load_edges(db, tmp_path, "g", [A_X, B_X, B_Y], replace=True)
    assert snapshot(db)[1] == before
    assert value(db, "MATCH (a {identifier: 'a'}) RETURN a.name") == "A!"


def test_what_the_files_drop_goes_unless_a_user_has_worked_on_it(db, tmp_path, capsys):
    others = [(drug, "Drug", "treats", "x", "Disease") for drug in ("plain", "noted", "linked", "edge noted")]
    load_edges(db, tmp_path, "g", [A_X, *others])
    db.write("MATCH (n {identifier: 'noted'}) SET n.note = 'mine'")
    db.write("MATCH (n {identifier: 'linked'}) CREATE (:Note)-[:ABOUT]->(n)")
    db.write("MATCH ({identifier: 'edge noted'})-[r]->() SET r.note = 'mine'")
    load_edges(db, tmp_path, "g", [A_X, B_Y], replace=True)
    assert pairs(db) == [("a", "x"), ("b", "y"), ("edge noted", "x")]
    assert hetlink.export(db, "g")["Drug"].identifier == ["a", "b", "edge noted", "linked", "noted"]
    assert "no longer list 3 nodes and 1 edge" in capsys.readouterr().err


def test_a_property_follows_the_files_unless_a_user_changed_it(db, tmp_path):
    def load(**columns):
        pd.DataFrame([A_X, B_X], columns=COLUMNS).assign(**columns).to_csv(tmp_path / "edges.csv", index=False)
        hetlink.load(db, "g", edges=tmp_path / "edges.csv", replace=True)

    load(dose=[1, 2], origin=["old", "old"])
    db.write("MATCH ({identifier: 'a'})-[r]->() SET r.dose = 100, r.note = 'mine'")
    load(dose=[3, 4])
    found = db.read("MATCH (a)-[r:treats]->() RETURN properties(r) AS r ORDER BY a.identifier")
    assert [row["r"] for row in found] == [{"dose": 100, "note": "mine"}, {"dose": 4}]


def test_a_users_edge_stays_theirs_when_the_files_list_it_for_a_while(db, tmp_path):
    load_edges(db, tmp_path, "g", [A_X, B_Y])
    db.write("MATCH (b {identifier: 'b'}), (x {identifier: 'x'}) CREATE (b)-[:treats]->(x)")
    for rows in ([A_X, B_X, B_Y], [A_X, B_Y]):
        load_edges(db, tmp_path, "g", rows, replace=True)
        assert pairs(db) == [("a", "x"), ("b", "x"), ("b", "y")]


def test_a_replace_that_deletes_most_of_a_graph_asks_first(planted, tmp_path):
    before = snapshot(planted)
    with pytest.raises(InputError, match=f"deletes {len(planted_edges())} of planted's .* Nothing was changed"):
        load_edges(planted, tmp_path, "planted", [A_X], replace=True)
    assert snapshot(planted) == before


def test_a_label_that_other_nodes_have_is_not_taken(db, tmp_path):
    db.write("CREATE (:Lab {name: 'mine'})")
    with pytest.raises(InputError, match="1 nodes have the label 'Lab' already"):
        load_edges(db, tmp_path, "lab", [A_X])


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_replaces_leaves_the_last_files_and_the_users_edges(db, tmp_path, seed):
    random, mine = np.random.default_rng(seed), set()
    for _ in range(3):
        ends = {tuple(sorted(f"g{i}" for i in random.choice(7, 2, replace=False))) for _ in range(10)}
        rows = [(a, "Gene", "joins", b, "Gene") for a, b in (pair[:: random.choice([1, -1])] for pair in sorted(ends))]
        load_edges(db, tmp_path, "g", rows, symmetric=["joins"], replace=True)
        assert sorted(tuple(sorted(pair)) for pair in pairs(db, "joins")) == sorted(ends | mine)
        nodes = sorted({node for pair in ends for node in pair})
        a, b = next((a, b) for a in nodes for b in nodes if a < b and (a, b) not in ends | mine)
        db.write("MATCH (a {identifier: $a}), (b {identifier: $b}) CREATE (b)-[:joins]->(a)", a=a, b=b)
        mine.add((a, b))


@pytest.mark.parametrize("graph", ["planted", "attached"])
def test_an_edit_makes_runs_stale_and_a_confirmed_prediction_hands_over_its_note(planted, graph):
    if graph == "attached":
        planted.write("MATCH (n:Planted) REMOVE n:Planted")
        hetlink.attach(planted, graph, labels=["Drug", "Disease", "Gene"], types=["treats", "binds"])
    whole = hetlink.run(planted, graph, "treats", "degree")
    hetlink.run(planted, graph, "treats", "distmult", only="treats", hyperparameters={"epochs": 1})
    assert hetlink.runs(planted, graph)["stale"].tolist() == [False, False]
    # As many edges as before.
    planted.write(
        "MATCH (a)-[r:binds]->(b) WITH a, r, b LIMIT 1 MATCH (c:Gene) WHERE NOT (a)-->(c) "
        "WITH a, r, c LIMIT 1 DELETE r CREATE (a)-[:binds]->(c)"
    )
    assert hetlink.runs(planted, graph)["stale"].tolist() == [True, False]
    planted.write(
        "MATCH (a)-[p:PREDICTED_treats {method: 'degree'}]->(b) WITH a, p, b ORDER BY p.score DESC LIMIT 1 "
        "SET p.note = 'it worked' CREATE (a)-[:treats]->(b)"
    )
    listed = hetlink.runs(planted, graph)
    assert listed["stale"].all() and listed["predictions"][0] == len(whole.predictions) - 1
    assert value(planted, "MATCH (a)-[:treats]->(b), (a)-[p:PREDICTED_treats]->(b) RETURN count(p)") == 0
    assert value(planted, "MATCH ()-[r:treats {note: 'it worked'}]->() RETURN keys(r)") == ["note"]


def test_attributes_are_exported_with_gaps_and_the_fingerprint_covers_those_asked_for(planted):
    planted.write("MATCH (d:Drug {identifier: 'drug0'}) SET d.mass = 1.5, d.approved = date('2020-01-02')")
    planted.write("MATCH (:Drug {identifier: 'drug0'})-[r:treats]->() SET r.trust = 0.5")
    data = hetlink.export(planted, "planted", features=["mass", "approved"], edge_features="trust")
    assert data["Drug"].attributes == {"mass": [1.5] + [None] * 59, "approved": ["2020-01-02"] + [None] * 59}
    treats = data["Drug", "treats", "Disease"]
    assert treats.attributes["trust"] == [0.5 if source == 0 else None for source in treats.edge_index[0]]
    assert "attributes" not in data["Gene"]
    before = [hetlink.export(planted, "planted", features=names).fingerprint for names in ([], ["mass"])]
    planted.write("MATCH (d:Drug {identifier: 'drug0'}) SET d.mass = 2")
    after = [hetlink.export(planted, "planted", features=names).fingerprint for names in ([], ["mass"])]
    assert before[0] == after[0] and before[1] != after[1]
    with pytest.raises(InputError, match="No node of planted has the property 'mas'. Did you mean 'mass'"):
        hetlink.export(planted, "planted", features="mas")
