import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import hetlink
from hetlink.cli import app
from hetlink.errors import InputError
from hetlink.pipeline.experiments.plan import read_plan
from tests.planted import planted_edges, snapshot, write_graph

ROOT = Path(__file__).parents[2]
LOAD = '[[load]]\ngraph = "mine"\nedges = "edges.csv"\nnodes = "nodes.csv"\nsymmetric = ["interacts"]\n'
RUN = '[[run]]\ngraph = "planted"\nrelation = "treats"\nmethod = "degree"\n'


def plan(folder, text, **options):
    (folder / "plan.toml").write_text(text, **options)
    return folder / "plan.toml"


def test_steps_run_with_paths_relative_to_the_file(db, fits, tmp_path):
    write_graph(tmp_path, planted_edges())
    steps = """
        [[benchmark]]
        graph = "mine"
        out = "grid"
        relations = ["treats"]
        methods = ["oracle"]
        hyperparameters = { noise = [1, 2] }

        [[run]]
        graph = "mine"
        relations = ["treats", "binds"]
        methods = ["oracle", "degree"]
        top_k = 2
        hyperparameters.noise = 0.2
    """
    results = hetlink.batch(db, plan(tmp_path, steps + LOAD, encoding="utf-8-sig", newline="\r\n"))
    assert results["status"].tolist() == ["ok"] * 5
    runs = results.head(4)
    assert runs[["relation", "method"]].to_numpy().tolist() == [
        [relation, method] for relation in ("treats", "binds") for method in ("oracle", "degree")
    ]
    assert (runs["value"] > runs["baseline"]).tolist() == [True, False, True, False]
    stored = db.read("MATCH ()-[p]->() WHERE p.run IS NOT NULL RETURN DISTINCT p.run AS run")
    assert {row["run"] for row in stored} == set(runs["result"])
    assert {noise for *_, noise in fits} == {0.2, 1, 2}
    assert pd.read_csv(tmp_path / "grid" / "results.csv")["method"].tolist() == ["degree", "oracle", "oracle"]


def test_a_failed_step_does_not_stop_the_next(planted, fits, tmp_path):
    broken = RUN.replace("degree", "oracle") + 'hyperparameters.breaks_without = "absent"\n'
    result = CliRunner().invoke(app, ["batch", str(plan(tmp_path, broken + RUN + "write = false")), "--format", "csv"])
    assert [line.split(",")[4] for line in result.stdout.splitlines()] == ["status", "failed", "ok"]
    assert "1 of 2 results failed" in str(result.exception)


def test_a_wrong_name_in_a_later_step_stops_all(planted, tmp_path):
    before = snapshot(planted)
    for step, message in [
        (RUN.replace("treats", "treat"), r"\[\[run\]\] 2: Unknown relation 'treat'"),
        (RUN.replace("planted", "plant"), "Did you mean 'planted'"),
        ('[[cluster]]\ngraph = "planted"\nout = "o"\nmethods = "transe"', "no hierarchy"),
    ]:
        with pytest.raises(InputError, match=message):
            hetlink.batch(planted, plan(tmp_path, LOAD + RUN + step))
    assert snapshot(planted) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no steps"),
        ("[[run]\n", "line 1"),
        ("[[runs]]", "Did you mean 'run'"),
        ("[run]", "double brackets"),
        ("[[run]]\ngraph = 'g'", "relation is missing"),
        (RUN + RUN + "topk = 3", r"\[\[run\]\] 2: unknown key 'topk'. Did you mean 'top_k'"),
        (RUN + "relations = ['binds']", "not both"),
        (RUN + "write = 'false'", "write cannot be 'false'"),
        (RUN + "seed = true", "seed cannot be True"),
        (RUN + "top_k = 0", "top-k must be"),
        (RUN + "setting = 'full'", "Unknown setting"),
        (RUN + "mode = 'features'", "no node embeddings"),
        (RUN + "hyperparameters.width = 3", "has the hyperparameter 'width'"),
        (RUN.replace('"treats"', "['a', 'b']") + "save_model = 'm'", "overwrite each other"),
        ("[[load]]\ngraph = 'hetionett'", "Did you mean 'hetionet'"),
        (LOAD, "edges.csv does not exist"),
        ("[[classify]]\ngraph = 'g'\nrelations = ['a']\nmethods = ['transe', 'tranze']", "Unknown method 'tranze'"),
        ("[[benchmark]]\ngraph = 'g'\nout = 'o'\nmethods = 'degree'\nseeds = [0, -1]", "seed must be"),
        ("[[benchmark]]\ngraph = 'g'\nout = 'o'\nseeds = [0.5]", "seeds cannot be"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_plan(plan(tmp_path, text))


def test_the_examples_are_sound(tmp_path):
    [documented] = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/benchmark.md").read_text("utf-8"), re.DOTALL)
    for path, steps in [
        (ROOT / "examples/repurposing.toml", {"load": 1, "run": 5}),
        (ROOT / "examples/alshahrani-2021.toml", {"benchmark": 4, "cluster": 1}),
        (plan(tmp_path, documented), {"load": 1, "run": 4, "benchmark": 1}),
    ]:
        assert Counter(step.name for step in read_plan(path)) == steps
