import pandas as pd
import pytest

from hetlink.errors import InputError
from hetlink.loaders import GraphTables
from hetlink.loaders.additions import read_additions
from hetlink.loaders.built_in.hetionet import RELATIONS
from tests.loaders.graphs import edge_list, node_list, properties, write

NODES = [
    ("BiologicalProcess", "GO:1", "clotting"),
    ("Compound", "DB1", "Metformin"),
    ("Disease", "DOID:1", "diabetes"),
    ("Disease", "DOID:2", "twin"),
    ("Disease", "DOID:3", "twin"),
    ("Gene", 2157, "F8"),
    ("Symptom", "D1", "diabetes"),
]
STORED = GraphTables(pd.DataFrame(NODES, columns=["kind", "identifier", "name"]), pd.DataFrame(), [*RELATIONS.values()])


@pytest.fixture
def add(tmp_path):
    def read(edges=None, nodes=None, header="source,relation,target\n", **options):
        edges = edges and write(tmp_path, "edges.csv", header + edges)
        return read_additions(STORED, edges=edges, nodes=nodes and write(tmp_path, "nodes.csv", nodes), **options)

    return read


@pytest.mark.parametrize(
    ("row", "edge"),
    [
        ("DB1,CtD,DOID:1", ("DB1", "TREATS_CtD", "DOID:1")),
        ("metformin,Treats,diabetes", ("DB1", "TREATS_CtD", "DOID:1")),
        ("DOID:1,TREATS_CtD,Compound::DB1", ("DB1", "TREATS_CtD", "DOID:1")),
        ("Gene::2157,participates,Biological Process::GO:1", (2157, "PARTICIPATES_GpBP", "GO:1")),
        ("DB1,downregulates,F8", ("DB1", "DOWNREGULATES_CdG", 2157)),
        ("DB1,NOT treats,DOID:1", ("DB1", "NOT_TREATS_CtD", "DOID:1")),
    ],
)
def test_ends_and_relations_take_the_graphs_spelling(add, row, edge):
    added = add(row)
    assert edge_list(added) == [edge]
    assert all(name == str(identifier) for _, identifier, name in node_list(added))  # which renames nothing


def test_the_kinds_tell_a_missing_relation_if_only_one_joins_them(add):
    assert edge_list(add("F8,GO:1", header="source,target\n")) == [(2157, "PARTICIPATES_GpBP", "GO:1")]
    with pytest.raises(InputError, match="PALLIATES_CpD.* or .*TREATS_CtD.* --relation"):
        add("DB1,DOID:1", header="source,target\n")
    assert edge_list(add("DB1,DOID:1", header="source,target\n", relation="CpD"))[0][1] == "PALLIATES_CpD"


def test_what_is_new_is_announced(add, capsys):
    added = add("DB1,binds,7\nTrial::T1,tests,DB1\n")
    assert edge_list(added) == [("DB1", "BINDS_CbG", 7), ("T1", "tests", "DB1")]
    said = capsys.readouterr().err
    for part in ("New kind: Trial.", "New relation: Trial:tests:Compound.", "New nodes: Gene '7', Trial 'T1'."):
        assert part in said


def test_a_listed_node_takes_its_kind_from_its_edges(add):
    added = add("X1,associates,F8", "id,name,definition\nX1,New fever,hot\n")
    assert node_list(added) == [("Disease", "X1", "New fever"), ("Gene", 2157, "2157")]
    assert properties(added.node_properties) == {"definition": ["hot", None]}


def test_attributes_alone(add):
    added = add(nodes="id,note\nGene::2157,a\nBiological Process::GO:1,b\nMetformin,c\n")
    assert node_list(added) == [
        ("BiologicalProcess", "GO:1", "GO:1"),
        ("Compound", "DB1", "DB1"),
        ("Gene", 2157, "2157"),
    ]
    assert properties(added.node_properties) == {"note": ["b", "c", "a"]}
    assert added.edges.empty


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        ("Metfromin,treats,DOID:1", None, "line 2: .* 'Metfromin' is no Compound.* Did you mean 'Metformin'"),
        ("DB2,treats,DOID:1", "id,kind\nDB3,Compound\n", "'DB2' is no Compound, and --nodes does not list it"),
        ("DB1,treats,twin", None, "'twin' may be Disease::DOID:2 or Disease::DOID:3"),
        ("F8,treats,DOID:1", None, "joins a Gene to a Disease, but treats joins a Compound to a Disease"),
        ("DB1,eases,pain", None, "an end whose kind cannot be told"),
        (None, "id,note\nDB9,x\n", "line 2: 'DB9' is not in the graph, and a new node needs a `kind`"),
        (None, None, "nothing to add"),
    ],
)
def test_doubtful_rows_are_refused(add, edges, nodes, message):
    with pytest.raises(InputError, match=message):
        add(edges, nodes)
