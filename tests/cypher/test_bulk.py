"""Large graphs take other paths than small ones, and no command reads a graph that it need not."""

import numpy as np
import pandas as pd
import pytest

import hetlink
from hetlink.cypher import bulk, catalog, importing, run_writes, survey
from hetlink.cypher.stored import StoredGraph
from tests.planted import load_edges, planted_edges


@pytest.fixture
def edge_reads(monkeypatch):
    """The type of each relation whose edges are read."""
    types, read = [], StoredGraph.read

    def recorded(self, file, relation, **parameters):
        types.extend([relation.type] * (file == "edges"))
        return read(self, file, relation, **parameters)

    monkeypatch.setattr(StoredGraph, "read", recorded)
    return types


def test_a_run_reads_its_graph_once_and_the_next_command_not_at_all(planted, edge_reads):
    hetlink.run(planted, "planted", "treats", "degree")
    planted.write("MATCH (a)-[p:PREDICTED_treats]->(b) WITH a, b LIMIT 1 CREATE (a)-[:treats]->(b)")
    edge_reads.clear()
    hetlink.run(planted, "planted", "binds", "degree")
    assert hetlink.runs(planted)["stale"].tolist() == [True, False]
    assert sorted(edge_reads) == ["associates", "binds", "interacts", "treats"]
    assert not planted.read("MATCH (a)-[:PREDICTED_treats]->(b), (a)-[:treats]->(b) RETURN a")


def test_an_edge_that_is_added_while_a_run_is_written_makes_it_stale(planted, monkeypatch):
    publish = run_writes.publish_run

    def edit_and_publish(*arguments, **options):
        planted.write("MATCH (a:Drug), (b:Gene) WHERE NOT (a)-->(b) WITH a, b LIMIT 1 CREATE (a)-[:binds]->(b)")
        publish(*arguments, **options)

    monkeypatch.setattr(run_writes, "publish_run", edit_and_publish)
    hetlink.run(planted, "planted", "treats", "degree")
    assert hetlink.runs(planted)["stale"].tolist() == [True]


def test_a_write_that_was_staged_as_maps_is_applied(planted, monkeypatch):
    def stage_as_maps(db, run, number, batch):
        rows = pd.DataFrame(batch.pop("columns")).to_dict("records")
        stage(db, run, number, batch | {"properties": rows})

    stage = run_writes._stage_batch
    monkeypatch.setattr(run_writes, "_stage_batch", stage_as_maps)
    monkeypatch.setattr(bulk, "ONE_TRANSACTION_LIMIT", 0)
    scores = hetlink.run(planted, "planted", "treats", "degree").predictions["score"]
    (row,) = planted.read("MATCH ()-[p:PREDICTED_treats]->() RETURN collect(p.score) AS scores")
    assert sorted(row["scores"]) == sorted(scores)


@pytest.mark.parametrize("ends_per_statement", [0, 10**9])
def test_types_are_counted_alike_one_by_one_and_all_at_once(planted, monkeypatch, ends_per_statement):
    monkeypatch.setattr(survey, "ENDS_PER_STATEMENT", ends_per_statement)
    planted.write("MATCH (g:Gene) WITH g LIMIT 1 CREATE (g)-[:loops]->(g), (g)-[:cites]->(:Paper)")
    expected = (2 * planted_edges()["relation"].value_counts()).to_dict() | {"loops": 2, "cites": 1}
    counts = survey.count(planted, catalog.graph_record(planted, "planted"))
    assert counts.pop(survey.NODES) == planted.read("MATCH (n:Planted) RETURN count(n) AS n")[0]["n"]
    assert counts == expected


def test_any_name_serves_a_column_and_its_gaps_are_not_stored(db):
    odd = "a`}]->(b) // $i"
    edges = pd.DataFrame({"source": ["a", "b"], "relation": "r", "target": ["b", "c"], odd: ["x", None]})
    hetlink.load(db, "odd", edges=edges)
    rows = db.read("MATCH (a)-[r:r]->() RETURN properties(r) AS properties ORDER BY a.identifier")
    assert [row["properties"] for row in rows] == [{odd: "x"}, {}]


def test_edges_are_created_by_the_end_that_has_more_nodes():
    ends = np.array([[0, 0, 1, 1], [7, 5, 6, 5]])
    assert bulk.creation_order(ends).tolist() == bulk.creation_order(ends[::-1]).tolist() == [1, 3, 2, 0]


def test_a_long_load_or_drop_is_announced_and_a_drop_in_parts_leaves_nothing(db, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(importing, "SECONDS_PER_CHANGE", 60)
    monkeypatch.setattr(importing, "DELETED_PER_STATEMENT", 4)
    load_edges(db, tmp_path, "chain", [(f"a{i}", "A", "r", f"a{i + 1}", "A") for i in range(10)])
    hetlink.drop(db, "chain")
    notices = capsys.readouterr().err
    assert "Loading chain will take about 21 min." in notices and "Deleting chain will take about 21 min." in notices
    assert not db.read("MATCH (n) RETURN n")
