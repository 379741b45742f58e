import csv
import io
import json
import socket
import subprocess
import sys

import pandas as pd
import pytest

import hetlink
from hetlink.cli import main
from tests.planted import planted_edges, snapshot, write_graph


@pytest.fixture
def hetlink_cli(monkeypatch, capsys):
    """Runs a command in this process, and returns its stdout or, where it must fail, its stderr."""

    def run(*arguments, fails=False):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["hetlink", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert bool(stop.value.code) == fails, err
        return err if fails else out

    return run


def test_the_loop_from_files_to_a_query(db, tmp_path, hetlink_cli):
    files = write_graph(tmp_path, planted_edges())
    hetlink_cli("load", "mine", "--nodes", files["nodes"], "--edges", files["edges"])
    result = json.loads(
        hetlink_cli("run", "mine", "--relation", "Treats", "--method", "complex", "--top-k", 3, "--json")
    )
    assert list(result) == ["run", "metrics", "baseline", "audit", "comparison", "seconds"]
    for figures in (result["metrics"], result["baseline"]):
        assert list(figures["filtered"]) == ["mrr", "mean_rank", "hits@1", "hits@3", "hits@10"]
        assert list(figures["paper"]) == ["hits@10", "mean_rank"]
        assert all(0 <= figures[name] <= 1 for name in ("auroc", "rank_auroc", "auprc", "f1"))
    assert result["metrics"]["filtered"]["mrr"] > 1.5 * result["baseline"]["filtered"]["mrr"]
    cypher = (
        "MATCH (:Drug {name: 'DRUG1'})-[p:PREDICTED_treats]->() RETURN p.rank AS rank ORDER BY p.score DESC LIMIT 3"
    )
    assert json.loads(hetlink_cli("query", cypher, "--format", "json")) == [{"rank": 1}, {"rank": 2}, {"rank": 3}]
    assert json.loads(hetlink_cli("runs", "show", result["run"], "--json"))["metrics"] == result["metrics"]
    assert result["run"] in hetlink_cli("runs")

    (tmp_path / "pairs.csv").write_text("source,target\nDRUG1,disease7\ndrug1,disease8\n")
    scores = pd.read_csv(io.StringIO(hetlink_cli("score", result["run"], tmp_path / "pairs.csv", "--format", "csv")))
    assert scores["score"][0] > scores["score"][1]
    hetlink_cli("runs", "delete", "--all")
    assert hetlink_cli("runs", "list", "--format", "json") == "[]\n"


def test_the_single_steps_agree_with_a_run(planted, tmp_path, hetlink_cli):
    options = ["planted", "--relation", "treats", "--seed", 7]
    folds = json.loads(hetlink_cli("split", *options, "--out", tmp_path / "folds.csv", "--json"))["folds"]
    hetlink_cli("export", *options, "--out", tmp_path / "export")
    trained = json.loads(
        hetlink_cli("train", tmp_path / "export", "--method", "degree", "--save-model", tmp_path / "m", "--json")
    )
    ran = json.loads(hetlink_cli("run", *options, "--method", "degree", "--no-write", "--json"))
    assert trained["metrics"] == ran["metrics"]
    assert folds["test"]["edges"] == ran["metrics"]["test_edges"]
    assert len(pd.read_csv(tmp_path / "folds.csv")) == 2 * len(planted_edges().query("relation == 'treats'"))
    assert [hetlink_cli("write-back", tmp_path / "m").strip()] == hetlink.runs(planted)["id"].tolist()


def test_csv_opens_safely_in_a_spreadsheet(planted, tmp_path, hetlink_cli):
    planted.write("MATCH (d:Drug) SET d.name = '=1+1'")
    hetlink_cli("split", "planted", "--relation", "treats", "--out", tmp_path / "folds.csv")
    assert {row["source_name"] for row in csv.DictReader((tmp_path / "folds.csv").open())} == {"'=1+1"}


def test_bad_files_get_one_message_and_change_nothing(planted, tmp_path, hetlink_cli):
    before, nodes = snapshot(planted), tmp_path / "nodes.csv"
    assert "absent.csv" in hetlink_cli("load", "new", "--edges", tmp_path / "absent.csv", fails=True)
    (tmp_path / "edges.csv").write_text("source,relation,target\ndrug1,treats,nowhere\n")
    message = hetlink_cli(
        "load", "planted", "--nodes", nodes, "--edges", tmp_path / "edges.csv", "--replace", fails=True
    )
    assert "nowhere" in message and message.count("\n") == 1
    assert snapshot(planted) == before


def test_a_wrong_password_is_named_and_not_shown(db, monkeypatch, hetlink_cli):
    monkeypatch.setenv("NEO4J_PASSWORD", "not-the-password")
    message = hetlink_cli("runs", fails=True)
    assert "refused the password" in message and "not-the-password" not in message


def test_a_server_that_is_down_is_named(monkeypatch, hetlink_cli):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # held, but not listening
        uri = f"bolt://127.0.0.1:{silent.getsockname()[1]}"
        monkeypatch.setenv("NEO4J_URI", uri)
        assert hetlink_cli("runs", fails=True) == f"Error: Cannot reach Neo4j at {uri}. Is the server running?\n"


@pytest.mark.parametrize(
    ("module", "heavy"),
    [("hetlink.cli", ["pandas", "neo4j", "torch"]), ("hetlink.pipeline.inventory", ["torch"])],
)
def test_commands_import_only_what_they_need(module, heavy):
    code = f"import sys, {module}; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
