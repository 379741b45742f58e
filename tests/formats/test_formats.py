"""What a release stored must still open. Each numbered folder was written once, by that version of the formats.

`scores.csv` holds what each model gave then, and `database.json` every node and relationship after one run.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hetlink
from hetlink.errors import InputError
from tests.planted import load_edges

VERSIONS = sorted(Path(__file__).parent.glob("[0-9]*"))


def restore(db, folder):
    stored = json.loads((folder / "database.json").read_text())
    db.write(
        "UNWIND $nodes AS node CREATE (n:$(node.labels)) SET n = node.properties, n.created = datetime(n.created) "
        "WITH collect(n) AS nodes UNWIND $edges AS edge WITH edge, nodes[edge.source] AS a, nodes[edge.target] AS b "
        "CREATE (a)-[r:$(edge.type)]->(b) SET r = edge.properties",
        **stored,
    )


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_models_give_the_scores_that_they_gave(folder):
    for model, expected in pd.read_csv(folder / "scores.csv").groupby("model"):
        scored = hetlink.open_model(folder / f"{model}.model").score(expected)
        np.testing.assert_allclose(scored[["score", "prior"]], expected[["score", "prior"]], rtol=1e-3)


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_database_and_its_export_still_agree(folder, db):
    restore(db, folder)
    export = hetlink.open_export(folder / "split.export")
    assert hetlink.export(db, "small").fingerprint == export.origin.fingerprint
    (run,) = hetlink.runs(db).to_dict("records")
    assert not run["stale"]
    assert (
        hetlink.run_details(db, run["id"])["baseline"]["filtered"]
        == hetlink.train(export, "degree").evaluate().metrics["filtered"]
    )
    assert len(hetlink.query(db, "held-out")) == len(export.to_frame().query("fold == 'test' and not negative"))
    best = hetlink.query(db, "above-prior").iloc[0]
    assert hetlink.query(db, "evidence", source=best["source"], target=best["target"])["evidence"].notna().all()
    for model in (None, folder / "ensemble.model"):  # by the stored prediction, and by the model
        explained = hetlink.explain(db, best["source"], best["target"], model=model)
        assert explained["score"][0] == pytest.approx(best["score"], rel=1e-3)
    hetlink.write_back(db, hetlink.open_model(folder / "ensemble.model"), top_k=1)
    assert hetlink.runs(db)[["status", "predictions"]].to_numpy().tolist() == [
        ["replaced", 0],
        ["finished", run["predictions"]],
    ]


@pytest.fixture
def rows_of_format_1(db):
    """The edges of the files that the graph in format 1 was loaded from."""
    restore(db, VERSIONS[0])
    return known_edges(db)


def known_edges(db):
    text = (
        "MATCH (a:Small)-[r]->(b:Small) WHERE r.run IS NULL RETURN a, labels(a) AS s, type(r) AS r, b, labels(b) AS t"
    )
    return sorted(
        (
            row["a"]["identifier"],
            *set(row["s"]) - {"Small"},
            row["r"],
            row["b"]["identifier"],
            *set(row["t"]) - {"Small"},
        )
        for row in db.read(text)
    )


def test_an_unedited_graph_of_format_1_is_replaced_without_a_question(db, tmp_path, rows_of_format_1):
    load_edges(db, tmp_path, "small", rows_of_format_1[1:], symmetric=["interacts"], replace=True)
    assert known_edges(db) == rows_of_format_1[1:]
    assert hetlink.runs(db)["stale"].all()


def test_an_edited_one_asks_until_its_files_have_told_whose_each_edge_is(db, tmp_path, rows_of_format_1):
    db.write("MATCH (a:Drug), (b:Gene) WHERE NOT (a)--(b) WITH a, b LIMIT 1 CREATE (a)-[:binds]->(b)")
    edited = known_edges(db)
    with pytest.raises(InputError, match="some of those may be your own"):
        load_edges(db, tmp_path, "small", rows_of_format_1[1:], symmetric=["interacts"], replace=True)
    load_edges(db, tmp_path, "small", rows_of_format_1, symmetric=["interacts"])
    assert known_edges(db) == edited
    load_edges(db, tmp_path, "small", rows_of_format_1[1:], symmetric=["interacts"], replace=True)
    assert known_edges(db) == edited[1:]
