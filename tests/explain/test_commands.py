"""`shortlist`, `explain` and `doubts` on a real run of the planted graph."""

import csv
import inspect
import io
import json
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

import hetlink
from hetlink.cli import app
from hetlink.errors import InputError
from hetlink.pipeline.run_files import model_path
from tests.planted import COLUMNS, DRUGS, group, load_edges, planted_edges

EDGES = planted_edges()
TREATS = EDGES.query("relation == 'treats'")
FORMULA = "=HYPERLINK(1)"


@pytest.fixture(scope="module")
def shared(neo4j_server, tmp_path_factory):
    """The drug FORMULA is a copy of drug0 that treats nothing. Only `regulates` has a directed run within a kind."""
    twin = EDGES.query("source == 'drug0' and relation == 'binds'").assign(source=FORMULA)
    regulates = EDGES.query("relation == 'interacts'").assign(relation="regulates")[::2]
    with hetlink.connect() as db:
        db.write("MATCH (n) DETACH DELETE n")
        load_edges(
            db, tmp_path_factory.mktemp("g"), "planted", pd.concat([EDGES, twin, regulates]), symmetric=["interacts"]
        )
        yield SimpleNamespace(db=db, run=hetlink.run(db, "planted", "treats", top_k=2))


@pytest.fixture
def db(shared):
    """What a test adds, it marks as `mine`."""
    yield shared.db
    if shared.db.read("MATCH ()-[edge {mine: true}]->() RETURN edge LIMIT 1"):
        shared.db.write("MATCH ()-[edge {mine: true}]->() DELETE edge")
        shared.db.write("MATCH (node {mine: true}) DELETE node")


def add_edge(db, source, type_, target):
    ends = "MATCH (a:Planted {identifier: $a}), (b:Planted {identifier: $b})"
    db.write(f"{ends} CREATE (a)-[:{type_} {{mine: true}}]->(b)", a=source, b=target)


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("node", "own_end", "rank"), [("disease0", "target", "reverse_rank"), ("drug7", "source", "rank")]
)
def test_a_list_has_every_candidate_in_the_models_order(db, shared, node, own_end, rank):
    other_end = "source" if own_end == "target" else "target"
    expected = shared.run.model.predict("all").query(f"{own_end} == @node").sort_values(rank)
    found = hetlink.shortlist(db, node.upper(), limit=1000)
    assert len(found) > 20
    assert list(found["rank"]) == list(range(1, len(expected) + 1))
    assert list(found["score"]) == pytest.approx(list(expected["score"]), rel=1e-4)
    by_node = expected.set_index(other_end).loc[found["identifier"], ["score", "prior"]]
    np.testing.assert_allclose(found[["score", "prior"]], by_node, rtol=1e-4)
    assert ((found["rank_low"] <= found["rank"]) & (found["rank"] <= found["rank_high"])).all()
    assert group(found["identifier"][0].replace(FORMULA, "0")) == group(node)
    assert found["mechanism"][0] == hetlink.explain(db, node, found["identifier"][0], through="Gene")["path"][0]


def test_like_is_a_known_partner_and_novel_leaves_those_out(db):
    disease = TREATS.query("source == 'drug0'")["target"].iloc[0]
    whole, novel = (hetlink.shortlist(db, disease, limit=1000, novel=novel) for novel in (False, True))
    assert whole.set_index("identifier")["like"][FORMULA] == "DRUG0"
    known = set(zip(TREATS["source"], TREATS["target"], strict=True))
    for candidate, like in whole.dropna(subset="like")[["identifier", "like"]].to_numpy():
        assert {(like.lower(), disease), (candidate, like.lower())} & known
    assert list(novel["rank"]) == list(whole["rank"][whole["like"].isna()])


def test_among_ranks_a_users_list_and_accounts_for_the_rest(db, tmp_path):
    known = TREATS.query("target == 'disease0'")["source"].iloc[0]
    (tmp_path / "mine.txt").write_text(f"Drug5\ndrug 11x\nDrug::drug1\n{known}\ngene3\n")
    result = invoke("shortlist", "disease0", "--among", tmp_path / "mine.txt", "--format", "json")
    whole = hetlink.shortlist(db, "disease0", limit=1000).query("identifier in ['drug5', 'drug1']")
    assert [[row["rank"], row["name"]] for row in json.loads(result.stdout)] == whole[
        ["rank", "name"]
    ].to_numpy().tolist()
    for report in ("2 of 5 listed", "'drug 11x'. Did you mean 'DRUG11'", "'gene3'", f"not ranked: '{known}'"):
        assert report in result.stderr
    assert hetlink.shortlist(db, "disease0", among=["drug5", "nothing"]).attrs["unmatched"] == ["nothing"]


def test_files_hold_the_list_and_no_formula(db, shared, tmp_path):
    for suffix in ("csv", "xlsx"):
        found = hetlink.shortlist(db, "disease1", among=[FORMULA, "drug2"], out=tmp_path / f"list.{suffix}")
    assert {row["name"] for row in csv.DictReader(io.StringIO((tmp_path / "list.csv").read_text()))} == {
        f"'{FORMULA}",
        "DRUG2",
    }
    book = CalamineWorkbook.from_path(tmp_path / "list.xlsx")
    header, *rows = book.get_sheet_by_name("shortlist", load_merged_cells=False).to_python()
    assert header == list(found.columns)
    assert [row[header.index("name")] for row in rows] == list(found["name"])
    assert [row[header.index("score")] for row in rows] == pytest.approx(list(found["score"]))
    assert ["run", shared.run.run] in book.get_sheet_by_name("about", load_merged_cells=False).to_python()


def test_edits_count_at_once(db, capsys):
    first, second = hetlink.shortlist(db, "disease2", limit=2)["identifier"]
    add_edge(db, first, "treats", "disease2")
    add_edge(db, second, "NOT_treats", "disease2")
    db.write("CREATE (:Planted:Drug {identifier: 'ours', mine: true})")
    for gene in EDGES.query("source == 'disease2'")["target"]:
        add_edge(db, "ours", "binds", gene)
    found = hetlink.shortlist(db, "disease2", limit=1000).set_index("identifier")
    assert first not in found.index
    assert found["against"][second] == f"known negative: {second.upper()} NOT_treats DISEASE2"
    assert found["rank"]["ours"] <= DRUGS // 6
    assert group(hetlink.shortlist(db, "ours")["identifier"][0]) == 2
    assert "It scores the graph as it is now" in capsys.readouterr().err


def test_a_node_with_no_known_edge_gets_a_run_that_hid_whole_nodes(db, shared, capsys):
    low = hetlink.shortlist(db, FORMULA)
    assert "--split cold-source" in capsys.readouterr().err
    runs = [
        hetlink.run(db, "planted", "treats", "degree", split=kind, keep=True).run for kind in ("cold-source", "random")
    ]
    try:
        assert hetlink.explain(db, "drug0", "disease0", method="Degree")["method"][0] == "degree"
        asked = [hetlink.shortlist(db, node, method="degree")["run"][0] for node in (FORMULA, "drug0")]
        assert (low["run"][0], asked) == (shared.run.run, runs)
        assert "--split cold-source`" not in capsys.readouterr().err
    finally:
        hetlink.delete_runs(db, *runs)


def test_mechanisms_come_first_and_a_known_edge_is_scored_as_if_hidden(db, capsys):
    source, target = TREATS.iloc[0][["source", "target"]]
    found = hetlink.explain(db, target, source, limit=9)
    assert list(dict.fromkeys(found["question"])) == ["mechanism", "reason", "known edge"]
    assert (len(found), found["note"].notna().all()) == (9, True)
    edges = set(map(tuple, EDGES[["source", "relation", "target"]].to_numpy()))
    for nodes, kinds, types in found.query("question == 'mechanism'")[["identifiers", "kinds", "types"]].to_numpy():
        assert (nodes[0], nodes[-1], set(kinds[1:-1])) == (source, target, {"Gene"})
        for a, type_, b in zip(nodes, types, nodes[1:], strict=False):
            assert {(a, type_, b), (b, type_, a)} & edges or type_ == "regulates"
    assert "as if it were hidden" in capsys.readouterr().err
    assert {names[1:-1].count("GENE6") for names in hetlink.explain(db, source, target, through="gene6")["names"]} == {
        1
    }
    printed = invoke("explain", source, target).stdout
    assert 0 < printed.index("How might it work?") < printed.index("Why does the model rank it?")


def test_removing_the_named_edges_lowers_the_score_more_than_removing_as_many_others(db, shared):
    """The edges are deleted in Neo4j. The others are of the same type, and at the same end of the pair."""
    rng, lowered = np.random.default_rng(0), []

    def score_without(pair, triples):
        match = "UNWIND $edges AS e MATCH (a:Planted {identifier: e[0]}), (b:Planted {identifier: e[2]})"
        db.write(f"{match} MATCH (a)-[edge]->(b) WHERE type(edge) = e[1] DELETE edge", edges=triples)
        try:
            return shared.run.model.on(db).score([pair])["score"][0]
        finally:
            db.write(f"{match} CREATE (a)-[:$(e[1])]->(b)", edges=triples)

    best = shared.run.predictions.query("source != @FORMULA")[:12:3]
    reasons = [
        hetlink.explain(db, *pair).query("question == 'reason'").iloc[0]
        for pair in best[["source", "target"]].to_numpy()
    ]
    for pair, reason in zip(map(tuple, best[["source", "target"]].to_numpy()), reasons, strict=True):
        named = reason["edges"]
        rest = EDGES[EDGES["relation"] == named[0][1]][["source", "relation", "target"]].to_numpy().tolist()
        rest = sorted(
            (edge for edge in rest if edge not in named), key=lambda e: (not set(e) & set(pair), rng.random())
        )
        without_named, without_others = score_without(pair, named), score_without(pair, rest[: len(named)])
        assert without_named == pytest.approx(reason["score_without"], rel=1e-3)
        lowered.append((without_named, without_others))
    assert all(named < others for named, others in lowered), lowered


def test_a_node_with_only_an_attribute_is_explained_by_its_like(db):
    """Each disease has three drugs with the same rare word. A new drug has that of the eighth."""
    drugs = [(f"d{i}", "Pill", f"w{i // 3}x" * 3) for i in range(90)]
    edges = pd.DataFrame([(drug, "Pill", "cures", f"x{i // 3}", "Ill") for i, (drug, *_) in enumerate(drugs)])
    nodes = pd.DataFrame([*drugs, ("new", "Pill", "w7x" * 3), *((f"x{i}", "Ill", None) for i in range(30))])
    files = {"edges": edges.set_axis(COLUMNS, axis=1), "nodes": nodes.set_axis(["id", "kind", "family"], axis=1)}
    hetlink.load(db, "families", **files)
    try:
        hetlink.run(db, "families", "cures", features="family:category", split="new-source")
        reason = hetlink.explain(db, "new", "x7").iloc[0]
        assert {tuple(edge) for edge in reason["edges"]} <= {(f"d{i}", "cures", "x7") for i in (21, 22, 23)}
        assert reason["score_without"] < reason["score"]
    finally:
        hetlink.drop(db, "families")


def test_other_methods_relations_and_ends(db, tmp_path, capsys):
    runs = [hetlink.run(db, "planted", "regulates", "degree", save_model=tmp_path / "own")]
    runs.append(hetlink.run(db, "planted", "binds", "distmult", hyperparameters={"epochs": 2}))
    try:
        scores = runs[0].model.predict("all")
        for end in ("source", "target"):
            found = hetlink.shortlist(db, "gene0", relation="regulates", end=end, limit=1000)
            assert list(found["score"]) == pytest.approx(list(scores.query(f"{end} == 'gene0'")["score"]), rel=1e-4)
        [edge] = db.read("MATCH (a)-[:regulates]->(b) RETURN a.identifier AS a, b.identifier AS b LIMIT 1")
        hidden = hetlink.explain(db, *edge.values(), relation="regulates").iloc[0]
        assert hidden["score"] == pytest.approx(hidden["prior"])  # the baseline is its own prior, on the same graph
        with pytest.raises(InputError, match="--relation: .*Drug:binds:Gene"):
            hetlink.shortlist(db, "drug0")
        untested = hetlink.explain(db, "drug0", "gene6").query("question == 'reason'")
        assert len(untested) and untested["score_without"].isna().all()
        assert "are not tested" in capsys.readouterr().err

        model_path(runs[0].run).unlink()
        with pytest.raises(InputError, match="--model"):
            hetlink.shortlist(db, "gene0", relation="regulates")
        assert len(hetlink.shortlist(db, "gene0", model=tmp_path / "own")) == 20
        hetlink.write_back(db, hetlink.open_model(tmp_path / "own"))
        assert len(hetlink.shortlist(db, "gene0", relation="regulates")) == 20
    finally:
        hetlink.delete_runs(db, *hetlink.runs(db).query("method != 'ensemble'")["id"])


@pytest.mark.parametrize(
    ("function", "arguments", "keywords", "message"),
    [
        ("shortlist", ["gene0"], {}, "No run predicts a relation for the gene 'GENE0'"),
        ("shortlist", ["disease0"], {"limit": 0}, "above 0"),
        ("shortlist", ["disease0"], {"out": "list.pdf"}, r"\.csv, \.xlsx, \.html"),
        ("shortlist", ["disease0"], {"among": ["gene1"]}, "None of the listed names matches one drug"),
        ("explain", ["drug0", "disease0"], {"through": "Genes"}, "Did you mean 'Gene'"),
        ("explain", ["drug0", "disease0"], {"through": "drug0"}, "an end of the pair"),
        ("explain", ["drug0", "disease0"], {"relation": "binds"}, "does not join the kinds Drug and Disease"),
        ("doubts", ["planted", "treat"], {}, "Did you mean 'treats'"),
    ],
)
def test_a_mistake_is_named(db, function, arguments, keywords, message):
    with pytest.raises(InputError, match=message):
        getattr(hetlink, function)(db, *arguments, **keywords)


def test_doubts_finds_edges_with_swapped_ends(db):
    rows = TREATS.sample(frac=1, random_state=0)
    swapped = zip(rows["source"], np.roll(rows["target"], 1), strict=True)
    false = [(a, b) for a, b in swapped if group(a) != group(b)][: round(0.06 * len(TREATS))]
    for source, target in false:
        add_edge(db, source, "treats", target)
    found = json.loads(invoke("doubts", "planted", "--relation", "treats", "--limit", 1000, "--format", "json").stdout)
    assert len(found) == len(TREATS) + len(false)
    assert [row["score"] for row in found] == sorted(row["score"] for row in found)
    most_doubted = {(row["source"], row["target"]) for row in found[: int(0.15 * len(found))]}
    assert len(most_doubted & set(false)) >= 0.9 * len(false)
    assert found[0]["source_name"] == found[0]["source"].upper()


def test_explain_is_both_a_function_and_a_package():
    assert hetlink.explain.mechanisms.Mechanisms
    assert "through" in inspect.signature(hetlink.explain).parameters


def test_through_leaves_a_known_edge_of_a_large_relation_unscored_and_says_so(db, shared, monkeypatch, capsys):
    monkeypatch.setattr("hetlink.pipeline.reviewing.live_model.LARGE_RELATION", 10)
    explain = partial(hetlink.explain, db, *TREATS[["source", "target"]].iloc[0], model=shared.run.model)
    assert explain(through="Gene")["score"].isna().all()
    assert "leave out --through" in capsys.readouterr().err
    assert explain()["score"].between(0, 1).all()
