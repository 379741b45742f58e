import pytest

from hetlink.errors import InputError
from hetlink.loaders import read_graph
from tests.loaders.graphs import edge_list, node_list, write

OBO = """format-version: 1.2

[Term]
id: HP:1
name: All

[Term]
id: HP:2
name: Pain \\! sharp
is_a: HP:1 {source="x"} ! All

[Term]
id: HP:3
name: Gone
is_a: HP:1
is_obsolete: true

[Typedef]
id: part_of
is_a: overlaps
"""
ANNOTATIONS = """#version: 1
database_id,disease_name,qualifier,hpo_id,frequency,aspect
OMIM:1,Flu,,HP:2,10/20,P
OMIM:1,Flu,,HP:2,0/3,P
OMIM:1,Ague,NOT,HP:1,,P
OMIM:2,Cold,,HP:2,0/12,P
OMIM:2,Cold,,HP:1,HP:0040285,P
OMIM:2,Cold,,HP:1,,I
OMIM:3,Cough,,HP:1,0.5%,P
""".replace(",", "\t")
GENES = "ncbi_gene_id,gene_symbol,hpo_id,disease_id\n7,NA,HP:1,OMIM:2\n7,NA,HP:2,OMIM:2\n8,-,HP:2,OMIM:1\n"


@pytest.fixture
def release(tmp_path):
    write(tmp_path, "hp.obo", OBO)
    write(tmp_path, "phenotype.hpoa", ANNOTATIONS)
    write(tmp_path, "genes_to_phenotype.txt", GENES.replace(",", "\t"))
    return tmp_path


def test_only_present_phenotypes_become_edges(release):
    graph = read_graph("hpo", source=release)
    assert edge_list(graph) == [
        ("7", "ASSOCIATES_GaD", "OMIM:2"),
        ("8", "ASSOCIATES_GaD", "OMIM:1"),
        ("HP:2", "IS_A_PiP", "HP:1"),
        ("OMIM:1", "PRESENTS_DpP", "HP:2"),
        ("OMIM:3", "PRESENTS_DpP", "HP:1"),
    ]
    assert [name for *_, name in node_list(graph)] == [
        "Flu",
        "Cold",
        "Cough",
        "NA",
        "8",
        "All",
        "Pain ! sharp",
    ]
    assert [r.verb for r in graph.relations if r.hierarchy] == ["is_a"]


def test_files_of_different_releases_are_refused(release):
    write(release, "phenotype.hpoa", ANNOTATIONS + "OMIM:1\tFlu\t\tHP:3\t\tP\n")
    with pytest.raises(InputError, match="phenotype.hpoa, line 10: the target 'HP:3' is not a Phenotype in hp.obo"):
        read_graph("hpo", source=release)
    (release / "hp.obo").unlink()
    with pytest.raises(InputError, match="lacks hp.obo"):
        read_graph("hpo", source=release)


def test_the_bundled_release():
    graph = read_graph("hpo")
    assert ("Disease", "OMIM:154700", "Marfan syndrome") in node_list(graph)
    edges = set(edge_list(graph))
    assert ("2200", "ASSOCIATES_GaD", "OMIM:154700") in edges  # FBN1
    assert ("OMIM:154700", "PRESENTS_DpP", "HP:0001166") in edges  # arachnodactyly
    assert len(graph.relations) == 3
