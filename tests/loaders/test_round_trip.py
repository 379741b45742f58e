"""A random graph, written in each format, reads back equal."""

import csv
import json
import random

import networkx as nx
import pandas as pd
import pytest
import xlsxwriter

from hetlink.loaders import read_graph
from tests.loaders.graphs import edge_list, node_list, properties, write

WORDS = ["NA", "007", "Quill's", "a,b", "x;y", "TGF-β", 'the "one"', "<&>"]


def random_graph(seed):
    """Nodes as (kind, identifier, name) and edges as (source, relation, target, year). Every node has an edge."""
    draw = random.Random(seed)
    ends = {(f"C:{draw.randrange(8)}", draw.choice(["eases", "treats"]), f"D:{draw.randrange(12)}") for _ in range(30)}
    edges = [(*edge, draw.randrange(1990, 2020)) for edge in sorted(ends)]
    identifiers = sorted({edge[side] for edge in edges for side in (0, 2)})
    nodes = [({"C": "Chemical", "D": "Disease"}[i[0]], i, " ".join(draw.sample(WORDS, 2))) for i in identifiers]
    return draw.sample(nodes, len(nodes)), draw.sample(edges, len(edges))


def table(folder, name, rows, top="", **dialect):
    with (folder / name).open("w", newline="", encoding="utf-8") as file:
        file.write(top)
        csv.writer(file, **dialect).writerows(rows)
    return folder / name


def frames(_, nodes, edges):
    return {
        "nodes": pd.DataFrame(nodes, columns=["kind", "id", "name"]),
        "edges": pd.DataFrame(edges, columns=["source", "relation", "target", "year"]),
    }


def saved(suffix, save):
    def write_frames(folder, nodes, edges):
        for name, frame in frames(folder, nodes, edges).items():
            save(frame, folder / f"{name}{suffix}")
        return {"edges": folder}

    return write_frames


def excel(folder, nodes, edges):
    with xlsxwriter.Workbook(folder / "graph.xlsx") as book:
        for name, frame in frames(folder, nodes, edges).items():
            sheet = book.add_worksheet(name.title())
            for row, cells in enumerate([list(frame), *frame.to_numpy().tolist()]):
                sheet.write_row(row, 0, cells)
    return {"edges": folder / "graph.xlsx"}


def neo4j_admin(folder, nodes, edges):
    return {
        "nodes": table(folder, "n.csv", [(":LABEL", "code:ID", "name"), *nodes]),
        "edges": table(folder, "e.csv", [(":START_ID", ":TYPE", ":END_ID", "year:int"), *edges]),
    }


def biocypher(folder, nodes, edges):
    for kind in ("Chemical", "Disease"):
        write(folder, f"{kind}-header.csv", ":ID;name;:LABEL")
        rows = (f"{i};'{name.replace(chr(39), 2 * chr(39))}';'Entity|{k}'\n" for k, i, name in nodes if k == kind)
        write(folder, f"{kind}-part000.csv", "".join(rows))
    write(folder, "Link-header.csv", ":START_ID;:TYPE;:END_ID;year:long")
    for part in range(2):
        table(folder, f"Link-part00{part}.csv", edges[part::2], delimiter=";")
    write(folder, "neo4j-admin-import-call.sh", "bin/neo4j-admin")
    return {"edges": folder}


def apoc(folder, nodes, edges):
    number = {node[1]: position for position, node in enumerate(nodes)}
    rows = [("_id", "_labels", "id", "name", "_start", "_end", "_type", "year")]
    rows += [(number[i], f":{kind}", i, name, "", "", "", "") for kind, i, name in nodes]
    rows += [("", "", "", "", number[s], number[t], relation, year) for s, relation, t, year in edges]
    return {"edges": table(folder, "export.csv", rows)}


def kgx_records(nodes, edges):
    return {
        "nodes": [{"id": i, "name": name, "category": ["biolink:NamedThing", f"biolink:{k}"]} for k, i, name in nodes],
        "edges": [{"subject": s, "predicate": f"biolink:{r}", "object": t, "year": y} for s, r, t, y in edges],
    }


def kgx_lines(folder, nodes, edges):
    parts = kgx_records(nodes, edges).items()
    return {name: write(folder, f"{name}.jsonl", "\n".join(map(json.dumps, records))) for name, records in parts}


def kgx_json(folder, nodes, edges):
    return {"edges": write(folder, "graph.json", json.dumps(kgx_records(nodes, edges)))}


def kgx_tsv(folder, nodes, edges):
    for name, records in kgx_records(nodes, edges).items():
        rows = [["|".join(v) if isinstance(v, list) else v for v in record.values()] for record in records]
        table(folder, f"kg_{name}.tsv", [list(records[0]), *rows], delimiter="\t")
    return {"edges": folder}


def primekg(folder, nodes, edges):
    node = {i: (position, i, kind, name, "DB") for position, (kind, i, name) in enumerate(nodes)}
    header = ["relation", "year"] + [f"{e}_{part}" for e in "xy" for part in ("index", "id", "type", "name", "source")]
    rows = [(r, year, *node[x], *node[y]) for s, r, t, year in edges for x, y in ((s, t), (t, s))]
    return {"edges": table(folder, "kg.csv", [header, *rows])}


def graphml(folder, nodes, edges):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((i, {"kind": kind, "name": name}) for kind, i, name in nodes)
    graph.add_edges_from((s, t, {"relation": relation, "year": year}) for s, relation, t, year in edges)
    nx.write_graphml_xml(graph, folder / "graph.graphml")
    return {"edges": folder / "graph.graphml"}


def ctd(folder, nodes, edges):
    name = {i: name for _, i, name in nodes}
    top = "# A report\n#\n# ChemicalName,ChemicalID,DiseaseName,DiseaseID,DirectEvidence,year\n#\n"
    return {"edges": table(folder, "CTD.csv", [(name[s], s, name[t], t, r, year) for s, r, t, year in edges], top)}


def obo(folder, nodes, edges):
    text = ""
    for kind, i, name in nodes:
        text += f"[Term]\nid: {i}\nname: {name}\nnamespace: {kind.lower()}\n"
        text += "".join(f"relationship: {relation} {t} ! a term\n" for s, relation, t, _ in edges if s == i)
    return {"edges": write(folder, "graph.obo", text)}


def turtle(folder, nodes, edges):
    label = "<http://www.w3.org/2000/01/rdf-schema#label>"
    lines = [f"<{i}> a <http://x/{kind}> ; {label} {json.dumps(name)} ." for kind, i, name in nodes]
    lines += [f"<{s}> <http://x/{relation}> <{t}> ." for s, relation, t, _ in edges]
    return {"edges": write(folder, "graph.ttl", "\n".join(lines))}


def edges_alone(name, row, top="", delimiter="\t"):
    def write_edges(folder, nodes, edges):
        file = table(folder, name, [row(*edge) for edge in edges], top, delimiter=delimiter)
        return {"edges": file, "nodes": frames(folder, nodes, edges)["nodes"]}

    return write_edges


def gaf_row(source, relation, target, _):
    return *source.split(":"), "symbol", relation, target, "PMID:1", "IDA", "", "P", "", "", "x", "", "20200101", "Lab"


WRITERS = {
    "csv": saved(".csv", lambda frame, path: frame.to_csv(path)),
    "tsv": saved(".tsv.gz", lambda frame, path: frame.to_csv(path, sep="\t", index=False)),
    "parquet": saved(".parquet", pd.DataFrame.to_parquet),
    "triples": edges_alone("all.txt", lambda *edge: edge[:3]),
    "sif": edges_alone("all.sif", lambda *edge: edge[:3], delimiter=" "),
    "gaf": edges_alone("all.gaf", gaf_row),
    "sssom": edges_alone("all.sssom.tsv", lambda *edge: edge, "# a: b\nsubject_id\tpredicate_id\tobject_id\tyear\n"),
    "hpoa": edges_alone("all.hpoa", lambda *edge: edge, "#date\ndatabase_id\trelation\thpo_id\tyear\n"),
} | {
    writer.__name__: writer
    for writer in (
        frames,
        excel,
        neo4j_admin,
        biocypher,
        apoc,
        kgx_lines,
        kgx_json,
        kgx_tsv,
        primekg,
        graphml,
        ctd,
        obo,
        turtle,
    )
}
WITHOUT_PROPERTIES = ("triples", "sif", "gaf", "obo", "turtle")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("format_", WRITERS)
def test_a_random_graph_reads_back_equal(tmp_path, format_, seed):
    nodes, edges = random_graph(seed)
    graph = read_graph("mine", **WRITERS[format_](tmp_path, nodes, edges))
    assert [(kind.removeprefix("biolink:"), *rest) for kind, *rest in node_list(graph)] == sorted(nodes)
    edges.sort(key=lambda edge: (edge[1], edge[0], edge[2]))
    assert [(s, r.removeprefix("biolink:"), t) for s, r, t in edge_list(graph)] == [edge[:3] for edge in edges]
    if format_ not in WITHOUT_PROPERTIES:
        assert properties(graph.edge_properties)["year"] == [edge[3] for edge in edges]
