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
from hetlink.loaders import build, files, node_index, read_graph
from hetlink.schema import Relation
from tests.loaders.graphs import contents, edge_list, node_list, properties, write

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
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "long comment": lambda text: "# edges run from a, to b\n" * 300 + text,
    "header in a comment": lambda text: "# Fields:\n# " + text.replace("\n", "\n#\n", 1),
    "row numbers of R": lambda text: "".join(f"{n}," * bool(n) + row for n, row in enumerate(text.splitlines(True))),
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
    assert contents(load(EDGES, NODES, columns=numbers)) == CLEAN


@pytest.mark.parametrize("header", ["", "# made, by hand\n", "protein1 protein2 score\n", "left right how_sure\n"])
def test_no_header_or_comment_becomes_an_edge(load, header):
    text = header + "P1 P2 500\n# P1 P9 1\nP2   P3 700\nP3 P4 900\n"
    graph = load(text, suffix=".txt", columns={"source": 1, "target": 2}, relation="binds")
    assert edge_list(graph) == [("P1", "binds", "P2"), ("P2", "binds", "P3"), ("P3", "binds", "P4")]
    assert list(properties(graph.edge_properties).values()) == [[500, 700, 900]]
    assert graph.left_out == {"the line is a comment": 1}


def test_triples_need_no_header_if_the_middle_holds_the_relation(load):
    rows = ["1,2,3-amine\ttreats\tflu", "gene1\ttreats\tgene2", "pill\ttreats\trash"]
    for order in (rows, rows[1:] + rows[:1]):
        assert edge_list(load("\n".join(order), suffix=".txt")) == [tuple(row.split("\t")) for row in rows]
    for text in ("a,flu,treats\nb,rash,treats\n", "P1,P2,0.5\nP2,P3,0.7\n"):
        with pytest.raises(InputError, match="found no header"):
            load(text)
    assert edge_list(load("a,x,b\n", format="triples")) == [("a", "x", "b")]


def test_short_rows_and_a_second_name_just_load(load, capsys):
    graph = load("source,target,note\na,b\nb,c,seen\n", "id,name,mass\na,MT-A\nb\nc,C,2\na,A,1\n")
    assert node_list(graph) == [("Node", "a", "A"), ("Node", "b", "b"), ("Node", "c", "C")]
    assert properties(graph.node_properties) == {"mass": [1, None, 2], "other_names": [["MT-A"], None, None]}
    assert properties(graph.edge_properties) == {"note": [None, "seen"]}
    assert "Nodes with two names or more: 1" in capsys.readouterr().err


def test_bad_rows_are_reported_together_and_can_be_skipped(load):
    edges = EDGES + "007,treats,\n,treats,D1\n007,treats,D9\nNA,treats,Gene::\nNA,treats,D1,x\nNA,treats,D8\n"
    with pytest.raises(InputError) as caught:
        load(edges, NODES)
    for part in ("line 9: expected 3 cells", "line 6: the source is empty", "2 rows: lines 5, 8", "lines 7, 10"):
        assert part in str(caught.value)
    graph = load(edges, NODES, skip_bad_rows=True)
    assert contents(graph) == CLEAN
    assert sum(graph.left_out.values()) == 6


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_and_never_guessed(load, encoding):
    edges, nodes = EDGES.encode(encoding), NODES.encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        load(edges, nodes)
    assert contents(load(edges, nodes, encoding=encoding)) == CLEAN


def test_numbers_of_two_kinds_do_not_merge(load):
    text, columns = "drug_id,gene_id\n1,2\n2,1\n", {"source": "drug_id", "target": "gene_id"}
    with pytest.raises(InputError, match="--kinds Drug,Gene"):
        load(text, columns=columns)
    assert len(load(text, columns=columns, kinds=["Drug", "Gene"]).nodes) == 4


def test_several_files_and_folders(tmp_path):
    folder = tmp_path / "parts"
    folder.mkdir()
    header, *rows = EDGES.splitlines(keepends=True)
    parts = [write(folder, f"part-{number}.csv", header + row) for number, row in enumerate(rows)]
    nodes = write(folder, "nodes.csv", NODES)
    write(folder, "README.md", "Three parts")
    for options in ({"edges": folder}, {"edges": folder, "nodes": folder}, {"edges": parts, "nodes": nodes}):
        assert contents(read_graph("mine", **options)) == CLEAN
    named = [write(tmp_path, f"{name}.csv", "source,target\na,b\n") for name in ("binds", "treats")]
    assert edge_list(read_graph("mine", edges=named)) == [("a", "binds", "b"), ("a", "treats", "b")]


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
        (EDGES + "007,treats\n", NODES, "line 5: the target is empty"),
        ("a,treats,b\nc,treats,d\n1,2-e,treats,f\n", None, "line 3: expected 3 cells"),
        (EDGES + "007,treats,D1,extra\n", NODES, "line 5: expected 3 cells"),
        ('source,target,note\na,b,"open\nc,d,x\ne,f,y\n', None, "line 2: a quoted cell is not closed"),
        (EDGES + "007,PREDICTED_treats,D1\n", NODES, "line 5: the relation 'PREDICTED_treats' starts with"),
        (EDGES + "a,b,c\n" * 99 + "a,b\0,c\n", None, "line 104: has a NUL"),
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
        ("source,target,RELATION,action type\na,b,=,x\nc,d,<,y\n", None, "signs.* --column 'relation=action type'"),
        ("drug\tgene\tnote\na\tG1\tx\nb\tG2|G3|G4|G5\ty\n", None, r"line 1: .*\['drug', 'gene', 'note'\]"),
        ('<?xml version="1.0"?>\n<sbml/>', None, "is XML, which hetlink does not read"),
        ("source,source_type,target\na,Drug,b\n", None, "the kind of only one end"),
        ("a,treats,b\nc,binds,d\n", None, "line 1: found no header .* --column source=HEADER"),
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
    [(files, "MAX_ROWS"), (files, "MAX_BYTES"), (node_index, "MAX_NODES"), (build, "MAX_RELATIONS")],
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
