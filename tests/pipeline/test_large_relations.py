"""Retrieval, sampled evaluation and leaving out hopeless pairs, in whole runs whose size limits are lowered."""

import numpy as np
import pandas as pd
import pytest

import hetlink
from hetlink import progress
from hetlink.cli.summary import print_evaluation
from hetlink.evaluate import hopeless, outcome, retrieval, top
from hetlink.pipeline import limits

GROUPS, SIZE = 100, 8


@pytest.fixture
def groups(db, tmp_path, monkeypatch):
    """Drugs treat diseases of their own small group."""
    for module, name, value in [
        (top, "SWEPT_PAIRS", 0),
        (retrieval, "PAIR_COST", 2),
        (outcome, "RANKED_CELLS", 0),
        (outcome, "LEAST_ASKERS", 200),
        (hopeless, "LARGE_RUN", 0),
    ]:
        monkeypatch.setattr(module, name, value)
    rng = np.random.default_rng(0)
    drugs, diseases = rng.integers(GROUPS, size=4000) + GROUPS * rng.integers(SIZE, size=(2, 4000))
    edges = {"source": [f"Drug::a{n}" for n in drugs], "target": [f"Disease::b{n}" for n in diseases]}
    pd.DataFrame(edges).assign(relation="treats").to_csv(tmp_path / "edges.csv", index=False)
    hetlink.load(db, "groups", edges=tmp_path / "edges.csv")
    return db


def test_a_large_run_samples_retrieves_and_says_so(groups, capsys):
    result = hetlink.run(groups, "groups", "treats", hyperparameters={"members": 1})
    print_evaluation(result.evaluation)
    said = capsys.readouterr()
    assert "a sample of 200 Drug nodes" in said.out and "likely candidates" in said.err and "first 5" in said.err

    ranks = result.evaluation.ranks()
    low, high = result.metrics["intervals"]["filtered"]["mrr"]
    assert ranks["rank"].notna().all() and low < (1 / ranks["rank"]).mean() < high

    exact = result.model.predict(20, exact=True)
    wanted = exact[exact["score"] >= 0.001].merge(result.predictions, on=["source", "target"], how="left")
    assert wanted["score_y"].notna().mean() >= 0.99 and len(result.predictions) < len(exact) / 2
    np.testing.assert_allclose(*wanted[["score_x", "score_y"]].dropna().to_numpy().T, rtol=1e-3)
    run = groups.read("MATCH (r:Run) RETURN r.recall AS recall, [r.top_k, r.least_k, r.least_score] AS depth")[0]
    assert run["recall"] >= 0.995 and run["depth"] == [20, 5, 0.001]

    lists = groups.read(
        "MATCH (a)-[p:PREDICTED_treats]->() WHERE p.rank <= 20 WITH a, count(p) AS stored, max(p.rank) AS last "
        "RETURN a.identifier AS node, stored, last ORDER BY stored"
    )
    assert len(lists) > 790 and all(5 <= row["stored"] == row["last"] for row in lists)
    short = hetlink.query(groups, "candidates", node=lists[0]["node"])
    assert len(short) == 5 and "no score below 0.001" in short["note"].iloc[-1]
    assert (hetlink.query(groups, "above-prior", min_score=0)["min_score"] >= 0.001).all()


def test_exact_and_top_k_store_every_list_whole(groups):
    result = hetlink.run(groups, "groups", "treats", "degree", top_k=7, exact=True)
    assert not result.evaluation.is_sampled and result.predictions["rank"].notna().all()
    assert set(result.predictions.query("rank <= 7").groupby("source").size()) == {7}
    assert groups.read("MATCH (r:Run) RETURN coalesce(r.recall, r.least_k) AS either")[0]["either"] is None


def test_a_long_run_says_so_before_it_trains(planted, monkeypatch, capsys):
    monkeypatch.setattr(progress, "LONG_JOB_SECONDS", 100)
    monkeypatch.setattr(limits, "SECONDS_PER_RELATION", 1200)
    monkeypatch.setattr("hetlink.embed.ensemble.Ensemble.fit", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        hetlink.run(planted, "planted", "treats")
    assert "this run will take about 20 min" in capsys.readouterr().err


def test_a_staged_write_stores_missing_ranks_as_missing(planted, monkeypatch):
    monkeypatch.setattr("hetlink.cypher.run_writes.transaction_capacity", lambda db: 0)
    predictions = hetlink.run(planted, "planted", "treats", "degree", top_k=2).predictions
    stored = planted.read("MATCH ()-[p:PREDICTED_treats]->() RETURN count(*) AS all, count(p.reverse_rank) AS ranked")[
        0
    ]
    assert stored["all"] == len(predictions) > stored["ranked"] == predictions["reverse_rank"].count()
