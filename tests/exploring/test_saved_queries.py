"""The saved queries, on a graph worked by hand."""

import csv
import io
import json
import subprocess
import sys

import pytest

import hetlink
from hetlink.cypher.answers import answer
from hetlink.cypher.composing import node_id_slots, type_slots
from hetlink.cypher.saved import saved_queries
from hetlink.embed.registry import METHODS
from hetlink.errors import InputError, ServerError
from hetlink.pipeline.exploring.ready_queries import ready_query
from tests.exploring.clinic import BY_GENE, BY_PARTNER, BY_REGULATION, HOSTILE
from tests.planted import snapshot


def rows(db, name, columns, **parameters):
    return hetlink.query(db, name, **parameters)[columns.split()].to_numpy().tolist()


def test_candidates_come_from_the_ensemble_for_either_end(clinic):
    assert rows(clinic, "candidates", "source score", node="MIGRAINE") == [["007", 0.8], ["d3", 0.3]]
    assert rows(clinic, "candidates", "source_name", node="x1", limit=1) == [["Aspirin"]]
    assert rows(clinic, "candidates", "source", node="émile's FEVER", method="ComplEx") == [["7"]]
    assert rows(clinic, "candidates", "relation target stale", node="aspirin") == [
        ["causes", "s3", True],
        ["treats", "x1", False],
        ["treats", "x2", False],
    ]
    assert rows(clinic, "candidates", "target", node="Drug::007", relation="CAUSES") == [["s3"]]


@pytest.mark.parametrize("gene", [7157, "7157", "tp53", "hub"])
def test_candidates_of_a_symmetric_relation_are_found_from_both_ends(clinic, gene):
    assert rows(clinic, "candidates", "source target method", node=gene) == [[3, 7157, "transe"]]


def test_a_run_that_is_not_finished_is_never_shown(clinic):
    empty = hetlink.query(clinic, "candidates", node="Lonely")
    assert empty.empty
    assert {"source", "target_name", "score", "stale"} <= set(empty.columns)
    assert "half" not in set(hetlink.query(clinic, "compare-runs")["run"])


def test_above_prior_orders_by_lift_and_skips_tiny_scores(clinic):
    found = hetlink.query(clinic, "above-prior")
    assert found[["source", "target"]].to_numpy().tolist() == [["d3", "x2"], ["d3", "x1"], ["007", "x1"]]
    assert list(found["lift"]) == pytest.approx([60, 3, 2])
    assert rows(clinic, "above-prior", "target", node="aspirin", min_score=0) == [["x2"], ["x1"]]


def test_agreement_gives_the_baseline_no_vote_and_joins_symmetric_pairs(clinic):
    first, second = hetlink.query(clinic, "agreement").to_dict("records")
    assert (first["source"], first["target"], first["methods"]) == ("007", "x1", ["complex", "ensemble"])
    assert first["mean_score"] == pytest.approx(0.6)
    assert ({second["source"], second["target"]}, second["methods"]) == ({3, 7157}, ["complex", "transe"])
    assert rows(clinic, "agreement", "relation", node="hub") == [["interacts"]]


def test_side_effects_tell_predicted_from_known(clinic):
    assert rows(clinic, "side-effects", "effect_name known", node="007") == [["Rash", False], ["Nausea", True]]


def test_runs_are_compared_best_first(clinic):
    expected = [["ensemble", 0.6], ["complex", 0.3], ["old", 0.25], ["degree", 0.2]]
    assert rows(clinic, "compare-runs", "run mrr", relation="treats") == expected


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("candidate", {}, "Did you mean 'candidates'"),
        ("candidates", {}, "needs the parameter 'node'"),
        ("candidates", {"node": "gout", "top": 1}, "no parameter 'top'"),
        ("candidates", {"node": "asprin"}, "Did you mean 'Aspirin'"),
        ("candidates", {"node": "gout", "limit": "-1"}, "limit must be a whole number"),
        ("candidates", {"node": "gout", "graph": "clinik"}, "Did you mean 'clinic'"),
        ("candidates", {"node": "gout", "method": "rotate"}, "no method 'rotate'"),
        ("candidates", {"node": "gout", "relation": "cures"}, "Unknown relation 'cures'"),
        ("above-prior", {"min_score": "high"}, "min_score must be a number"),
        ("held-out", {"fold": "train"}, "Unknown fold 'train'"),
        ("held-out", {"run": "nothing"}, "no run 'nothing'"),
        ("evidence", {"source": "twin", "target": "gout"}, "Use one of: Drug::d5, Drug::d6"),
        ("evidence", {"source": "gout", "target": "x3"}, "the same node"),
        ("RETURN $a", {"a": 1, "b": 2}, r"no parameter \$b"),
        ("RETURN $a", {"a": 10**30}, "does not fit"),
    ],
)
def test_a_mistake_is_named(clinic, name, parameters, message):
    with pytest.raises(InputError, match=message):
        hetlink.query(clinic, name, **parameters)


def test_evidence_comes_in_its_order_then_by_weight(clinic):
    found = hetlink.query(clinic, "evidence", source="aspirin", target="Disease::migraine")
    # The partners' edge of `interacts` may run either way, but `regulates` only from NA to Hub.
    assert found[["names", "evidence"]].to_numpy().tolist() == [
        [["Aspirin", "NA", "TP53", "migraine"], BY_PARTNER],
        [["Aspirin", "NA", "Hub", "migraine"], BY_PARTNER],
        [["Aspirin", "TP53", "migraine"], BY_GENE],
        [["Aspirin", "Hub", "migraine"], BY_GENE],
        [["Aspirin", "NA", "Hub", "migraine"], BY_REGULATION],
    ]
    assert list(found["weight"][2:4]) == pytest.approx([1, (3 * 2) ** -0.4])
    assert set(found["score"]) == {0.8}
    assert {edge["properties"]["run"] for edge in found["prediction"]} == {"ensemble"}
    assert hetlink.query(clinic, "evidence", source="x1", target="007").equals(found)
    few = hetlink.query(clinic, "evidence", source="007", target="x1", limit=3)
    assert list(few["evidence"]) == [BY_PARTNER, BY_GENE, BY_REGULATION]


@pytest.mark.parametrize(
    ("source", "target", "paths"),
    [
        ("seven", "x2", [["7", 3, "x2"]]),
        ("seven", "x1", [["7", "x1"], ["7", 3, "x1"]]),
        ("d5", "x2", [["d5", 5, 4, "x2"]]),
        ("lonely", "gout", []),
        ("lonely", "x1", []),
    ],
)
def test_a_pair_without_evidence_gets_its_short_known_paths(clinic, source, target, paths):
    found = hetlink.query(clinic, "evidence", source=source, target=target)
    assert list(found["identifiers"]) == paths
    assert found["evidence"].isna().all()


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("candidates", {"node": "ASPIRIN"}),
        ("above-prior", {}),
        ("above-prior", {"node": "x1"}),
        ("agreement", {}),
        ("side-effects", {"node": "007"}),
        ("evidence", {"source": "x1", "target": "aspirin"}),
        ("evidence", {"source": HOSTILE, "target": "x1"}),
    ],
)
def test_the_files_as_they_are_give_the_same_answers(clinic, name, parameters):
    expected, saved = hetlink.query(clinic, name, **parameters), saved_queries()[name]
    assert len(expected)
    assert answer(clinic, saved.text, saved.values(parameters)).frame().equals(expected)
    if name != "evidence":  # slow to plan, and run by the test of Browser
        assert hetlink.query(clinic, ready_query(clinic, name, parameters)).equals(expected)


def test_every_slot_is_filled_and_no_query_names_a_method():
    for saved in saved_queries().values():
        assert "${" not in saved.text
        assert not any(f"'{method}'" in saved.text for method in METHODS)
        fast = saved.composed(node_id_slots() | type_slots(["a"], ["a"]))
        assert not any(scan in fast for scan in ("toStringOrNull", "[p]", "type(edge) = type")), saved.name


def test_the_command_lists_and_shows_the_saved_queries(invoke):
    listed = {row["name"]: row for row in json.loads(invoke("query", "--format", "json").stdout)}
    assert len(listed) == 8
    assert listed["candidates"]["parameters"] == "node [relation] [method] [graph] [limit=10]"
    assert invoke("query", "held_out", "--show").stdout == saved_queries()["held-out"].text


def test_names_stay_text_and_numbers_are_numbers(clinic, invoke):
    def ask(text, *parameters):
        return json.loads(invoke("query", text, "--format", "json", *(f"--param={p}" for p in parameters)).stdout)

    assert {row["source_name"] for row in ask("candidates", "node=007")} == {"Aspirin"}
    assert ask("evidence", "source=NA", "target=7157")[0]["identifiers"] == [2, 7157]
    values = ask("RETURN [$a, $b, $c, $d, $e] AS x", "a=7157", "b=0.5", "c=007", "d=NaN", 'e="7"')
    assert values == [{"x": [7157, 0.5, "007", "NaN", "7"]}]


def test_every_kind_of_value_prints(clinic, invoke):
    text = """MATCH path = (n {code: 's2'})<-[edge]-() RETURN n, edge, path, 0.0 / 0 AS nan, 1.0 / 0 AS infinite,
        date('2020-01-02') AS day, duration('P1D') AS span, point({x: 1, y: 2}) AS point"""
    [row] = json.loads(invoke("query", text, "--format", "json").stdout)
    assert row["n"] == {"labels": ["Side effect"], "properties": {"code": "s2", "title": "Nausea"}}
    assert row["path"]["nodes"][0] == row["n"]
    assert row["path"]["relationships"] == [row["edge"] | {"forward": False}]
    assert [row[name] for name in ("nan", "infinite", "day", "span")] == [None, "inf", "2020-01-02", "P1D"]
    assert row["point"]["coordinates"] == [1, 2]
    assert "(:Side effect)<-[:causes]-(:Drug)" in invoke("query", text).stdout
    assert invoke("query", "MATCH (n:None) RETURN n.a AS a, 1 AS b", "--format", "csv").stdout == "a,b\n"


def test_csv_holds_no_formula(clinic, invoke):
    text = invoke("query", "candidates", "--param", "node=d3", "--format", "csv").stdout
    assert {row["source_name"] for row in csv.DictReader(io.StringIO(text))} == {"'=cmd()"}


@pytest.mark.parametrize(
    "text",
    [
        "MATCH (n) DETACH DELETE n",
        "MATCH (n) CALL (n) { SET n.seen = true } IN TRANSACTIONS",
        "CREATE INDEX mine FOR (n:Drug) ON n.code",
        "CREATE USER guest SET PASSWORD 'not-a-secret'",
        "CALL db.createLabel('Mine')",
    ],
)
def test_a_write_is_refused_unless_asked_for(clinic, text):
    before = snapshot(clinic)
    with pytest.raises(InputError, match="--write"):
        hetlink.query(clinic, text)
    assert snapshot(clinic) == before


def test_a_write_may_commit_as_it_goes(clinic, invoke):
    invoke("query", "UNWIND [1, 2, 3] AS i CALL (i) { CREATE (:Scratch) } IN TRANSACTIONS OF 2 ROWS", "--write")
    assert hetlink.query(clinic, "MATCH (n:Scratch) DELETE n RETURN count(*) AS n", write=True)["n"][0] == 3
    with pytest.raises(ServerError, match="Expected parameter.*name"):
        hetlink.query(clinic, "RETURN $name")


def test_the_commands_import_nothing_heavy(clinic):
    script = """import sys
from hetlink.cli import app
for command in ("query", "candidates", "--param=node=x1"), ("browse", "x1"):
    app(command, standalone_mode=False)
print([name for name in ("torch", "pandas") if name in sys.modules])"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "Aspirin" in result.stdout
    assert result.stdout.endswith("\n[]\n")
