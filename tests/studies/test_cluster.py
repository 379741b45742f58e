import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.image import imread
from typer.testing import CliRunner

import hetlink
from hetlink.cli import app
from hetlink.errors import InputError
from hetlink.studies.categories import purity, top_categories
from tests.planted import DISEASES, GROUPS, load_edges, planted_edges


@pytest.fixture
def ontology(db, tmp_path):
    """Diseases 0 to 5 are the categories, under disease 99. Disease 29 is in two, and disease 28 in none."""
    parents = [(i, i - GROUPS if i >= GROUPS else 99) for i in range(DISEASES) if i != 28] + [(29, 0)]
    rows = [(f"disease{child}", "Disease", "is_a", f"disease{parent}", "Disease") for child, parent in parents]
    load_edges(db, tmp_path, "ontology", [*planted_edges().to_numpy(), *rows], symmetric=["interacts"])
    return db


def categories_of(pairs):
    edges = np.array(pairs).T
    categories, members = top_categories(edges, edges.max() + 1)
    return {category: np.flatnonzero(row).tolist() for category, row in zip(categories, members, strict=True)}


def test_top_categories():
    tree = [(1, 0), (2, 0), (3, 1), (4, 1), (4, 2), (5, 4)]
    assert categories_of([*tree, (0, 0)]) == {1: [1, 3, 4, 5], 2: [2, 4, 5]}
    assert categories_of([(1, 0), (2, 1), (4, 3)]) == {0: [0, 1, 2], 3: [3, 4]}
    assert list(categories_of([*tree, *((i, 3) for i in range(6, 30)), (31, 30)])) == [1, 2]
    assert categories_of([(0, 1), (1, 0)]) == {}


def test_purity_worked_by_hand():
    assert purity(np.array([0, 0, 1, 1, 1, 2]), np.array([0, 0, 0, 1, 1, 1])) == 4 / 6


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_purity_is_never_below_the_largest_categorys_share(pairs):
    categories, clusters = np.array(pairs).T
    assert np.bincount(categories).max() / len(pairs) <= purity(categories, clusters) <= purity(categories, categories)


def test_planted_categories_are_found_and_each_method_is_fitted_once(ontology, fits, tmp_path):
    [row] = hetlink.cluster(ontology, "ontology", out=tmp_path, methods="oracle", kind="disease").to_dict("records")
    assert (row["purity"], row["nmi"]) == pytest.approx((1, 1)) and row["tsne_purity"] > 0.9
    assert [row[name] for name in ("categories", "scored", "in_several", "in_none")] == [6, 28, 1, 2]
    assert row["baseline_purity"] == 5 / 28

    words = ["cluster", "ontology", "--methods", "oracle,distmult", "--set", "width=16", "--json"]
    oracle, distmult = json.loads(CliRunner().invoke(app, [*words, "--out", str(tmp_path)]).stdout)["results"]
    assert fits == [((), 0, 0.1)]
    assert oracle["tsne_nmi"] == row["tsne_nmi"] and distmult["purity"] > 0.7
    assert pd.read_csv(tmp_path / "clusters.csv")["method"].tolist() == ["oracle", "distmult"]
    nodes = pd.read_csv(tmp_path / "cluster_nodes.csv").query("method == 'oracle'").set_index("identifier")
    assert nodes.loc["disease20", "category"] == "DISEASE2" and "disease29" not in nodes.index
    assert imread(tmp_path / "clusters.png").std() > 0

    noisy = hetlink.cluster(ontology, "ontology", out=tmp_path, methods="oracle", hyperparameters={"noise": 99})
    assert noisy["purity"][0] < 0.6


def test_a_failed_method_is_recorded(ontology, fits, tmp_path):
    broken = {"breaks_without": "absent"}
    results = hetlink.cluster(ontology, "ontology", out=tmp_path, methods="oracle", hyperparameters=broken)
    assert results["status"][0] == "failed" and "broken" in results["reason"][0]


def test_refusals(ontology, tmp_path):
    load_edges(ontology, tmp_path, "flat", planted_edges(), symmetric=["interacts"])
    for graph, options, message in [
        ("flat", {}, "flat has no hierarchy"),
        ("ontology", {"kind": "Gene"}, "Gene has no hierarchy. The kinds that have a hierarchy are: Disease"),
        ("ontology", {"kind": "Diseases"}, "Did you mean 'Disease'"),
        ("ontology", {"methods": "degree"}, "no node embeddings"),
    ]:
        with pytest.raises(InputError, match=message):
            hetlink.cluster(ontology, graph, out=tmp_path / "out", **{"methods": "transe"} | options)
    assert not (tmp_path / "out").exists()
