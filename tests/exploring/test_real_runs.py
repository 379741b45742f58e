"""Queries, Browser and py2neo on what real runs wrote."""

import json
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import TimeoutError as BrowserTimeout

import hetlink
from hetlink.browser.style import PREDICTION_COLOUR, USUAL_COLOURS, style_sheet
from hetlink.errors import InputError
from hetlink.pipeline.exploring.ready_queries import ready_query
from tests.exploring.clinic import HOSTILE
from tests.planted import planted_edges


def simple_paths(kind, source, target):
    """By brute force, every simple path of a kind such as `Drug -binds-> Gene <-associates- Disease`."""
    steps = defaultdict(list)
    for a, _, verb, b, _ in planted_edges().itertuples(index=False):
        onward, back = (f"-{verb}-",) * 2 if verb == "interacts" else (f"-{verb}->", f"<-{verb}-")
        steps[a, onward].append(b)
        steps[b, back].append(a)
    paths = [[source]]
    for arrow in kind.split()[1::2]:
        paths = [[*path, node] for path in paths for node in steps[path[-1], arrow] if node not in path]
    return sorted(path for path in paths if path[-1] == target)


def test_explain_finds_every_path_of_the_evidence_and_no_other(trained):
    predictions = trained.ensemble.predictions
    explained = predictions[predictions["evidence"].map(len) > 0].head(40)[::8]
    assert len(explained) == 5
    for source, target, evidence in explained[["source", "target", "evidence"]].to_numpy():
        found = hetlink.explain(trained.db, target, source, limit=10_000)
        assert list(dict.fromkeys(found["evidence"])) == evidence
        for kind, paths in found.groupby("evidence"):
            assert sorted(paths["identifiers"]) == simple_paths(kind, source, target)
            assert paths["weight"].is_monotonic_decreasing


def test_candidates_are_the_runs_best(trained):
    predictions = trained.ensemble.predictions
    found = hetlink.query(trained.db, "candidates", node="Disease0", limit=3)
    assert list(found["score"]) == list(predictions.loc[predictions["target"] == "disease0", "score"][:3])


def test_held_out_edges_are_the_splits(trained):
    for seed, fold, chosen in [
        (0, "test", {}),
        (1, "validation", {"run": trained.embedded.run}),
        (1, "test", {"seed": 1}),
    ]:
        split = hetlink.split(trained.db, "planted", "treats", seed=seed)
        expected = split.frame(("Drug", "treats", "Disease"), fold)
        found = hetlink.query(trained.db, "held-out", fold=fold, **chosen)
        assert set(found["split"]) == {"random"}
        columns = ["source", "source_name", "target", "target_name"]
        assert found[columns].to_numpy().tolist() == expected[columns].to_numpy().tolist()


def test_similar_nodes_are_the_nearest_of_their_kind(trained):
    genes = hetlink.open_model(trained.embedded.run).embeddings().query("kind == 'Gene'").set_index("identifier")
    vectors = genes.filter(regex=r"^x\d")
    vectors = vectors.div(np.linalg.norm(vectors, axis=1), axis=0)
    expected = (vectors @ vectors.loc["gene0"]).drop("gene0").nlargest(4)
    found = hetlink.query(trained.db, "similar", node="GENE0", limit=4)
    assert list(found["similar"]) == list(expected.index)
    assert list(found["cosine"]) == pytest.approx(list(expected), abs=1e-4)
    assert len(hetlink.query(trained.db, "similar", node="gene0", limit=1000)) == len(genes) - 1


def test_nodes_of_several_graphs_need_the_graphs_name(trained):
    with pytest.raises(InputError, match="Name the graph: copy, planted"):
        hetlink.explain(trained.db, "gene0", "gene6")
    assert set(hetlink.explain(trained.db, "gene0", "gene6", graph="Copy")["graph"]) == {"copy"}
    assert hetlink.query(trained.db, "candidates", node="drug0", graph="copy").empty


def test_py2neo_gets_the_runs_predictions(trained):
    py2neo = pytest.importorskip("py2neo")
    subgraph, expected = hetlink.to_py2neo(trained.db, trained.ensemble.run), trained.ensemble.predictions
    assert isinstance(subgraph, py2neo.Subgraph)
    found = {(r.start_node["identifier"], r.end_node["identifier"], r["score"]) for r in subgraph.relationships}
    assert found == set(map(tuple, expected[["source", "target", "score"]].to_numpy()))
    assert len(subgraph.nodes) == expected["source"].nunique() + expected["target"].nunique()
    assert (subgraph.types(), subgraph.labels()) == ({"PREDICTED_treats"}, {"Planted", "Drug", "Disease"})
    [best] = hetlink.to_py2neo(trained.db, trained.ensemble.run, limit=1).relationships
    assert best["score"] == expected["score"].max()


def test_py2neo_names_its_extra(trained, monkeypatch):
    monkeypatch.setitem(sys.modules, "py2neo", None)
    with pytest.raises(InputError, match=r"hetlink\[py2neo\]"):
        hetlink.to_py2neo(trained.db, trained.ensemble.run)


def test_browse_tells_the_owner_of_a_server_what_to_run(trained, neo4j_server, invoke):
    result = invoke("browse")
    assert neo4j_server.uri in result.stderr
    assert neo4j_server.password not in result.output
    best = hetlink.query(trained.db, result.stdout)["path"][0]["relationships"][0]["properties"]
    assert (best["run"], best["score"]) == (trained.ensemble.run, trained.ensemble.predictions["score"].max())


def test_the_style_sheet_takes_any_name():
    rules = json.loads(style_sheet([], {"Side effect v1.0": "title"}, {"may treat": "treats"}))
    assert rules["node.Side effect v1\\.0"]["caption"] == "{title}"
    assert rules["relationship.PREDICTED_may treat"]["color"] == PREDICTION_COLOUR


def test_browser_signs_in_and_draws_predictions_in_their_style(trained, neo4j_server, invoke, monkeypatch, page):
    if neo4j_server.browser_url is None:
        pytest.skip("Only the local server is known to have Neo4j Browser.")
    [setting] = trained.db.read("SHOW SETTINGS 'server.directories.neo4j_home' YIELD value")
    monkeypatch.setenv("HETLINK_HOME", str(Path(setting["value"]).parent))
    monkeypatch.delenv("NEO4J_URI")
    page.add_init_script("localStorage.removeItem('neo4j.connections')")  # so that every link asks for the password

    page.set_default_timeout(15_000)

    def run():
        page.get_by_test_id("editor-Run").click()

    def paste(text, shown):
        page.locator("#monaco-main-editor").click()
        page.keyboard.insert_text(text)
        page.wait_for_timeout(1000)
        run()
        shown.first.wait_for(state="attached", timeout=60_000)

    def run_link(shown, *options):
        """Sign in at the link of `hetlink browse`, run what it has ready, and wait until `shown` is on the page."""
        result = invoke("browse", "--no-open", *options)
        assert neo4j_server.password not in result.output
        password_file = result.stderr.partition("password in ")[2].splitlines()[0]
        # A script can outrun Browser's start and lose a click, so a failed try is repeated at a slower pace.
        for pause in (1000, 3000, 6000, 10_000):
            with suppress(BrowserTimeout):
                page.goto("about:blank")  # as a new tab does
                page.goto(result.stdout.strip())
                page.get_by_test_id("password").wait_for()
                page.wait_for_timeout(pause)
                page.get_by_test_id("password").fill(Path(password_file).read_text())
                page.get_by_test_id("connect").click()
                page.get_by_text("You are connected").first.wait_for()
                page.wait_for_timeout(pause)
                run()
                return shown.first.wait_for(state="attached")
        return pytest.fail(f"Browser never showed {shown}. It shows: {page.inner_text('body')}")

    run_link(page.get_by_text("relationship.PREDICTED_treats {"), "--style")
    # In the same tab, since Browser stores a style only some time after it applies it.
    paste(ready_query(trained.db, None, {}), page.locator(f'svg g.relationship path[fill="{PREDICTION_COLOUR}"]'))
    assert page.locator(f'svg g.node circle[fill="{USUAL_COLOURS["Disease"]}"]').count()

    run_link(page.locator("svg g.relationship"))
    assert "PREDICTED_treats" in page.inner_text("body")
    best = trained.ensemble.predictions.iloc[0]
    assert best["target_name"] in map(str.strip, page.locator("svg g.node").all_text_contents())

    pair = f"--param=source={best['source']}", f"--param=target={best['target']}"
    run_link(page.locator('svg g.relationship path[fill="#A5ABB6"]'), "--query", "evidence", *pair)
    run_link(
        page.get_by_role("cell").filter(has_text="& # %41 $limit"), "--query", f"RETURN {json.dumps(HOSTILE)} AS text"
    )

    pasted = invoke("query", "candidates", "--show").stdout
    header = next(line for line in pasted.splitlines() if line.startswith("// :param"))
    parameters = header.removeprefix("// ").replace("epilepsy syndrome", best["target"])
    run_link(page.get_by_text("Successfully set your parameters"), "--query", parameters)
    paste(pasted, page.get_by_role("cell").filter(has_text=best["source_name"]))
