"""Whole runs on graphs where a careless figure would flatter."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import hetlink
from hetlink.cli import app
from hetlink.cli.summary import print_evaluation
from hetlink.errors import InputError
from tests.planted import COLUMNS, load_edges, planted_edges

NODES, EDGES = 200, 1000
CHANCE = np.mean(1 / np.arange(1, NODES + 1))  # the MRR of a random order
AT_CHANCE = 2.5 * CHANCE  # three standard errors above it, with 80 test edges


def random_pairs(seed, count):
    cells = np.random.default_rng(seed).permutation(NODES * NODES)[:count]
    return [divmod(cell, NODES) for cell in cells.tolist()]


def rows(source, relation, target, pairs):
    return [(f"{source}{a}", source, relation, f"{target}{b}", target) for a, b in pairs]


TREATS, OTHERS = random_pairs(0, EDGES), random_pairs(1, EDGES)
BINDS = rows("Drug", "binds", "Gene", random_pairs(2, 800))
BACKGROUND = BINDS + rows("Disease", "assoc", "Gene", random_pairs(3, 800))
CONTROL = BACKGROUND + rows("Drug", "treats", "Disease", TREATS)
BETWEEN_GENES = [(a, b) for a, b in TREATS if a != b]


def beside_treats(name, pairs):
    return rows("Drug", name, "Disease", pairs)


def turned(pairs):
    return [(b, a) for a, b in pairs]


# `treats` is random in each, so nothing can be discovered. Each has the paths that restate it, and their shares.
RESTATED = {
    "control": (CONTROL, {}),
    "overlap50": (CONTROL + beside_treats("for", TREATS[:500] + OTHERS[:400]), {"Drug -for-> Disease": 0.5}),
    "subset90": (CONTROL + beside_treats("for", TREATS[:700] + OTHERS[:70]), {"Drug -for-> Disease": 0.7}),
    "union-noisy": (
        CONTROL + beside_treats("on", TREATS[:500] + OTHERS[:50]) + beside_treats("off", TREATS[500:] + OTHERS[-50:]),
        {"Drug -on-> Disease": 0.5, "Drug -off-> Disease": 0.5},
    ),
    "inverse75": (
        CONTROL + rows("Disease", "treated_by", "Drug", turned(TREATS[:750] + OTHERS[:250])),
        {"Drug <-treated_by- Disease": 0.75},
    ),
    "sym0": (BACKGROUND + rows("Gene", "treats", "Gene", BETWEEN_GENES), {}),
    "sym60": (
        BACKGROUND + rows("Gene", "treats", "Gene", BETWEEN_GENES + turned(BETWEEN_GENES[:430])),
        {"Gene <-treats- Gene": 0.6},
    ),
}
TWINS = CONTROL + [(f"twin of {source}", *rest) for source, *rest in CONTROL if source.startswith("Drug")]
TRIALS = (
    CONTROL
    + rows("Drug", "tested_in", "Trial", [(drug, trial) for trial, (drug, _) in enumerate(TREATS)])
    + rows("Trial", "studies", "Disease", [(trial, disease) for trial, (_, disease) in enumerate(TREATS)])
)
QUICK = {"members": 1, "epochs": 2}


def evaluated(db, folder, edges, **options):
    load_edges(db, folder, "case", edges)
    return hetlink.train(hetlink.split(db, "case", "treats", **options), **QUICK).evaluate()


def run(*arguments):
    result = CliRunner().invoke(app, ["run", *map(str, arguments), "--no-write"], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.mark.parametrize("case", RESTATED)
def test_a_restated_relation_is_at_chance_and_the_audit_names_what_was_hidden(db, tmp_path, case):
    edges, shares = RESTATED[case]
    found = evaluated(db, tmp_path, edges)
    assert max(found.metrics[end]["mrr"] for end in ("filtered", "heads")) < AT_CHANCE
    assert {row["path"]: row["share"] for row in found.audit} == pytest.approx(shares, abs=0.12)
    assert all(row["hidden"] for row in found.audit)


def test_twins_raise_the_headline_and_not_the_novel_figures(db, tmp_path):
    found = evaluated(db, tmp_path, TWINS)
    assert found.metrics["filtered"]["mrr"] > 0.5
    assert max(found.metrics["novel"][end]["mrr"] for end in ("filtered", "heads")) < AT_CHANCE
    assert found.audit[0]["path"] == "Drug -binds-> Gene <-binds- Drug -treats-> Disease"
    assert found.audit[0]["share"] == pytest.approx(0.8, abs=0.07)  # a twin's edge is hidden too one time in five


def test_where_trials_give_every_edge_away_the_summary_says_so(db, tmp_path):
    load_edges(db, tmp_path, "case", TRIALS)
    said = run("case", "--relation", "treats", "--method", "degree")
    assert "No test edge is novel" in said
    assert "Gives away 100% of the test edges" in said and "Drug -tested_in-> Trial -studies-> Disease" in said


def test_a_given_split_hides_no_restatement_so_the_audit_reports_it(db, tmp_path):
    edges = pd.DataFrame(RESTATED["overlap50"][0], columns=COLUMNS)
    is_test = (edges["relation"] == "treats") & (edges.index % 5 == 0)
    hetlink.load(db, "case", edges=edges.assign(fold=np.where(is_test, "test", "train")))
    found = hetlink.train(hetlink.split(db, "case", "treats", split="given"), **QUICK).evaluate()
    assert [(row["path"], row["share"], row["hidden"]) for row in found.audit] == [
        ("Drug -for-> Disease", pytest.approx(0.5, abs=0.02), False)
    ]
    assert found.metrics["novel"]["filtered"]["mrr"] < AT_CHANCE < found.metrics["filtered"]["mrr"]


def test_a_relation_with_one_target_is_ranked_from_that_target(db, tmp_path):
    load_edges(db, tmp_path, "case", BINDS + beside_treats("treats", [(drug, 0) for drug in range(40)]))
    metrics = json.loads(run("case", "--relation", "treats", "--json"))["metrics"]
    assert metrics["filtered"] == {} and 0 < metrics["heads"]["mrr"] < 0.5
    assert "Given a Drug, nothing is ranked" in run("case", "--relation", "treats", "--method", "degree")


def test_a_star_is_refused_with_the_reason(db, tmp_path):
    load_edges(db, tmp_path, "star", rows("Node", "treats", "Node", [(0, leaf) for leaf in range(1, 100)]))
    with pytest.raises(InputError, match="No test edge of treats can be ranked"):
        hetlink.run(db, "star", "treats")


def test_the_summary_and_the_ranks_agree_with_the_json(planted, tmp_path):
    options = ["planted", "--relation", "treats", "--method", "degree"]
    result = json.loads(run(*options, "--json", "--ranks", tmp_path / "ranks.csv"))
    ranks, metrics = pd.read_csv(tmp_path / "ranks.csv"), result["metrics"]
    assert ranks["source_name"].equals(ranks["source"].str.upper()) and ranks["score"].between(0, 1).all()
    assert (len(ranks), ranks["novel"].sum()) == (metrics["test_edges"], metrics["novel"]["edges"])
    assert [(1 / ranks[column]).mean() for column in ("rank", "reverse_rank")] == pytest.approx(
        [metrics[end]["mrr"] for end in ("filtered", "heads")]
    )
    share, (low, high) = metrics["heads"]["hits@10"], metrics["intervals"]["heads"]["hits@10"]
    said = run(*options)
    assert f"Given a Disease, the hidden Drug is in the top 10 for {share:.0%} [{low:.0%} to {high:.0%}]" in said
    assert "rank_auroc" not in said and "rank_auroc" in run(*options, "--details")


def test_several_relations_are_pooled_and_given_singly_and_two_methods_compare(planted, capsys):
    split = hetlink.split(planted, "planted", ["treats", "interacts"])
    ours, degree = hetlink.train(split, **QUICK).evaluate(), hetlink.train(split, "degree").evaluate()
    treats, interacts = (ours.metrics["relations"][name] for name in ("treats", "interacts"))
    total = sum(each["both_ends"]["mrr"] * each["test_edges"] for each in (treats, interacts))
    assert ours.metrics["both_ends"]["mrr"] == pytest.approx(total / ours.metrics["test_edges"])
    assert ours.ranks()[["rank", "reverse_rank"]].rdiv(1).stack().mean() == pytest.approx(total / len(ours.ranks()))
    print_evaluation(ours)
    assert f"{interacts['heads']['mrr']:.3f} [" in capsys.readouterr().out.split("\ninteracts ")[1]
    test = hetlink.compare(ours, degree)["filtered"]["mrr"]
    assert test == ours.comparison["filtered"]["mrr"] and test["p"] < 0.01 and test["interval"][0] > 0
    other = hetlink.train(hetlink.split(planted, "planted", ["treats", "interacts"], seed=1), "degree").evaluate()
    with pytest.raises(InputError, match="different test edges"):
        hetlink.compare(ours, other)


@pytest.mark.parametrize(("kind", "end"), [("cold-target", "target"), ("cold-source", "source")])
def test_the_written_model_promises_cold_nodes_the_edges_that_they_lack(db, tmp_path, kind, end):
    edges = planted_edges()
    lacking = (edges["relation"] == "treats") & edges[end].str.fullmatch(r"[a-z]+[0-5]")
    load_edges(db, tmp_path, "case", edges[~lacking])
    trained = hetlink.train(hetlink.split(db, "case", "treats", split=kind), **QUICK)
    model, rehearsed = trained.refit(), trained.rehearse()
    predictions = hetlink.open_model(model.save(tmp_path / "model")).predict(top_k="all")
    is_cold = predictions[end].isin(edges.loc[lacking, end])
    # Six nodes' own count of edges is noisy, so the planted mean stands for it.
    usual_degree = edges.query("relation == 'treats'").groupby(end).size().mean()
    cold_count = edges.loc[lacking, end].nunique()
    assert predictions.loc[is_cold, "score"].sum() == pytest.approx(cold_count * usual_degree, rel=0.35)
    for metrics in (model.metrics, rehearsed):
        assert metrics["expected_edges"] == pytest.approx(metrics["test_edges"], rel=0.35)
    known = (edges["relation"] == "treats").sum() - lacking.sum()
    assert predictions.loc[~is_cold, "score"].sum() == pytest.approx(known / 4, rel=0.5)
