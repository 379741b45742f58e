import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from typer.testing import CliRunner

import hetlink
from hetlink.cli import app
from hetlink.errors import HetlinkError, InputError
from hetlink.evaluate.metrics import summarise
from hetlink.graph.folds import Seen
from hetlink.pipeline.drawing import Splitter
from tests.planted import command, load_edges, planted_edges, snapshot


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_cells_equal_single_runs_and_share_their_model(planted, fits, out):
    before = snapshot(planted)
    axes = {"modes": ["end-to-end", "features"], "candidates": ["all", "linked"]}
    results = hetlink.benchmark(planted, "planted", out=out, relations="treats", methods="oracle", seeds=3, **axes)
    assert len(results) == 4 and fits == [(("treats",), 3, 0.1)]
    assert snapshot(planted) == before

    split = hetlink.split(planted, "planted", "treats", seed=3)
    for mode, rows in results.groupby("mode"):
        trained = hetlink.train(split, "oracle", mode=mode)
        for row in rows.to_dict("records"):
            single = trained.evaluate(candidates=row["candidates"])
            assert row["filtered_mrr"] == single.metrics["filtered"]["mrr"]
            assert row["paper_hits@10"] == single.metrics["paper"]["hits@10"]
            assert row["f1"] == single.metrics["f1"]
            assert row["baseline_filtered_mrr"] == single.baseline["filtered"]["mrr"] < row["filtered_mrr"]


def test_methods_are_tested_against_those_that_learned_from_the_same_edges(planted, fits, out):
    grid = {"relations": "treats", "methods": ["oracle", "ensemble"], "hyperparameters": {"noise": [0.1, 9]}}
    ensemble, exact, noisy = hetlink.benchmark(planted, "planted", out=out, **grid).to_dict("records")
    assert [row["trained_share"] for row in (ensemble, exact, noisy)] == [0.8, 0.7, 0.7]
    assert ensemble["matched_baseline_filtered_mrr"] == ensemble["baseline_filtered_mrr"]
    assert pd.isna(ensemble["leader"])

    split = hetlink.split(planted, "planted", "treats")
    degree = hetlink.train(split, "degree").outcomes(*split.edges, ["all"], tested_on=Seen.TRAINING)
    assert exact["matched_baseline_filtered_mrr"] == summarise(degree)["filtered"]["mrr"]
    assert exact["matched_baseline_filtered_mrr"] != exact["baseline_filtered_mrr"]
    assert exact["versus_baseline_mrr"] == pytest.approx(exact["filtered_mrr"] - exact["matched_baseline_filtered_mrr"])
    assert exact["versus_baseline_p"] < 0.05

    intervals = hetlink.train(split, "oracle").evaluate().metrics["intervals"]
    assert [exact["filtered_mrr_low"], exact["filtered_mrr_high"]] == intervals["filtered"]["mrr"]
    assert noisy["leader_cell"] == exact["cell"]
    assert noisy["versus_leader_mrr"] == pytest.approx(noisy["filtered_mrr"] - exact["filtered_mrr"])
    assert noisy["versus_leader_mrr_high"] < 0 and noisy["versus_leader_p"] < 0.05
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "learned from 70% of the edges" in page and "learned from 80% of the edges" in page


def test_each_kind_of_split_has_its_own_cells_and_its_own_baseline(planted, fits, out):
    planted.write("MATCH (a)-[edge]->(b) SET edge.year = 2015 + toInteger(right(a.identifier, 1))")
    words = "benchmark planted --relation treats --method oracle --split time --by year --test-from 2023"
    done = CliRunner().invoke(app, [*words.split(), "--validation-from", "2022", "--out", str(out)])
    assert done.exit_code == 0, done.exception
    (plan := out / "plan.toml").write_text(
        '[[benchmark]]\ngraph = "planted"\nout = "."\nrelations = "treats"\nmethods = "oracle"\nsplit = "cold-source"'
    )
    hetlink.batch(planted, plan)

    rows = pd.read_csv(out / "results.csv").query("method == 'oracle'").set_index("split")
    for kind, dates in {"time": {"by": "year", "test_from": 2023, "validation_from": 2022}, "cold-source": {}}.items():
        single = hetlink.train(hetlink.split(planted, "planted", "treats", split=kind, **dates), "oracle").evaluate()
        assert rows["filtered_mrr"][kind] == pytest.approx(single.metrics["filtered"]["mrr"])
        assert rows["baseline_filtered_mrr"][kind] == pytest.approx(single.baseline["filtered"]["mrr"])
    assert "year is 2023 or later, and validated from 2022" in (out / "report.html").read_text(encoding="utf-8")

    plan.write_text('[[run]]\ngraph = "planted"\nrelation = "treats"\nsplit = "time"\ntest_from = 2023-01-01')
    with pytest.raises(InputError, match="plan.toml.*needs --by"):
        hetlink.batch(planted, plan)


def test_a_rerun_does_only_what_is_missing_failed_or_damaged(planted, fits, out, tmp_path, monkeypatch):
    def run(seeds):
        fits.clear()
        sweep = {"breaks_without": [str(tmp_path / "repair"), ""]}
        options = {"relations": "treats", "methods": "oracle", "seeds": seeds, "hyperparameters": sweep}
        return hetlink.benchmark(planted, "planted", out=out, **options)

    first = run([0])
    assert first["status"].tolist() == ["ok", "failed"]
    assert first["reason"][1] == "ValueError: =broken <b>here</b>"
    (tmp_path / "repair").touch()
    assert set(run([0, 1])["status"]) == {"ok"} and [seed for _, seed, _ in fits] == [0, 1, 1]
    (out / "cells" / f"{first['cell'][0]}.json").write_text('{"format": 1, "ke')
    assert run([0])["filtered_mrr"][0] == first["filtered_mrr"][0] and len(fits) == 1

    monkeypatch.delattr(Splitter, "split")
    assert len(run([0, 1])) == 4 and not fits
    (out / "cells" / f"{first['cell'][0]}.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="newer hetlink"):
        run([0])


def test_other_data_is_measured_again(planted, fits, out, tmp_path):
    hetlink.benchmark(planted, "planted", out=out, relations="treats", methods="oracle")
    load_edges(planted, tmp_path, "planted", planted_edges(seed=1), symmetric=["interacts"], replace=True)
    hetlink.benchmark(planted, "planted", out=out, relations="TREATS", methods="Oracle")
    assert len(fits) == 2
    assert pd.read_csv(out / "results.csv").groupby("fingerprint").size().tolist() == [2, 2]


def test_refusals_and_sweeps(planted, fits, out):
    axes = {"methods": ["oracle", "degree"], "settings": ["partial", "free"], "hyperparameters": {"noise": [0, 9]}}
    results = hetlink.benchmark(planted, "planted", out=out, relations="treats", **axes)
    assert results.groupby(["method", "setting", "status"]).size().to_dict() == {
        ("degree", "free", "ok"): 1,
        ("degree", "partial", "ok"): 1,
        ("oracle", "free", "refused"): 2,
        ("oracle", "partial", "ok"): 2,
    }
    assert [noise for *_, noise in fits] == [0, 9]
    exact, noisy = results.query("method == 'oracle' and status == 'ok'")["validation_mrr"]
    assert exact > 2 * noisy

    axes = {"methods": "oracle", "settings": "free", "modes": "features", "together": True}
    assert hetlink.benchmark(planted, "planted", out=out, **axes)["reason"].str.contains("no graph to embed").all()


def test_relations_held_out_together_pool_each_edge_from_both_ends(planted, fits, out):
    shares = {"validation": 0.1, "test": 0.1}
    results = hetlink.benchmark(planted, "planted", out=out, methods="oracle", together=True, heads=True, **shares)
    rows = results.set_index("relation")
    pooled, rows = rows.loc["(pooled)"], rows.drop("(pooled)")
    assert len(fits) == 1
    assert (
        rows["test_edges"].to_dict() == (planted_edges()["relation"].value_counts() * 0.1 + 0.5).astype(int).to_dict()
    )
    each = (rows["filtered_mrr"] + rows["heads_mrr"]) / 2
    assert rows["both_ends_mrr"].tolist() == pytest.approx(each.tolist())
    assert pooled["both_ends_mrr"] == pytest.approx((each * rows["test_edges"]).sum() / pooled["test_edges"])


def test_users_text_stays_text_and_a_tiny_relation_fails_alone(db, fits, out, tmp_path):
    name = "=1+<script>alert(1)</script>"
    edges = planted_edges().replace({"treats": name})
    edges.loc[len(edges)] = ["drug0", "Drug", "rare", "gene0", "Gene"]
    load_edges(db, tmp_path, "<i>g", edges, symmetric=["interacts"])
    results = hetlink.benchmark(db, "<i>g", out=out, relations=["rare", name], methods="oracle")
    assert dict(zip(results["relation"], results["status"], strict=True)) == {name: "ok", "rare": "failed"}
    assert set(pd.read_csv(out / "results.csv")["relation"]) == {"'" + name, "rare"}
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and "<script" not in page and "<i>g" not in page
    assert "rare has only 1 edges" in page


def test_bad_options_are_refused_before_anything_is_written(planted, out):
    for options, message in [
        ({"methods": "transee"}, "Did you mean 'transe'"),
        ({"methods": []}, "at least one value for methods"),
        ({"relations": "treat"}, "Unknown relation"),
        ({"modes": "feature"}, "Unknown mode"),
        ({"seeds": [0, -1]}, "seed must be"),
        ({"test": 0.95}, "shares"),
        ({"hyperparameters": {"widht": 8}}, "Did you mean 'width'"),
        ({"hyperparameters": {"width": [8, 0]}}, "above 0"),
    ]:
        with pytest.raises(InputError, match=message):
            hetlink.benchmark(planted, "planted", out=out, **{"methods": "transe"} | options)
    assert not out.exists()


def test_the_command_sweeps_and_ends_in_an_error_if_a_cell_failed(planted, fits, out):
    words = "benchmark planted --relation treats --methods oracle,transe --seeds 0,1 --width 4,8 --epochs 1"
    result = CliRunner().invoke(app, [*words.split(), "--set", "breaks-without=absent", "--out", str(out)])
    assert isinstance(result.exception, HetlinkError) and "2 of 6 results failed" in str(result.exception)
    rows = pd.read_csv(out / "results.csv").query("method == 'transe' and status == 'ok'")
    assert rows[["width", "epochs", "seed"]].to_numpy().tolist() == [[4, 1, 0], [4, 1, 1], [8, 1, 0], [8, 1, 1]]


def test_overlapping_grids_at_once_fill_one_folder_and_fit_nothing_twice(planted, fits, out):
    def run(seeds):
        hetlink.benchmark(planted, "planted", out=out, relations="treats", methods="oracle", seeds=seeds)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, [[0, 1, 2], [0, 1, 3]]))
    assert sorted(seed for _, seed, _ in fits) == [0, 1, 2, 3]
    assert pd.read_csv(out / "results.csv").query("method == 'oracle'")["seed"].tolist() == [0, 1, 2, 3]


def test_a_killed_run_resumes(planted, out):
    arguments = ["benchmark", "planted", "--relation", "treats", "--method", "degree", "--out", out]
    seeds = ["--seeds", ",".join(map(str, range(1000)))]
    with subprocess.Popen(command(*arguments, *seeds), stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "seed 1:" in line)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    saved = {path: path.read_text() for path in (out / "cells").glob("[0-9a-f]*.json")}
    count = max(json.loads(text)["key"]["seed"] for text in saved.values()) + 3
    results = hetlink.benchmark(planted, "planted", out=out, relations="treats", methods="degree", seeds=range(count))
    assert results["seed"].tolist() == list(range(count)) and set(results["status"]) == {"ok"}
    assert {path: path.read_text() for path in saved} == saved
