"""A saved model on a graph that has changed since."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import hetlink
from hetlink.cli import app
from hetlink.errors import InputError, UnsavableError
from hetlink.graph.matching import as_pair_frame
from hetlink.pipeline.current_graph import model_for_names
from tests.planted import COLUMNS, DISEASES, GENES, GROUPS, group

NEW = "a new drug"  # sorts first, so every other drug's position moves
PAIRS = [(f"drug{number}", f"disease{number * 7 % DISEASES}") for number in range(1, 30)]


def saved(db, tmp_path, method, setting="partial", **hyperparameters):
    trained = hetlink.train(hetlink.split(db, "planted", "treats", setting=setting), method, **hyperparameters)
    return hetlink.open_model(trained.refit().save(tmp_path / "model"))


def add_drug(db, genes=(), diseases=()):
    edges = [(NEW, "Drug", "binds", f"gene{number}", "Gene") for number in genes]
    edges += [(NEW, "Drug", "treats", f"disease{number}", "Disease") for number in diseases]
    nodes = pd.DataFrame({"id": [NEW], "kind": "Drug"})
    hetlink.add(db, "planted", nodes=nodes, edges=pd.DataFrame(edges, columns=COLUMNS) if edges else None)


@pytest.mark.parametrize(("method", "hyperparameters"), [("ensemble", {"members": 1}), ("sage", {"width": 16})])
def test_a_new_drug_gets_the_diseases_of_its_genes_group(planted, tmp_path, method, hyperparameters):
    model = saved(planted, tmp_path, method, **hyperparameters)
    add_drug(planted, genes=range(2, GENES // 2, GROUPS))
    current = model.on(planted)
    scored = current.score([(NEW, f"disease{number}") for number in range(DISEASES)])
    assert set(scored.nsmallest(DISEASES // GROUPS, "rank")["target"].map(group)) == {2}
    best = current.predict(top_k=1).query("source == @NEW and rank == 1").iloc[0]
    assert group(best["target"]) == 2
    if method == "ensemble":
        assert any("binds" in path for path in best["evidence"])
    else:
        assert NEW in set(current.embeddings()["identifier"])


@pytest.mark.parametrize(("method", "setting"), [("degree", "partial"), ("degree", "free"), ("rgcn", "partial")])
def test_a_node_without_edges_moves_positions_and_no_score(planted, tmp_path, method, setting):
    model = saved(planted, tmp_path, method, setting, **({"width": 8, "epochs": 2} if method == "rgcn" else {}))
    assert model.on(planted) is model
    add_drug(planted)
    columns = ["source", "target", "score", "prior", "known"]
    pd.testing.assert_frame_equal(model.on(planted).score(PAIRS)[columns], model.score(PAIRS)[columns], rtol=1e-4)


def test_new_edges_count_and_deleted_nodes_are_not_predicted(planted, tmp_path):
    model = saved(planted, tmp_path, "degree")
    add_drug(planted, diseases=range(DISEASES - 1))
    planted.write("MATCH (drug:Drug {identifier: 'drug3'}) DETACH DELETE drug")
    current = model.on(planted)
    predicted = current.predict(top_k="all")
    assert predicted.iloc[0][["source", "target"]].tolist() == [NEW, f"disease{DISEASES - 1}"]
    assert "drug3" not in set(predicted["source"])
    assert current.score([(NEW, "disease0")])["known"].tolist() == [True]
    with pytest.raises(UnsavableError, match="only scores"):
        current.save(tmp_path / "other")
    with pytest.raises(InputError, match="other data"):
        hetlink.write_back(planted, current)


def test_the_command_uses_the_current_graph_on_request_or_for_a_name_that_it_has_gained(planted, tmp_path):
    def score(*arguments):
        result = CliRunner().invoke(app, ["score", str(tmp_path / "model"), *arguments, "--format", "json"])
        return json.loads(result.stdout)[0]["score"]

    model = saved(planted, tmp_path, "degree")
    before = model.score([("drug1", "disease0")])["score"].item()
    add_drug(planted, diseases=[0])
    assert score("drug1", "disease0") == pytest.approx(before, rel=1e-3)
    assert score("drug1", "disease0", "--current") > 1.002 * before
    assert 0 < score(NEW, "disease1") < 1
    assert model_for_names(model, as_pair_frame([("misspelt", "disease1")]), ["misspelt"]) is model


def test_a_method_of_fixed_vectors_says_that_it_cannot(planted, tmp_path):
    model = saved(planted, tmp_path, "distmult", width=4, epochs=1)
    with pytest.raises(InputError, match="only the nodes and edges that it was trained on"):
        model.on(planted)
