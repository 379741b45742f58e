import json
import pickle

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

import hetlink
from hetlink.errors import InputError
from tests.planted import planted_edges, snapshot


def test_an_export_trains_to_the_same_result_without_a_database(planted, tmp_path):
    split = hetlink.split(planted, "planted", "treats", seed=2, only=["binds"])
    opened = hetlink.open_export(split.save(tmp_path / "export"))
    assert opened.to_frame().equals(split.to_frame())
    assert opened.graph.edge_types == [("Drug", "treats", "Disease"), ("Drug", "binds", "Gene")]
    assert opened.graph.validate()
    assert hetlink.train(opened, "complex", epochs=3).evaluate() == hetlink.train(split, "complex", epochs=3).evaluate()


@pytest.mark.parametrize(
    ("method", "mode"), [("ensemble", "end-to-end"), ("transe", "end-to-end"), ("transe", "features")]
)
def test_a_saved_model_gives_its_runs_scores_again(planted, method, mode):
    result = hetlink.run(planted, "planted", "treats", method, mode=mode, top_k=2)
    scored = hetlink.open_model(result.run).score(result.predictions)
    np.testing.assert_allclose(scored[["score", "prior"]], result.predictions[["score", "prior"]], rtol=0.03)
    assert scored["source_name"].equals(result.predictions["source_name"]) and not scored["known"].any()


def test_pairs_are_found_by_name_and_an_unknown_one_gets_near_matches(planted):
    model = hetlink.train(hetlink.split(planted, "planted", "treats"), "degree").refit()
    known = planted_edges().iloc[0]
    assert model.score([(known["source"].title(), known["target"].upper())])["known"].tolist() == [True]
    with pytest.raises(InputError, match="No Drug is called 'drugg1'. Did you mean 'DRUG1'"):
        model.score([("drugg1", "disease1")])


def test_embeddings_carry_identifiers_and_names(planted):
    model = hetlink.train(hetlink.split(planted, "planted", "treats"), "distmult", width=8, epochs=2).refit()
    row = model.embeddings().query("identifier == 'gene7'").iloc[0]
    position = model.split.graph["Gene"].identifier.index("gene7")
    assert row.tolist() == ["Gene", "gene7", "GENE7", *model.vectors["Gene"][position].tolist()]


def test_a_split_or_model_of_other_data_is_refused(planted):
    split = hetlink.split(planted, "planted", "treats")
    model = hetlink.train(split, "degree").refit()
    planted.write("MATCH ()-[edge:binds]->() WITH edge LIMIT 1 DELETE edge")
    before = snapshot(planted)
    for write, stale in ((hetlink.write_back, model), (hetlink.write_split, split)):
        with pytest.raises(InputError, match=f"other data .fingerprint {split.origin.fingerprint}"):
            write(planted, stale)
    assert snapshot(planted) == before


def test_opening_a_file_runs_no_code_from_it(tmp_path):
    marker, path = tmp_path / "ran", tmp_path / "model"

    class Touch:
        def __reduce__(self):
            return marker.touch, ()

    path.write_bytes(pickle.dumps(Touch()))
    with pytest.raises(InputError, match="not a hetlink model"):
        hetlink.open_model(path)
    content = json.dumps({"class": "Popen", "fields": {"args": ["touch", str(marker)]}})
    save_file({"0": torch.zeros(1)}, path, {"hetlink_format": "1", "content": content})
    with pytest.raises(InputError, match="not a hetlink model"):
        hetlink.open_model(path)
    assert not marker.exists()


def test_a_truncated_newer_or_other_file_is_named(planted, tmp_path):
    path = hetlink.split(planted, "planted", "treats").save(tmp_path / "export")
    with pytest.raises(InputError, match="not a hetlink model: it is a hetlink export"):
        hetlink.open_model(path)
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(InputError, match="damaged"):
        hetlink.open_export(path)
    save_file({"0": torch.zeros(1)}, path, {"hetlink_format": "99"})
    with pytest.raises(InputError, match="newer hetlink"):
        hetlink.open_export(path)
