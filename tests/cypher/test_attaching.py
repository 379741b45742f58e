import pytest

import hetlink
from hetlink.errors import InputError
from tests.planted import group, load_edges, planted_edges, snapshot

GRAPH = {"labels": ["Drug", "Disease", "Gene"], "types": ["treats", "binds", "associates", "interacts"]}


@pytest.fixture
def theirs(db):
    """A database built by plain Cypher, with both directions of `interacts`, a repeated edge and a `Run` of its own."""
    edges = planted_edges()
    for (source, type_, target), rows in edges.groupby(["source_kind", "relation", "target_kind"]):
        pairs = rows[["source", "target"]].to_numpy().tolist()
        pairs += [pair[::-1] for pair in pairs] if type_ == "interacts" else pairs[:1]
        db.write(
            f"UNWIND $pairs AS pair MERGE (a:{source} {{code: pair[0], title: toUpper(pair[0])}}) "
            f"MERGE (b:{target} {{code: pair[1], title: toUpper(pair[1])}}) CREATE (a)-[:{type_} {{weight: 1}}]->(b)",
            pairs=pairs,
        )
    db.write("MATCH (d:Drug {code: 'drug0'}) CREATE (:Run {id: 'theirs'})-[:treats]->(d)")
    return db


def test_an_attached_graph_is_predicted_and_left_as_it_was(theirs):
    original = snapshot(theirs)
    hetlink.attach(theirs, "lab", **GRAPH, identifier="code", name="title")
    attached = snapshot(theirs)
    result = hetlink.run(theirs, "lab", "treats", "complex", top_k=1, write_embeddings=True)
    stored = theirs.read("MATCH (a)-[p:PREDICTED_treats {rank: 1}]->(b) RETURN a.code AS a, b.code AS b")
    assert sum(group(row["a"]) == group(row["b"]) for row in stored) > 0.7 * len(stored) > 0
    hetlink.delete_runs(theirs, result.run)
    assert snapshot(theirs) == attached
    hetlink.drop(theirs, "lab")
    assert snapshot(theirs) == original


@pytest.mark.parametrize("relation", ["treats", "interacts"])
def test_an_attached_graph_splits_as_the_same_graph_from_files_does(theirs, tmp_path, relation):
    load_edges(theirs, tmp_path, "files", planted_edges(), symmetric=["interacts"])  # with the same labels and types
    hetlink.attach(theirs, "lab", **GRAPH, identifier="code", name="title")
    attached, loaded = (hetlink.split(theirs, graph, relation) for graph in ("lab", "files"))
    assert attached.to_frame().equals(loaded.to_frame())
    assert attached.origin.fingerprint == loaded.origin.fingerprint


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ("RETURN 1", {"labels": ["Drugs"]}, "no label 'Drugs'. Did you mean 'Drug'"),
        ("RETURN 1", {"types": ["heals"]}, "no type 'heals'"),
        ("RETURN 1", {"labels": ["Drug", "Gene"]}, "No associates relationship joins"),
        ("CREATE (:Drug)", {}, "1 Drug nodes have no text or integer in the property 'code'"),
        ("CREATE (:Drug {code: 'drug1'})", {}, "2 of them have 'drug1'"),
        ("CREATE (:Drug:Gene {code: 'both'})", {}, "Some nodes are both"),
    ],
)
def test_a_graph_that_cannot_be_attached_says_why(theirs, change, options, message):
    theirs.write(change)
    before = snapshot(theirs)
    with pytest.raises(InputError, match=message):
        hetlink.attach(theirs, "lab", **GRAPH | options, identifier="code")
    assert snapshot(theirs) == before
