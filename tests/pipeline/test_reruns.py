"""A run takes over exactly its own relations, and leaves one edge for a pair and method."""

import pytest

import hetlink
from hetlink import folders
from hetlink.cypher import bulk
from hetlink.embed.registry import METHODS
from hetlink.errors import InputError
from tests.planted import load_edges, planted_edges, snapshot

QUICK = {"hyperparameters": {"epochs": 1, "width": 8}}


def counts(db):
    rows = db.read("MATCH ()-[p]->(b) WHERE p.run IS NOT NULL RETURN p.run AS run, count(*) AS count")
    return {row["run"]: row["count"] for row in rows}


def most_edges_of_a_pair(db):
    text = "MATCH (a)-[p]-(b) WHERE p.run IS NOT NULL WITH a, b, type(p) AS type, p.method AS method, count(*) AS n"
    return db.read(f"{text} RETURN max(n) AS n")[0]["n"]


def model_files():
    return {path.stem for path in (folders.home() / "models").rglob("*.safetensors")}


def test_a_run_replaces_only_its_own_pair_of_kinds(db, tmp_path):
    load_edges(db, tmp_path, "mixed", planted_edges().replace({"treats": "touches", "binds": "touches"}))
    diseases, genes = (hetlink.run(db, "mixed", f"Drug:touches:{kind}", "degree") for kind in ("Disease", "Gene"))
    assert counts(db) == {diseases.run: len(diseases.predictions), genes.run: len(genes.predictions)}


def test_joint_and_single_runs_take_over_from_each_other(planted):
    single = hetlink.run(planted, "planted", "treats", "degree")
    joint = hetlink.run(planted, "planted", "treats,binds", "degree")
    assert counts(planted) == {joint.run: len(joint.predictions)}
    assert single.run not in model_files() and joint.run in model_files()
    again = hetlink.run(planted, "planted", "treats", "degree")
    left = len(joint.predictions.query("relation == 'binds'"))
    assert counts(planted) == {joint.run: left, again.run: len(again.predictions)}
    listed = hetlink.runs(planted)[["status", "predictions"]].to_numpy().tolist()
    assert listed == [["replaced", 0], ["finished", left], ["finished", len(again.predictions)]]


def test_all_is_every_relation(planted):
    result = hetlink.run(planted, "planted", "all", "degree", top_k=1)
    assert set(result.predictions["relation"]) == {"treats", "binds", "associates", "interacts"}


@pytest.mark.parametrize("relation", ["treats", "interacts"])
@pytest.mark.parametrize("limit", [bulk.ONE_TRANSACTION_LIMIT, 0])
def test_a_rerun_keeps_every_note_and_scores_its_pair_anew(planted, monkeypatch, relation, limit):
    hetlink.run(planted, "planted", relation, "distmult", top_k=3, **QUICK)
    noted = planted.write(
        f"MATCH (a)-[p:PREDICTED_{relation}]->(b) WITH a, p, b LIMIT 100 "
        "SET p.note = a.identifier + b.identifier, p.seen = date('2026-01-01') RETURN collect(p.note) AS notes"
    )[0]["notes"]
    monkeypatch.setattr(bulk, "ONE_TRANSACTION_LIMIT", limit)
    second = hetlink.run(planted, "planted", relation, "distmult", top_k=3, training_seed=1, **QUICK)
    rows = planted.read(
        f"MATCH (a)-[p:PREDICTED_{relation}]->(b) WHERE p.seen IS NOT NULL "
        "RETURN a.identifier AS a, b.identifier AS b, p.note AS note, p.score AS score, p.rank AS rank"
    )
    assert sorted(row["note"] for row in rows) == sorted(noted)
    assert all(row["note"] in (row["a"] + row["b"], row["b"] + row["a"]) for row in rows)
    scores = second.model.score([(row["a"], row["b"]) for row in rows])["score"]
    assert [row["score"] for row in rows] == pytest.approx(scores.tolist(), rel=1e-3)
    unranked = sum(row["rank"] is None for row in rows)
    assert 0 < unranked < len(rows) and counts(planted) == {second.run: len(second.predictions) + unranked}
    assert most_edges_of_a_pair(planted) == 1


def test_kept_predictions_take_their_runs_id_into_their_method(planted):
    first, second = (hetlink.run(planted, "planted", "treats", "degree", keep=True) for _ in range(2))
    rows = planted.read("MATCH ()-[p:PREDICTED_treats]->() RETURN DISTINCT p.run AS run, p.method AS method")
    assert {row["run"]: row["method"] for row in rows} == {first.run: f"degree ({first.run})", second.run: "degree"}
    third = hetlink.run(planted, "planted", "treats", "degree")
    assert counts(planted) == {third.run: len(third.predictions)}


def test_a_failed_run_leaves_no_model(planted, monkeypatch):
    before = model_files()
    monkeypatch.setattr("hetlink.pipeline.training.Trained.evaluate", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        hetlink.run(planted, "planted", "treats", "degree")
    assert model_files() <= before


def test_a_run_that_ran_out_of_memory_keeps_its_model_until_the_next(planted, monkeypatch):
    def run_out(*_, **__):
        raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr("hetlink.pipeline.training.Trained.evaluate", run_out)
        hetlink.run(planted, "planted", "treats", "degree")
    (kept,) = (folders.home() / "models" / "unfinished").glob("*.safetensors")
    assert hetlink.open_model(kept).method == "degree"
    hetlink.run(planted, "planted", "treats", "degree", write=False)
    assert not kept.exists()


@pytest.mark.parametrize("path", ["a file/model", "."])
def test_a_bad_model_path_fails_before_training(planted, tmp_path, path):
    (tmp_path / "a file").touch()
    hetlink.register_method("untrainable", lambda task, *, seed: pytest.fail("trained"))
    before = snapshot(planted)
    with pytest.raises(InputError, match="Cannot write"):
        hetlink.run(planted, "planted", "treats", "untrainable", save_model=tmp_path / path)
    del METHODS["untrainable"]
    assert snapshot(planted) == before


def test_the_training_seed_changes_the_model_and_not_the_split_and_both_are_recorded(planted):
    one, other = (
        hetlink.run(planted, "planted", "treats", "distmult", seed=2, training_seed=s, **QUICK) for s in (None, 5)
    )
    assert one.baseline["filtered"] == other.baseline["filtered"] and one.metrics["auroc"] != other.metrics["auroc"]
    details = hetlink.run_details(planted, other.run)
    assert (details["seed"], details["training_seed"]) == (2, 5)
    assert details["settings"]["threads"] >= 1 and details["settings"]["hyperparameters"]["learning_rate"] > 0


def test_a_run_that_writes_nothing_still_has_a_model(planted):
    result = hetlink.run(planted, "planted", "treats", "degree", write=False)
    assert result.model.predict(1).equals(hetlink.run(planted, "planted", "treats", "degree", top_k=1).predictions)
