"""`load` and `add`, from the files to the database."""

import json
from datetime import date

import pandas as pd
import pytest
from typer.testing import CliRunner

import hetlink
from hetlink.cli import app
from hetlink.errors import InputError
from hetlink.pipeline.experiments.plan import read_plan
from tests.loaders.graphs import write

EDGES = "source,relation,target,label,seen\nDrug::1,treats,Disease::1,1,2020-01-31\nDrug::2,treats,Disease::1,0,\n"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_a_dry_run_needs_no_server(tmp_path, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", "not a server")
    command = "load", "mine", "--edges", write(tmp_path, "e.csv", EDGES + "Drug::3,treats,,1,\n"), "--skip-bad-rows"
    shown = run(*command, "--dry-run").stdout
    for part in ("3 nodes and 1 edge, and 1 known negative", "seen (date)", "Left out 1 row: the target is empty"):
        assert part in shown
    found = json.loads(run(*command, "--dry-run", "--json").stdout)
    assert found["kinds"] == {"Disease": 1, "Drug": 2}
    assert [(r["type"], r["direction"]) for r in found["relations"]] == [
        ("NOT_treats", "known negatives"),
        ("treats", "directed"),
    ]


def test_a_plan_finds_folds_and_parts_beside_itself(tmp_path):
    files = [write(tmp_path, name, EDGES) for name in ("a.csv", "b.csv", "c.csv")]
    (step,) = read_plan(
        write(tmp_path, "plan.toml", '[[load]]\ngraph = "g"\ntrain = ["a.csv", "b.csv"]\ntest = "c.csv"')
    )
    assert (step.arguments["train"], step.arguments["test"]) == (files[:2], files[2])


def test_properties_and_additions_reach_the_database(db, tmp_path):
    assert "known negatives: 1" in run("load", "mine", "--edges", write(tmp_path, "e.csv", EDGES)).stderr
    nodes = pd.DataFrame({"id": ["Drug::2", "7"], "name": [None, "new fever"], "vector": [[0.5, 1.0], None]})
    hetlink.add(db, "mine", nodes=nodes, edges=pd.DataFrame({"source": ["7"], "target": ["Drug::2"], "dose": [3]}))
    run("add", "mine", "--edges", write(tmp_path, "more.txt", "Drug::1\tTreats\tNew Fever\n"))
    rows = db.read(
        "MATCH (a:Drug)-[e]->(b) "
        "RETURN a.identifier AS a, type(e) AS e, b.name AS b, a.vector, e.seen, e.dose ORDER BY a, e, b"
    )
    assert [list(row.values()) for row in rows] == [
        ["Drug::1", "treats", "Disease::1", None, date(2020, 1, 31), None],
        ["Drug::1", "treats", "new fever", None, None, None],
        ["Drug::2", "NOT_treats", "Disease::1", [0.5, 1.0], None, None],
        ["Drug::2", "treats", "new fever", [0.5, 1.0], None, 3],
    ]


def test_a_split_reads_back_and_a_drastic_replace_needs_a_yes(planted, tmp_path):
    run("split", "planted", "--relation", "treats", "--no-write", "--out", tmp_path / "folds.csv")
    overview = hetlink.load(None, "folds", edges=tmp_path / "folds.csv", dry_run=True)
    (treats,) = planted.read("MATCH ()-[e:treats]->() RETURN count(e) AS edges")
    assert overview.edges == overview.negatives == treats["edges"]
    few = "load", "planted", "--edges", write(tmp_path, "e.csv", EDGES), "--replace"
    with pytest.raises(InputError, match="--yes"):
        run(*few)
    run(*few, "--yes")
    assert planted.read("MATCH ()-[e:treats]->() RETURN count(e) AS edges") == [{"edges": 1}]
