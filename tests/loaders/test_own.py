import bz2
import csv
import gzip
import io
import lzma
import unicodedata
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hetlink.errors import InputError
from hetlink.loaders import build, files, read_graph, read_pairs
from hetlink.schema import Relation
from tests.loaders.graphs import contents, edge_list, node_list, write

NODES = "id,name,kind\n007,Aspirin,Drug\nD1,Sjögren syndrome,Disease\nNA,NA,Gene\nNaN,,Gene\n"
EDGES = "source,relation,target\n007,treats,D1\nNA,linked to,D1\n007,linked to,NA\n"
CLEAN = (
    [
        ("Disease", "D1", "Sjögren syndrome"),
        ("Drug", "007", "Aspirin"),
        ("Gene", "NA", "NA"),
        ("Gene", "NaN", "NaN"),
    ],
    [("007", "linked to", "NA"), ("NA", "linked to", "D1"), ("007", "treats", "D1")],
    [
        Relation("Drug", "linked to", "Gene", "linked to"),
        Relation("Gene", "linked to", "Disease", "linked to"),
        Relation("Drug", "treats", "Disease", "treats"),
    ],
)


@pytest.fixture
def load(tmp_path):
    def read(edges, nodes=None, suffix=".csv", **options):
        node_file = write(tmp_path, f"nodes{suffix}", nodes) if nodes is not None else None
        return read_graph("mine", edges=write(tmp_path, f"edges{suffix}", edges), nodes=node_file, **options)

    return read


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("table.csv", data)
    return buffer.getvalue()


SPELLINGS = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last line break": str.rstrip,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n  \n"),
    "title": lambda text: "Edges from A to B, 2024\n\n" + text,
    "title that is a header word": lambda text: "Name,,\n" + text,
    "header case": lambda text: text[: text.index("\n")].upper() + text[text.index("\n") :],
    "pasted twice": lambda text: text + text,
    "padding": lambda text: text.replace(",", " , "),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "quoted with tabs": each_line(lambda line: '"' + line.replace(",", '"\t"') + '"'),
    "column order": each_line(lambda line: ",".join(reversed(line.split(",")))),
    "extra column": each_line(lambda line: line + ",correlation"),
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_clean_graph(load, spell):
    assert contents(load(spell(EDGES), spell(NODES))) == CLEAN


COMPRESSORS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zip": zipped,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_load_only_when_whole(load, suffix):
    edges, nodes = (COMPRESSORS[suffix](text.encode()) for text in (EDGES + "007,treats,D1\n" * 9999, NODES))
    assert contents(load(edges, nodes, ".csv" + suffix)) == CLEAN
    with pytest.raises(InputError, match="edges.csv.* is truncated"):
        load(edges[:-6], nodes, ".csv" + suffix)


def test_parquet(load):
    edges, nodes = (pd.read_csv(io.StringIO(t), dtype=str, na_filter=False).to_parquet() for t in (EDGES, NODES))
    assert contents(load(edges, nodes, ".parquet")) == CLEAN
    numbers = pd.DataFrame({"from": [1, 2], "to": [2.0, 30.0]})
    assert edge_list(load(numbers.to_parquet(), suffix=".parquet")) == [
        ("1", "RELATED_TO", "2"),
        ("2", "RELATED_TO", "30"),
    ]
    with pytest.raises(InputError, match="row 2: the target is empty"):
        load(numbers.assign(to=[2, None]).to_parquet(), suffix=".parquet")


def test_named_and_numbered_columns(load):
    columns = {
        "source": "Drug ID",
        "relation": "does",
        "target": "what",
        "id": "code",
        "name": "2",
        "kind": "sort",
    }
    edges = EDGES.replace("source,relation,target", "drug_id,does,what")
    assert contents(load(edges, NODES.replace("id,name,kind", "code,text,sort"), columns=columns)) == CLEAN
    numbers = {"source": "1", "relation": "2", "target": "3"}
    assert contents(load(EDGES.partition("\n")[2], NODES, columns=numbers)) == CLEAN
    with pytest.raises(InputError, match="line 1: this is a header"):
        load(EDGES, NODES, columns=numbers)


def test_a_role_can_be_given_no_column(load):
    graph = load("source,target,evidence type\na,b,curated\n", columns={"relation": ""})
    assert contents(graph)[:2] == ([("Node", "a", "a"), ("Node", "b", "b")], [("a", "RELATED_TO", "b")])


def test_one_identifier_under_two_kinds(load):
    nodes = "id,kind\n1,Gene\n1,Disease\n"
    graph = load("source,source_kind,relation,target,target_kind\n1,Gene,causes,1,Disease\n", nodes)
    assert graph.edges.to_numpy().tolist() == [[0, 1, 0]]
    with pytest.raises(InputError, match="line 2: the source '1' may be a Disease or a Gene"):
        load("source,relation,target\n1,causes,1\n", nodes)


def test_a_quotation_mark_in_tsv_is_text(load):
    graph = load('source\trelation\ttarget\n"a\t"so" called\tb\nc\tx\td"\n', suffix=".tsv")
    assert edge_list(graph) == [('"a', '"so" called', "b"), ("c", "x", 'd"')]


def test_names_that_differ_in_case_are_pointed_out(load, capsys):
    assert [r.type for r in load("source,type,target\na,treats,b\nc,Treats,d\n").relations] == [
        "Treats",
        "treats",
    ]
    assert "'Treats' and 'treats' are loaded as two relations" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        (
            "Title\n" + EDGES + "\n,,\n07,treats,D1\n",
            NODES,
            r"edges.csv, line 8: the source '07' .* mean '007'",
        ),
        (EDGES + '"a\nb",x,c\n,x,c\n', None, "line 7: the source is empty"),
        (EDGES + "007,,D1\n", NODES, "line 5: the relation is empty"),
        (EDGES + "007,treats\n", NODES, "line 5: expected 3 cells"),
        (EDGES + "007,treats,D1,extra\n", NODES, "line 5: expected 3 cells"),
        ('source,target,note\na,b,"open\nc,d,x\ne,f,y\n', None, "line 2: a quoted cell is not closed"),
        (EDGES + "007,PREDICTED_treats,D1\n", NODES, "line 5: the relation 'PREDICTED_treats' starts with"),
        (EDGES + "a,b,c\n" * 99 + "a,b\0,c\n", None, "line 104: has a NUL"),
        (EDGES, NODES + "007,Other,Drug\n", "nodes.csv, line 6: .* 'Other' here and as 'Aspirin' on line 2"),
        (EDGES, NODES + "X,x,\n", "nodes.csv, line 6: the kind is empty"),
        (EDGES, NODES.encode("latin-1"), "nodes.csv, line 3: has bytes that are not UTF-8"),
        (
            (EDGES + "a,b,c\n" * 99 + "é,b,c\n").encode("latin-1"),
            None,
            "line 104: has bytes that are not UTF-8",
        ),
        (EDGES, "id,label\n007,Drug\n", "line 1: 'label' may hold names or kinds"),
        (EDGES, "id,semantic group\n007,Drug\n", "line 1: the column 'semantic group' may hold the kind"),
        ("source,target,head,tail\na,b,c,d\n", None, "line 1: several pairs of columns"),
        ("source,relation,relation,target\na,b,c,d\n", None, "line 1: the relation may be the column"),
        ("source,target,link type\na,b,c\n", None, "the column 'link type' may hold the relation"),
        ("source,target,label\na,b,1\nc,d,0\n", None, "line 3: the label '0' seems to mark a non-edge"),
        ("source,source_type,target\na,Drug,b\n", None, "the kind of only one end"),
        ("a,treats,b\nc,treats,d\n", None, "line 1: found no header .* --column source=HEADER"),
        ("source,relation,target\n", None, "has no edges"),
        ("", None, "is empty"),
    ],
)
def test_bad_input_names_its_place_and_cause(load, edges, nodes, message):
    with pytest.raises(InputError, match=message):
        load(edges, nodes)


def test_bad_options(load, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'hetionet'"):
        read_graph("hetionnet")
    with pytest.raises(InputError, match="nowhere.csv does not exist"):
        read_graph("mine", edges=tmp_path / "nowhere.csv")
    with pytest.raises(InputError, match="Unknown column role 'sorce'. Did you mean 'source'"):
        load(EDGES, columns={"sorce": "a"})
    with pytest.raises(InputError, match="no column 'drug' for the source"):
        load(EDGES, columns={"source": "drug"})
    with pytest.raises(InputError, match="is built in"):
        read_graph("hpo", symmetric=["is_a"])


@pytest.mark.parametrize(
    ("module", "limit"),
    [(files, "MAX_ROWS"), (files, "MAX_BYTES"), (build, "MAX_NODES"), (build, "MAX_RELATIONS")],
)
def test_size_limits(load, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match="the limit of"):
        load(EDGES, NODES)


words = st.text("aé0 ,;|\"'`{}.", min_size=1, max_size=3).map(str.strip).filter(bool)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(words, words, words), min_size=1, max_size=12), st.randoms(), st.sampled_from(",;\t"))
def test_any_text_survives_in_any_row_order(tmp_path_factory, triples, random, delimiter):
    path, graphs = tmp_path_factory.mktemp("graph") / "edges.csv", []
    for rows in (triples, random.sample(triples * 2, 2 * len(triples))):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=delimiter).writerows([("head", "relation", "tail"), *rows])
        graphs.append(read_graph("mine", edges=path, directed=[relation for _, relation, _ in triples]))
    assert edge_list(graphs[0]) == sorted(set(triples), key=lambda t: (t[1], t[0], t[2]))
    assert contents(graphs[0]) == contents(graphs[1])


def test_rdf(load):
    turtle = """\ufeff@prefix : <http://example.org/> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :a a :Drug, <http://www.w3.org/2002/07/owl#NamedIndividual> ; rdfs:label "Aspirine"@fr, "aspirin"@en ;
       :treats :b ; :mass 180 ; :note [ :by :b ] .
    :b a :Disease ; rdfs:subClassOf :c . :c a :Disease . :treats rdfs:domain :Drug ."""
    graph = load(gzip.compress(turtle.encode()), suffix=".ttl.gz")
    a, b, c = (f"http://example.org/{name}" for name in "abc")
    assert node_list(graph) == [("Disease", b, "b"), ("Disease", c, "c"), ("Drug", a, "aspirin")]
    assert edge_list(graph) == [(b, "subClassOf", c), (a, "treats", b)]
    assert [relation.hierarchy for relation in graph.relations] == [True, False]
    with pytest.raises(InputError, match="edges.nt .* line 2"):
        load(f"<{a}> <{b}> <{c}> .\n<{a}> <{b}> <http://exa", suffix=".nt")


def test_rdf_predicates_that_share_a_name_stay_apart(load):
    graph = load("<x:a> <http://one/p> <x:b> .\n<x:a> <http://two/p> <x:c> .\n", suffix=".nt")
    assert edge_list(graph) == [("x:a", "http://one/p", "x:b"), ("x:a", "http://two/p", "x:c")]


def test_primekg_in_one_file_or_two(load):
    whole = load(
        "relation,display_relation,x_index,x_id,x_type,x_name,x_source,y_index,y_id,y_type,y_name,y_source\n"
        "indication,indication,1,2,disease,flu,MONDO,0,DB1,drug,pill,DrugBank\n"
        "indication,indication,0,DB1,drug,pill,DrugBank,1,2,disease,flu,MONDO\n"
        "protein_protein,ppi,2,2,gene/protein,A,NCBI,3,1,gene/protein,B,NCBI\n"
        "protein_protein,ppi,3,1,gene/protein,B,NCBI,2,2,gene/protein,A,NCBI\n"
    )
    assert edge_list(whole) == [("DB1", "indication", "2"), ("1", "protein_protein", "2")]
    assert [(r.source, r.symmetric) for r in whole.relations] == [("drug", False), ("gene/protein", True)]
    edges = (
        "relation,display_relation,x_index,y_index\nindication,indication,0,1\nindication,indication,1,0\n"
        "protein_protein,ppi,2,3\nprotein_protein,ppi,3,2\n"
    )
    nodes = (
        "node_index,node_id,node_type,node_name,node_source\n0,DB1,drug,pill,DrugBank\n1,2,disease,flu,MONDO\n"
        "2,2,gene/protein,A,NCBI\n3,1,gene/protein,B,NCBI\n"
    )
    assert contents(load(edges, nodes)) == contents(whole)
    with pytest.raises(InputError, match="--nodes"):
        load(edges)


@pytest.mark.parametrize("title", ["", "My copy\t\t\n"])
def test_drkg(load, title):
    binds, treats = "STRING::BINDING::Gene:Gene", "DRUGBANK::treats::Compound:Disease"
    graph = load(f"{title}Gene::2\t{binds}\tGene::1\nCompound::DB1\t{treats}\tDisease::MESH:D1\n", suffix=".tsv")
    assert edge_list(graph) == [("Compound::DB1", treats, "Disease::MESH:D1"), ("Gene::2", binds, "Gene::1")]
    assert [(r.target, r.symmetric) for r in graph.relations] == [("Disease", False), ("Gene", True)]


def test_kgx(load):
    graph = load(
        "id\tsubject\tpredicate\tobject\trelation\tcategory\tnegated\n"
        "e1\tG:1\tbiolink:interacts_with\tG:2\tRO:1\tbiolink:Association\t\n"
        "e2\tG:1\tbiolink:causes\tD:1\tRO:2\tbiolink:Association\tTrue\n"
        "e3\tD:1\tbiolink:subclass_of\tD:2\tRO:3\tbiolink:Association\tFalse\n",
        "id\tcategory\tname\ttype\nG:1\tbiolink:BiologicalEntity|biolink:Gene\tA\t\n"
        "G:2\tbiolink:Gene|biolink:BiologicalEntity|biolink:NamedThing\tB\t\n"
        "D:1\tbiolink:BiologicalEntity|biolink:Disease\tflu\t\nD:2\tbiolink:Disease\till\t\n",
        ".tsv",
    )
    assert edge_list(graph) == [
        ("G:1", "biolink:interacts_with", "G:2"),
        ("D:1", "biolink:subclass_of", "D:2"),
    ]
    flags = [(r.source, r.symmetric, r.hierarchy) for r in graph.relations]
    assert flags == [("biolink:Gene", True, False), ("biolink:Disease", False, True)]


def test_pairs_keep_their_order_and_repeats(tmp_path):
    path = write(tmp_path, "pairs.csv", "\ufeffTarget;Source;label\r\nNA;007;0\r\n\r\nb;a;1\r\nNA;007;0\r\n")
    assert read_pairs(path).to_dict("list") == {
        "source": ["007", "a", "007"],
        "target": ["NA", "b", "NA"],
        "label": ["0", "1", "0"],
    }
    for text, message in (
        ("a,b\n", "line 1: expected a header"),
        ("source,target\na,\n", "line 2: the target"),
    ):
        with pytest.raises(InputError, match=message):
            read_pairs(write(tmp_path, "pairs.csv", text))
