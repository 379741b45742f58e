"""After each fault known edges are untouched, earlier predictions are whole, and the command works when repeated."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import hetlink
from hetlink.cypher import predictions
from hetlink.errors import ServerError
from hetlink.server import LocalServer
from tests.planted import load_edges, planted_edges, snapshot, write_graph

AFTER_A_BATCH = "hetlink.cypher.bulk.create_edges"
AFTER_PREDICTIONS = "hetlink.cypher.predictions.apply_batch"
RUN = ["run", "planted", "--relation", "treats", "--method", "degree"]


def interrupt(signal_name, after, *arguments, one_transaction=True):
    limit = 10**9 if one_transaction else 0
    command = [sys.executable, "-m", "tests.interrupted", signal_name, after, str(limit), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == (-signal.SIGKILL if signal_name == "SIGKILL" else 130), done.stderr
    assert "Traceback" not in done.stderr


def predictions_by_run(db):
    rows = db.read("MATCH ()-[p]->() WHERE p.run IS NOT NULL RETURN p.run AS run, count(*) AS count")
    return {row["run"]: row["count"] for row in rows}


def assert_only(db, *results):
    assert predictions_by_run(db) == {result.run: len(result.predictions) for result in results}
    assert set(hetlink.runs(db).query("status != 'replaced'")["id"]) == {result.run for result in results}


@pytest.mark.parametrize("signal_name", ["SIGKILL", "SIGINT"])
def test_an_interrupted_load_is_never_taken_for_whole_and_is_completed_when_next_needed(db, tmp_path, signal_name):
    files = write_graph(tmp_path, planted_edges())
    interrupt(signal_name, AFTER_A_BATCH, "load", "planted", "--nodes", files["nodes"], "--edges", files["edges"])
    assert set(hetlink.graphs(db)["state"]) == {"incomplete"}
    assert hetlink.export(db, "planted").num_edges == len(planted_edges())
    assert db.read("MATCH ()-[r]->() RETURN count(r) AS edges") == [{"edges": len(planted_edges())}]


@pytest.mark.parametrize("one_transaction", [True, False])
def test_a_killed_replace_loses_no_old_edge_and_no_answer_mixes_the_two(db, tmp_path, one_transaction):
    def stored():
        return {(row["a"], row["b"]) for row in db.read("MATCH (a)-->(b) RETURN a.identifier AS a, b.identifier AS b")}

    load_edges(db, tmp_path, "planted", planted_edges())
    old, files = stored(), write_graph(tmp_path, other := planted_edges(seed=1))
    arguments = "load", "planted", "--nodes", files["nodes"], "--edges", files["edges"], "--replace"
    interrupt("SIGKILL", AFTER_A_BATCH, *arguments, one_transaction=one_transaction)
    assert stored() == old if one_transaction else stored() > old
    hetlink.runs(db)
    assert stored() == (old if one_transaction else set(zip(other["source"], other["target"], strict=True)))


@pytest.mark.parametrize(
    ("signal_name", "after"),
    [("SIGKILL", "hetlink.embed.degree.Degree.fit"), ("SIGKILL", AFTER_PREDICTIONS), ("SIGINT", AFTER_PREDICTIONS)],
)
def test_a_run_interrupted_in_training_or_writing_changes_nothing(planted, signal_name, after):
    hetlink.run(planted, "planted", "treats", "degree")
    before = snapshot(planted)
    interrupt(signal_name, after, *RUN)
    assert snapshot(planted) == before
    assert_only(planted, hetlink.run(planted, "planted", "treats", "degree"))


def test_a_write_in_several_transactions_that_is_killed_while_staging_changes_no_prediction(planted):
    earlier = hetlink.run(planted, "planted", "treats", "degree")
    interrupt("SIGKILL", "hetlink.cypher.run_writes._stage_batch", *RUN, one_transaction=False)
    assert predictions_by_run(planted) == {earlier.run: len(earlier.predictions)}
    assert_only(planted, earlier)


def test_one_that_is_killed_later_lists_no_pair_twice_and_is_finished_by_the_next_command(planted):
    earlier = hetlink.run(planted, "planted", "treats", "degree", top_k=2)
    interrupt("SIGKILL", AFTER_A_BATCH, *RUN, one_transaction=False)
    assert planted.read("MATCH (a)-[p:PREDICTED_treats]->(b) WITH a, b, count(p) AS n RETURN max(n) AS n") == [{"n": 1}]
    first, second = hetlink.runs(planted).to_dict("records")
    assert (first["id"], first["status"], second["status"]) == (earlier.run, "replaced", "finished")
    assert predictions_by_run(planted) == {second["id"]: second["predictions"]}
    assert second["predictions"] == len(hetlink.run(planted, "planted", "treats", "degree").predictions)


def test_runs_at_once_leave_one_whole_run_for_each_relation(planted):
    relations = ["treats", "treats", "treats", "binds"]
    models = [hetlink.train(hetlink.split(planted, "planted", relation), "degree").refit() for relation in relations]

    def write(model):
        with hetlink.connect() as db:
            return hetlink.write_back(db, model)

    with ThreadPoolExecutor(len(models)) as pool:
        list(pool.map(write, models))
    finished = hetlink.runs(planted).query("status == 'finished'")
    assert sorted(finished["relation"]) == ["binds", "treats"]
    assert predictions_by_run(planted) == dict(zip(finished["id"], finished["predictions"], strict=True))


def test_loads_at_once_store_the_graph_once(db, tmp_path):
    files = write_graph(tmp_path, planted_edges())
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: hetlink.load(db, "planted", **files), range(2)))
    assert db.read("MATCH ()-[r]->() RETURN count(r) AS edges") == [{"edges": len(planted_edges())}]


@pytest.fixture(scope="module")
def small_server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("HETLINK_HEAP", "256m")
        server = LocalServer(tmp_path_factory.mktemp("small"))
        yield server
        server.stop()


def test_a_server_stopped_in_mid_write_keeps_the_earlier_run(small_server, tmp_path, monkeypatch):
    with hetlink.Database(small_server.start()) as db, monkeypatch.context() as patch:
        load_edges(db, tmp_path, "planted", planted_edges())
        earlier = hetlink.run(db, "planted", "treats", "degree")
        create = predictions.apply_batch
        patch.setattr(predictions, "apply_batch", lambda *arguments: (create(*arguments), small_server.stop()))
        with pytest.raises(ServerError):
            hetlink.run(db, "planted", "treats", "degree")
    with hetlink.Database(small_server.start()) as db:
        assert_only(db, earlier)
        assert hetlink.export(db, "planted").num_edges == len(planted_edges())
        assert_only(db, hetlink.run(db, "planted", "treats", "degree"))
        hetlink.drop(db, "planted")


def test_a_small_heap_takes_more_predictions_than_fit_in_a_transaction(small_server, tmp_path, capsys):
    with hetlink.Database(small_server.start()) as db:
        load_edges(db, tmp_path, "wide", [(f"a{i}", "A", "r", f"b{i}", "B") for i in range(400)])
        result = hetlink.run(db, "wide", "r", "degree", top_k="all")
        assert "written in several" in capsys.readouterr().err
        assert predictions_by_run(db)[result.run] == 400 * 399
