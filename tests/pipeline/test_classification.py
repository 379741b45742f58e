import numpy as np
import pytest

import hetlink
from hetlink.errors import InputError, TrainingError
from hetlink.pipeline import pair_labels
from tests.planted import group, load_edges, planted_edges, snapshot


@pytest.fixture
def labelled(db, tmp_path):
    """Drugs of the even groups treat their diseases, and those of the odd groups palliate theirs."""
    edges = planted_edges()
    edges.loc[(edges["relation"] == "treats") & (edges["source"].map(group) % 2 == 1), "relation"] = "palliates"
    load_edges(db, tmp_path, "labelled", edges)
    return db


@pytest.mark.parametrize("method", ["sage-pretrained", "transe"])
def test_classes_are_learned_and_written_with_their_probabilities(labelled, tmp_path, method):
    result = hetlink.classify(labelled, "labelled", ["treats", "palliates"], method, top_k=1, plot=tmp_path / "m.png")
    confusion = np.array(result.metrics["confusion"])
    assert result.metrics["classes"] == ["treats", "palliates", "none"]
    assert confusion[:2].sum() == confusion[2].sum()
    assert result.metrics["accuracy"] == confusion.trace() / confusion.sum()
    assert result.metrics["f1"] > 0.75 and result.metrics["f1"] > result.baseline["f1"]
    assert (tmp_path / "m.png").read_bytes().startswith(b"\x89PNG")
    stored = labelled.read(
        "MATCH (a)-[p:PREDICTED_palliates]->(b) RETURN a.identifier AS a, properties(p) AS p, "
        "EXISTS { (a)-[:treats|palliates]->(b) } AS known"
    )
    assert np.mean([group(row["a"]) % 2 for row in stored]) > 0.8
    for row in stored:
        probabilities = [row["p"][f"probability_{name}"] for name in result.metrics["classes"]]
        assert sum(probabilities) == pytest.approx(1, abs=1e-3) and np.argmax(probabilities) == 1 and not row["known"]


def test_a_model_that_collapses_to_one_class_is_a_failed_run(labelled, monkeypatch):
    class AlwaysNone:
        def pair_probabilities(self, pairs):
            return np.tile([0, 1], (pairs.shape[1], 1))

    monkeypatch.setattr(pair_labels, "fit_classifier", lambda *_, **__: AlwaysNone())
    before = snapshot(labelled)
    with pytest.raises(TrainingError, match="answered 'none' for every test pair"):
        hetlink.classify(labelled, "labelled", "treats")
    assert snapshot(labelled) == before


def test_classes_must_join_the_same_kinds(labelled):
    with pytest.raises(InputError, match="same two kinds"):
        hetlink.classify(labelled, "labelled", ["treats", "binds"])
