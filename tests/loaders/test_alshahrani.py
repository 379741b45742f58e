import os
from pathlib import Path

import pytest

from hetlink.errors import InputError
from hetlink.loaders import read_graph
from tests.loaders.graphs import contents, edge_list, node_list, write

GENE, OBO = "http://www.ncbi.nlm.nih.gov/gene/", "http://purl.obolibrary.org/obo/"
HAS, RDFS = "http://bio2vec.net/relation/has_", "http://www.w3.org/2000/01/rdf-schema#"
TRIPLES = [
    (f"{GENE}2", f"{HAS}interaction", f"{GENE}1"),
    (f"{GENE}1", f"{HAS}interaction", f"{GENE}2"),
    ("http://bio2vec.net/chem/CID00004091", f"{HAS}indication", f"{OBO}DOID_9351"),
    (f"{OBO}HP_0000002", f"{RDFS}subClassOf", f"{OBO}HP_0000001"),
    (f"{OBO}HP_0000001", f"{RDFS}subClassOf", "http://www.w3.org/2002/07/owl#Thing"),
    (
        f"{OBO}HP_0000002",
        "http://www.w3.org/1999/02/22-rdf-syntax-ns#type",
        "http://www.w3.org/2002/07/owl#Class",
    ),
]
EDGES = [
    ("CID00004091", "HAS_INDICATION", "DOID:9351"),
    ("1", "HAS_INTERACTION", "2"),
    ("HP:0000002", "SUBCLASS_OF", "HP:0000001"),
]
RDF = "".join(f"<{s}> <{p}> <{o}> .\n" for s, p, o in TRIPLES)


@pytest.fixture
def folder(tmp_path):
    numbers = {iri: n for n, iri in enumerate(sorted({iri for triple in TRIPLES for iri in triple}), 1)}
    write(tmp_path, "mapping_RDFGraph.txt", "".join(f"{iri}\t{n}\n" for iri, n in numbers.items()))
    write(
        tmp_path,
        "edgelist_RDFGraph.txt",
        "".join(f"{numbers[s]} {numbers[o]} {numbers[p]}\n" for s, p, o in TRIPLES),
    )
    return tmp_path


@pytest.mark.parametrize("name", ["graph.nt", "graph.ttl"])
def test_the_edge_list_and_rdf_give_one_graph(folder, name):
    graph = read_graph("alshahrani", source=folder)
    assert edge_list(graph) == EDGES
    assert [(r.verb, r.source, r.symmetric, r.hierarchy) for r in graph.relations] == [
        ("has_indication", "Drug", False, False),
        ("has_interaction", "Gene", True, False),
        ("subClassOf", "Phenotype", False, True),
    ]
    assert contents(read_graph("alshahrani", source=write(folder, name, RDF))) == contents(graph)


def test_rdf_is_preferred_for_its_labels(folder):
    write(folder, "graph.nt", RDF + f'<{GENE}1> <{RDFS}label> "A1BG" .\n')
    assert ("Gene", "1", "A1BG") in node_list(read_graph("alshahrani", source=folder))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("doid.obo", "[Term]\nid: DOID:4\nname: disease\n\n[Term]\nid: DOID:9351\nis_a: DOID:4 ! disease\n"),
        (
            "doid.ttl",
            f'<{OBO}DOID_9351> <{RDFS}subClassOf> <{OBO}DOID_4>, [] .<{OBO}DOID_4> <{RDFS}label> "disease" .',
        ),
    ],
)
def test_ontologies_add_names_and_parents(folder, name, text):
    write(folder, name, text)
    graph = read_graph("alshahrani", source=folder)
    assert set(edge_list(graph)) == {*EDGES, ("DOID:9351", "SUBCLASS_OF", "DOID:4")}
    assert ("Disease", "DOID:4", "disease") in node_list(graph)


def test_missing_files_and_numbers(folder, monkeypatch):
    monkeypatch.delenv("HETLINK_DATA", raising=False)
    with pytest.raises(InputError, match="dropbox.* --source FOLDER"):
        read_graph("alshahrani")
    write(folder, "edgelist_RDFGraph.txt", "1 2 3\n1 99 3\n")
    with pytest.raises(InputError, match="line 2: the target '99' is not in the mapping"):
        read_graph("alshahrani", source=folder)
    (folder / "mapping_RDFGraph.txt").unlink()
    with pytest.raises(InputError, match="needs mapping_RDFGraph.txt"):
        read_graph("alshahrani", source=folder)


@pytest.mark.skipif(not os.environ.get("HETLINK_DATA"), reason="needs the real files")
def test_both_forms_of_the_real_graph_agree():
    (edge_file,) = Path(os.environ["HETLINK_DATA"], "alshahrani").glob("edgelist*")
    listed, rdf = read_graph("alshahrani", edges=edge_file), read_graph("alshahrani")
    assert listed.relations == rdf.relations
    assert listed.nodes.identifier.equals(rdf.nodes.identifier)
    assert listed.edges.equals(rdf.edges)
