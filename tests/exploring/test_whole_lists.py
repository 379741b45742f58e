"""No saved query skips a better candidate, shows a known edge, or ranks unlike runs. Each is also tried as pasted."""

import itertools

import pytest

import hetlink
from hetlink.cypher.answers import answer
from hetlink.cypher.saved import saved_query
from tests.exploring import clinic
from tests.planted import load_edges

TREATS = clinic.KINDS["treats"]
# Best first. With the top 1 of each end, Lonely's and d5's pairs with migraine are stored, and d3's better one is not.
SCORES = [
    ("007", "x1", 0.9, 0.3, []),
    ("d3", "x2", 0.8, 0.4, []),
    ("d3", "x1", 0.7, 0.001, []),
    ("d4", "x1", 0.6, 0.01, []),
    ("d5", "x1", 0.5, 0.1, []),
]


@pytest.fixture(scope="module")
def without_runs(shared_db):
    clinic.build(shared_db, runs=[])
    return shared_db


@pytest.fixture
def bare(without_runs):
    """The clinic without runs. It is built once, since a new constraint makes the server plan each query again."""
    yield without_runs
    without_runs.write("MATCH ()-[edge]->() WHERE edge.run IS NOT NULL OR edge.added DELETE edge")
    without_runs.write("MATCH (record:Run|Split) DELETE record")


def ask(db, name, **parameters):
    found, saved = hetlink.query(db, name, **parameters), saved_query(name)
    assert answer(db, saved.text, saved.values(parameters)).frame().equals(found)
    return found


def pairs(found):
    return list(zip(found["source"], found["target"], strict=True))


def test_a_list_stops_where_the_stored_one_has_its_first_gap(bare, capsys):
    clinic.add_run(bare, "short", "complex", TREATS, SCORES, top_k=1)
    found = ask(bare, "candidates", node="x1")
    assert pairs(found) == [("007", "x1")]
    assert "hetlink write-back short --top-k" in found["note"][0]
    assert found["note"][0] in capsys.readouterr().err
    assert ask(bare, "candidates", node="x1", limit=1)["note"].isna().all()
    assert list(ask(bare, "side-effects", node="x1", types="treats")["effect"]) == ["007", "7"]

    # Lonely's lift of 60 would come first, though that of d3 is 700.
    for node, expected, lowest in [("x1", [("007", "x1")], 0.9), (None, [("007", "x1")], 0.9)]:
        found = ask(bare, "above-prior", node=node)
        assert (pairs(found), found["min_score"][0]) == (expected, lowest)
        assert "Only scores from 0.9" in found["note"][0]

    clinic.add_run(bare, "whole", "transe", TREATS, SCORES)
    found = ask(bare, "candidates", node="x1")
    assert (list(found["source"]), list(found["rank"])) == (["007", "d3", "d4", "d5"], [1, 2, 3, 4])
    assert found["note"].isna().all()
    assert pairs(ask(bare, "above-prior", limit=2)) == [("d3", "x1"), ("d4", "x1")]
    assert "top is lowered" in ask(bare, "agreement")["note"][0]


def test_a_prediction_that_has_become_known_gives_way_to_the_next(bare):
    for method in ("complex", "transe"):
        clinic.add_run(bare, method, method, TREATS, SCORES)
    clinic.add_run(bare, "mutual", "complex", clinic.KINDS["interacts"], [(7157, 3, 0.5, 0.1, [])])
    for a, b, type_ in [("007", "x1", "treats"), ("d3", "x1", "treats"), (3, 7157, "interacts")]:
        bare.write(clinic.JOIN, a=a, b=b, type=type_, properties={"added": True})

    def pasted(name, **parameters):
        return answer(bare, saved_query(name).text, saved_query(name).values(parameters)).frame()

    for asked in (pasted, lambda name, **parameters: hetlink.query(bare, name, **parameters)):
        assert pairs(asked("candidates", node="x1", limit=1)) == [("d4", "x1")]
        assert asked("candidates", node="hub").empty
        assert pairs(asked("above-prior", limit=1)) == [("d4", "x1")]
        assert pairs(asked("agreement", limit=1)) == [("d3", "x2")]
        assert asked("evidence", source="007", target="x1")["score"].isna().all()


def test_a_run_of_format_1_is_read_from_its_split_and_its_json(bare):
    bare.write("CREATE (:Hetlink:Split {id: 'first', source_kind: 'Drug', relation: 'treats', target_kind: 'Disease'})")
    for method, metrics in [("ensemble", "high"), ("degree", "low")]:
        old = {"settings": '{"top_k": 1, "trained_on": ["treats"]}', "format": 1, "metrics": metrics, "baseline": "low"}
        clinic.add_run(bare, method, method, TREATS, SCORES, top_k=1, **old)
    bare.write("MATCH (r:Run) REMOVE r.top_k, r.relations, r.is_default, r.is_baseline")
    bare.write("MATCH (r:Run {id: 'degree'}) SET r.path_kinds = []")
    found = ask(bare, "candidates", node="x1")
    assert (pairs(found), list(found["method"])) == ([("007", "x1")], ["ensemble"])
    assert ask(bare, "agreement").empty


def test_only_like_runs_are_ranked_against_each_other(bare):
    runs = {
        "weak": {"mrr": 0.1},
        "lucky": {"mrr": 0.9, "seed": 1, "splits": ["second"]},
        "strong": {"mrr": 0.3},
        "fewer edges": {"mrr": 0.2, "trained_share": 0.7},
        "other data": {"mrr": 0.8, "fingerprint": "new"},
    }
    for id_, properties in runs.items():
        clinic.add_run(bare, id_, "complex", TREATS, [], **properties)
    groups = ask(bare, "compare-runs").groupby("comparison")["run"].agg(list)
    assert sorted(groups) == [["fewer edges"], ["lucky"], ["other data"], ["strong", "weak"]]


def test_each_pair_of_kinds_has_its_own_run(db, tmp_path):
    edges = [(f"d{i}", "Drug", "touches", f"{k}{(i + j) % 9}", k) for i in range(9) for j in (0, 1, 3) for k in "AB"]
    load_edges(db, tmp_path, "both", edges)
    hetlink.run(db, "both", "Drug:touches:A", "degree", top_k=2)
    hetlink.run(db, "both", "Drug:touches:B", "distmult", top_k=2, hyperparameters={"epochs": 1})
    found = ask(db, "candidates", node="d0", limit=2)
    assert list(found["target"].str[0] + " " + found["method"]) == ["A degree"] * 2 + ["B distmult"] * 2
    assert set(ask(db, "candidates", node="d0", relation="Drug:touches:B")["method"]) == {"distmult"}


def test_evidence_holds_only_the_strongest_of_many_paths_and_says_that_there_are_more(db, tmp_path):
    """14,400 paths, more than the query holds. The two nodes without a spare edge make the strongest."""
    side = range(120)
    edges = [("a", "End", "r", f"m{i}", "M") for i in side] + [(f"n{i}", "N", "r", "b", "End") for i in side]
    edges += [(f"m{i}", "M", "r", f"n{j}", "N") for i, j in itertools.product(side, side)]
    edges += [(f"m{i}", "M", "r", "x", "X") for i in side if i != 77]
    edges += [(f"n{i}", "N", "r", "y", "X") for i in side if i != 33]
    load_edges(db, tmp_path, "dense", edges)
    found = hetlink.query(db, "evidence", source="a", target="b", limit=3)
    assert found["identifiers"][0] == ["a", "m77", "n33", "b"]
    assert list(found["weight"]) == pytest.approx([121**-1.6, (121 * 122) ** -0.8, (121 * 122) ** -0.8])
    assert "more paths" in found["note"][0]
    assert hetlink.query(db, "evidence", source="a", target="n33", limit=120)["note"].isna().all()
