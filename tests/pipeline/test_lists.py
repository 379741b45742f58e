"""A saved model and a user's lists of pairs."""

import inspect
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import hetlink
from hetlink.cli import app
from hetlink.errors import InputError
from hetlink.graph.folds import Folds, Origin, Split
from hetlink.schema import Relation
from tests.embed.graphs import graph_in_arrays, graph_of

TREATS, EASES = ("Drug", "treats", "Side Effect"), ("Drug", "eases", "Side Effect")
DRUGS = {"1": "Aspirin", "2": "Topiramate", "3": "Twin", "4": "Twin", "5": "=Sum"}
ILLS = {"1": "pain", "2": "Crohn's disease", "DOID:3": "gout", "DOID:4": "asthma", "DOID:5": "acne"}
# The degrees of the five targets are 3, 2, 1, 0 and 0, and those of the drugs 3, 2, 1, 0 and 0.
KNOWN = [(0, 0), (0, 1), (1, 0), (2, 0), (1, 1), (0, 2)]


def model_of(*relations):
    edges = np.array(KNOWN).T
    folds = {relation: Folds(*np.split(edges, [4, 5], axis=1)) for relation in relations}
    graph = graph_of({"Drug": 5, "Side Effect": 5}, dict.fromkeys(relations, edges[:, :4]))
    for kind, nodes in (("Drug", DRUGS), ("Side Effect", ILLS)):
        graph[kind].identifier, graph[kind].name = list(nodes), list(nodes.values())
    graph["Drug"].synonyms = [["ASA", "acetylsalicylic acid"], ["Topamax", "Aspirin"], [], [], []]
    negatives = dict.fromkeys(relations, Folds(*np.split(np.array([[3, 4, 3], [3, 4, 4]]), 3, axis=1)))
    origin = Origin("small", [Relation(*relation) for relation in relations], "")
    split = Split(
        origin,
        graph_in_arrays(graph),
        folds,
        negatives,
        seed=0,
        setting="partial",
        validation_share=1 / 6,
        test_share=1 / 6,
    )
    return hetlink.train(split, "degree").refit()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return model_of(TREATS).save(tmp_path_factory.mktemp("model") / "treats.model")


@pytest.fixture
def model(saved):
    return hetlink.open_model(saved)


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.mark.parametrize(
    "pair",
    [
        ("2", "DOID:3"),
        (2.0, "doid:3"),
        (" TOPIRAMATE\N{NO-BREAK SPACE}", "Gout"),
        ("gout", "topamax"),
        ("Drug::2", "SideEffect::DOID:3"),
        ("side effect::gout", "Drug::Topamax"),
        ("2", "http://purl.obolibrary.org/obo/DOID_3"),
    ],
)
def test_every_spelling_of_a_pair_gets_its_ranks(model, pair):
    (row,) = model.score([pair]).to_dict("records")
    assert (row["source"], row["target_name"], row["known"]) == ("2", "gout", False)
    assert (row["rank"], row["reverse_rank"]) == (1, 1)


def test_a_name_comes_before_a_synonym_and_a_known_edge_has_no_rank(model):
    (row,) = model.score([("aspirin", "Crohn’s disease")]).to_dict("records")
    assert row["source"] == "1" and row["known"] and np.isnan(row["rank"])


def test_numbers_that_fit_both_kinds_are_read_in_the_order_of_the_list(model):
    assert model.score([("1", "2"), ("2", "gout")])["source"].tolist() == ["1", "2"]
    assert model.score([("1", "2"), ("gout", "2")])["source"].tolist() == ["2", "2"]


def test_unmatched_names_are_all_listed_and_the_rest_are_scored_with_their_own_columns(model, capsys):
    rows = [("Aspirinn", "gout"), ("3", "acne"), ("Twin", "flu"), ("Aspirin", "Topiramate"), (None, "gout")]
    listed = pd.DataFrame(rows, columns=["source", "target"], index=[7] * 5).assign(score=list("abcde"), trial="NCT1")
    scored = model.score(listed)
    assert scored["score"].notna().tolist() == [False, True, False, False, False]
    assert scored["score_input"].tolist() == list("abcde") and set(scored["trial"]) == {"NCT1"}
    assert (scored["rank"][1], scored["reverse_rank"][1]) == (3.5, 3)  # it ties with asthma
    said = capsys.readouterr().err
    for words in (
        "4 of 5",
        "'Aspirinn'. Did you mean 'Aspirin'",
        "3 (Twin), 4 (Twin)",
        "'flu'",
        "a Drug (Aspirin) with",
    ):
        assert words in said


def test_a_model_of_two_relations_scores_both_unless_a_row_names_one():
    model = model_of(TREATS, EASES)
    listed = pd.DataFrame({"source": "2", "target": ["gout", "acne"], "relation": ["", "EASES"]})
    assert model.score(listed)["relation"].tolist() == ["treats", "eases", "eases"]
    assert list(hetlink.evaluate(model, [("2", "gout")]).metrics["relations"]) == ["treats", "eases"]
    assert hetlink.evaluate(model, [("2", "gout")], relation="eases").metrics["test_edges"] == 1


def test_one_pair_on_the_command_line(saved):
    (row,) = json.loads(run("score", saved, "acne", "ASA", "--format", "json"))
    assert (row["source_name"], row["target_name"], row["rank"], row["reverse_rank"]) == ("Aspirin", "acne", 1.5, 1)


def test_an_outside_list_worked_by_hand(saved, tmp_path):
    rows = ["Aspirin,pain,1", "gout,Topamax,1", "2,DOID:3,1", "=Sum,Crohn's disease,1", "Nothing,acne,1", "4,pain,0"]
    (tmp_path / "pairs.csv").write_text("\n".join(["source,target,label", *rows]))
    result = json.loads(
        run("evaluate", saved, "--pairs", tmp_path / "pairs.csv", "--ranks", tmp_path / "r.csv", "--json")
    )
    counts = {"rows": 5, "measured": 2, "known": 1, "repeated": 1, "self_pairs": 0, "unmatched_rows": 1}
    assert result["pairs"] == counts | {"unmatched": ["Nothing"]}
    assert result["negatives"]["measured"] == 1
    metrics = result["metrics"]
    assert (metrics["filtered"]["mrr"], metrics["heads"]["mean_rank"]) == ((1 + 1 / 2) / 2, (1 + 2.5) / 2)
    assert (metrics["auroc"], metrics["cold_edges"], metrics["pooled_hits@20"]) == (0.5, 1, None)
    ranks = pd.read_csv(tmp_path / "r.csv")[["source_name", "rank", "reverse_rank"]]
    assert ranks.to_numpy().tolist() == [["Topiramate", 1, 1], ["'=Sum", 2, 2.5]]
    said = run("evaluate", saved, "--pairs", tmp_path / "pairs.csv")
    assert "Given a Drug, the hidden Side Effect is ranked first for 1 of 2" in said and "too few edges" in said
    assert "%" not in said.split("\n", 1)[1]


def test_a_list_of_training_edges_is_refused(model):
    with pytest.raises(InputError, match="None of the pairs is left to measure: 1 were trained on"):
        hetlink.evaluate(model, [("Aspirin", "pain")])


def test_evaluate_is_a_function_and_a_subpackage_in_any_order():
    assert list(inspect.signature(hetlink.evaluate).parameters)[:3] == ["model", "pairs", "negatives"]
    code = (
        "from hetlink import evaluate; import hetlink.evaluate.intervals as first, hetlink; "
        "print(callable(evaluate), hetlink.evaluate is evaluate, hetlink.evaluate.intervals is first)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True True True\n"
