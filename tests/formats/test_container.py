"""What a file can hold."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.torch import save_file

import hetlink
from hetlink.embed.flat_arrays import flatten, unflatten
from hetlink.formats.container import read_file, write_file
from hetlink.formats.parquet_columns import pack_table, unpack_table
from hetlink.formats.weight_cache import DiskCache
from hetlink.graph.folds import Seen

VERSION_1 = Path(__file__).parent / "1"
PLAIN = st.none() | st.booleans() | st.integers() | st.text()
KEYS = st.text() | st.integers() | st.tuples(st.text(), st.text(), st.text())


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.dictionaries(
        KEYS, st.recursive(PLAIN | st.tuples(PLAIN), lambda inner: st.dictionaries(KEYS, inner), max_leaves=5)
    )
)
def test_nested_dicts_come_back_in_their_order(tree):
    assert repr(unflatten(flatten(tree))) == repr(tree)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(PLAIN | st.floats(allow_nan=False) | st.lists(st.integers(0, 9) | st.text(), max_size=2), max_size=4))
def test_a_column_of_any_values_comes_back_with_their_types(values):
    assert repr(unpack_table(pack_table({"a.b": values}))) == repr({"a.b": values})


def test_nodes_do_not_enter_the_header_which_is_limited_to_100_mb(tmp_path):
    split, count = hetlink.open_export(VERSION_1 / "split.export"), 200_000
    names = [f"{number:0600}" for number in range(count)]  # 120 MB of text
    split.arrays["Gene"].update({"num_nodes": count, "identifier": list(range(count)), "name": names})
    split.arrays["Gene"].attributes = {"mass": [None, 1.5] * (count // 2)}
    path = split.save(tmp_path / "export")
    assert int.from_bytes(path.read_bytes()[:8], "little") < 10_000  # the header's length
    assert hetlink.open_export(path).arrays["Gene"] == split.arrays["Gene"]


@pytest.mark.parametrize("name", ["ensemble", "features", "sage", "transe"])
def test_a_model_of_format_1_is_saved_again_in_today_s_format(name, tmp_path):
    old = hetlink.open_model(VERSION_1 / f"{name}.model")
    path = old.save(tmp_path / "model")
    new = hetlink.open_model(path)
    assert new.predict().equals(old.predict())
    assert ("evidence" in new.predict()) == (name == "ensemble")
    assert (new.settings, json.dumps(new.metrics)) == (old.settings, json.dumps(old.metrics))
    with safe_open(path, "pt") as file:
        assert file.metadata() == {"hetlink_format": "3", "contains": "model"}


def test_cached_weights_are_found_again_unless_they_are_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("HETLINK_HOME", str(tmp_path))
    weights = {"layer": np.full(64, 1.5)}
    assert DiskCache().get("abc") is None
    DiskCache()["abc"] = weights
    np.testing.assert_equal(DiskCache().get("abc"), weights)
    (path,) = (tmp_path / "encoders").iterdir()
    path.write_bytes(path.read_bytes().replace(weights["layer"].tobytes(), np.ones(64).tobytes()))
    assert DiskCache().get("abc") is None


@pytest.mark.parametrize("shape", [(2, 0), (2, 499), (2, 500), (1_100_000,)])
def test_integers_of_any_size_come_back(shape, tmp_path):
    integers = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, size=shape[::-1]).T
    path = write_file(tmp_path / "file", "test", {"first": integers, "again": integers})
    tree = read_file(path, "test", dict)
    np.testing.assert_array_equal(tree["first"], integers, strict=True)
    assert tree["again"] is tree["first"] and tree["first"].flags.writeable


def test_a_sorted_edge_takes_under_three_bytes(tmp_path):
    edges = np.unique(np.random.default_rng(0).integers(20_000, size=(2, 100_000)), axis=1)
    assert write_file(tmp_path / "file", "test", {"edges": edges}).stat().st_size < 3 * edges.shape[1]


def test_a_model_lists_the_edges_that_it_predicts_once(tmp_path):
    model = hetlink.train(hetlink.open_export(VERSION_1 / "split.export"), "degree").refit()
    ((relation, folds),) = model.split.edges.items()
    path = model.save(tmp_path / "model")
    assert not read_file(path, "model", dict)["split"]["graph"]["stores"][relation]["values"]["edge_index"].size
    assert np.array_equal(hetlink.open_model(path).fitted.graph[relation].edge_index, folds.up_to(Seen.ALL))


def test_an_opened_export_gives_pyg_plain_lists():
    genes = hetlink.open_export(VERSION_1.with_name("2") / "split.export").graph["Gene"]
    assert type(genes.name) is list and genes.name == [identifier.upper() for identifier in genes.identifier]


def test_bfloat16_of_format_2_opens_as_float32(tmp_path):
    index = torch.tensor(list(json.dumps({'["weights"]': "0"}).encode()), dtype=torch.uint8)
    tensors = {"0": torch.tensor([1.5, -3.0], dtype=torch.bfloat16), "index": index}
    save_file(tensors, tmp_path / "file", {"hetlink_format": "2", "contains": "test"})
    weights = read_file(tmp_path / "file", "test", dict)["weights"]
    np.testing.assert_array_equal(weights, np.array([1.5, -3], dtype=np.float32), strict=True)
