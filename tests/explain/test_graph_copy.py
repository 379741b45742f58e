"""The copy of a graph that one command leaves for the next."""

import pytest

import hetlink
from hetlink.folders import graph_copy_path
from hetlink.pipeline.reviewing import snapshot


def paths(db):
    """As a new process would find them."""
    snapshot._latest.clear()
    return list(hetlink.explain(db, "drug0", "disease0")["path"])


def test_the_copy_answers_until_anything_is_written(planted, monkeypatch):
    first = paths(planted)
    with monkeypatch.context() as patched:
        patched.setattr(snapshot, "export_graph", lambda *_: pytest.fail("the graph was read again"))
        assert paths(planted) == first
    planted.write("MATCH (drug:Drug {identifier: 'drug0'}) SET drug.name = 'Renamed'")
    assert paths(planted) == [path.replace("DRUG0", "Renamed") for path in first] != first


def test_a_damaged_copy_is_made_again_and_a_dropped_graph_leaves_none(planted):
    first, path = paths(planted), graph_copy_path("planted")
    size = path.stat().st_size
    path.write_bytes(path.read_bytes()[: size // 2])
    assert paths(planted) == first and path.stat().st_size == size
    hetlink.drop(planted, "planted")
    assert not path.exists()
