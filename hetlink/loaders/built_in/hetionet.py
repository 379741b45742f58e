"""Hetionet v1.0, with the labels, types and identifiers of its official Neo4j database."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hetlink import folders
from hetlink.download import download
from hetlink.errors import InputError
from hetlink.loaders.build import build
from hetlink.loaders.files import data_folder, find_file, open_bytes, plain_name
from hetlink.loaders.properties import from_records
from hetlink.loaders.readers.plain import named_columns
from hetlink.loaders.reading import Reading, refuse
from hetlink.loaders.rows import ENDS, PROPERTY, Rows
from hetlink.loaders.tables import GraphTables
from hetlink.loaders.text_columns import distinct
from hetlink.progress import track
from hetlink.schema import Relation

URL = "https://github.com/hetio/hetionet/raw/main/hetnet/tsv/"
SHA256 = {
    "hetionet-v1.0-nodes.tsv": "3ad9eb86c031df8bc7d5efefa6edc93562182eb9a6a71e5129d3f18b9d42c50e",
    "hetionet-v1.0-edges.sif.gz": "611f0411ac666be4e0270e54bbca67407e14720bfc3099311f0f5eec25c5a947",
}

NODE_COUNT = 47_031
_METAEDGES = [
    ("AdG", "Anatomy", "downregulates", "Gene", 102_240),
    ("AeG", "Anatomy", "expresses", "Gene", 526_407),
    ("AuG", "Anatomy", "upregulates", "Gene", 97_848),
    ("CbG", "Compound", "binds", "Gene", 11_571),
    ("CcSE", "Compound", "causes", "SideEffect", 138_944),
    ("CdG", "Compound", "downregulates", "Gene", 21_102),
    ("CpD", "Compound", "palliates", "Disease", 390),
    ("CrC", "Compound", "resembles", "Compound", 6_486),
    ("CtD", "Compound", "treats", "Disease", 755),
    ("CuG", "Compound", "upregulates", "Gene", 18_756),
    ("DaG", "Disease", "associates", "Gene", 12_623),
    ("DdG", "Disease", "downregulates", "Gene", 7_623),
    ("DlA", "Disease", "localizes", "Anatomy", 3_602),
    ("DpS", "Disease", "presents", "Symptom", 3_357),
    ("DrD", "Disease", "resembles", "Disease", 543),
    ("DuG", "Disease", "upregulates", "Gene", 7_731),
    ("GcG", "Gene", "covaries", "Gene", 61_690),
    ("GiG", "Gene", "interacts", "Gene", 147_164),
    ("GpBP", "Gene", "participates", "BiologicalProcess", 559_504),
    ("GpCC", "Gene", "participates", "CellularComponent", 73_566),
    ("GpMF", "Gene", "participates", "MolecularFunction", 97_222),
    ("GpPW", "Gene", "participates", "Pathway", 84_372),
    ("Gr>G", "Gene", "regulates", "Gene", 265_672),
    ("PCiC", "PharmacologicClass", "includes", "Compound", 1_029),
]
EDGE_COUNTS = {short: count for short, *_, count in _METAEDGES}
RELATIONS = {
    short: Relation(
        source,
        f"{verb.upper()}_{short.replace('>', '')}",
        target,
        verb,
        short,
        symmetric=source == target and ">" not in short,
    )
    for short, source, verb, target, _ in _METAEDGES
}


def read_hetionet(source: Path | None, nodes: Path | None, edges: Path | None, reading: Reading) -> GraphTables:
    """Read the files named, else those in `source` or HETLINK_DATA, else a download."""
    if source and not source.is_dir() and plain_name(source).suffix == ".json":
        return _graph(*_read_json(source), reading)
    if source and source.is_file():
        nodes, edges = (source, edges) if "nodes" in source.name else (nodes, source)
        source = None
    if not (nodes and edges):
        given = nodes or edges
        folder = source or (given.parent if given else data_folder("hetionet")) or _download()
        nodes = nodes or find_file(folder, "*nodes.tsv")
        edges = edges or find_file(folder, "*edges.sif")
        if not (nodes and edges):
            if not given and (document := find_file(folder, "hetionet.json", "hetionet-v?.?.json")):
                return _graph(*_read_json(document), reading)
            missing = [name for name, path in zip(SHA256, (nodes, edges), strict=True) if not path]
            raise InputError(f"{folder} lacks {' and '.join(missing)}. Download from {URL}")
    return _graph(*_read_pair(nodes, edges, reading), reading)


def _download() -> Path:
    folder = folders.cache() / "hetionet"
    for name, sha256 in track(SHA256.items(), "Fetching Hetionet"):
        download(URL + name, sha256, folder / name)
    return folder


def _read_pair(node_file: Path, edge_file: Path, reading: Reading) -> tuple[Rows, Rows]:
    nodes = named_columns(node_file, reading, key="id", name="name", kind="kind")
    frame = nodes.frame.astype(str)
    identifier = frame.key.str.replace(r"^[^:]*::", "", regex=True)
    refuse(nodes, frame.key != frame.kind + "::" + identifier, "the id {key!r} should start with '{kind}::'")
    edges = named_columns(edge_file, reading, source="source", relation="metaedge", target="target")
    return nodes.having(frame.assign(identifier=identifier)), edges


def _read_json(path: Path) -> tuple[Rows, Rows]:
    by_words = {(r.source, r.verb, r.target): short for short, r in RELATIONS.items()}
    with open_bytes(path) as stream:
        document = json.load(stream)
    try:
        nodes = [
            (f"{n['kind']}::{n['identifier']}", n["kind"], str(n["identifier"]), n["name"]) for n in document["nodes"]
        ]
        node_data, edge_data = (_properties(document[part]) for part in ("nodes", "edges"))
        edges = []
        for edge in document.pop("edges"):
            ends = [edge["source_id"], edge["target_id"]]
            if edge.get("direction") == "backward":
                ends.reverse()
            (source_kind, source), (target_kind, target) = ends
            words = source_kind.replace(" ", ""), edge["kind"], target_kind.replace(" ", "")
            relation = by_words.get(words) or " ".join(words)
            edges.append((f"{source_kind}::{source}", relation, f"{target_kind}::{target}"))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a hetnet in Hetionet's JSON format: {error!r}.") from error
    node_frame = pd.DataFrame(nodes, columns=["key", "kind", "identifier", "name"]).fillna({"name": ""}).join(node_data)
    edge_frame = pd.DataFrame(edges, columns=["source", "relation", "target"]).join(edge_data)
    node_frame.index += 1
    edge_frame.index += 1
    return Rows(node_frame, str(path), "node"), Rows(edge_frame, str(path), "edge")


def _properties(items: list[dict[str, Any]]) -> pd.DataFrame:
    data = from_records([item.get("data") or {} for item in items])
    return data.rename(columns={"identifier": "other_identifier", "name": "other_name"}).add_prefix(PROPERTY)


def _graph(nodes: Rows, edges: Rows, reading: Reading) -> GraphTables:
    nodes = nodes.having(nodes.frame.assign(kind=nodes.frame.kind.str.replace(" ", "")))
    # Another spelling of a number would give two genes one integer.
    refuse(
        nodes,
        (nodes.frame.kind == "Gene") & ~nodes.frame.identifier.str.fullmatch(r"0|[1-9][0-9]{0,17}"),
        "the gene identifier {identifier!r} is not an Entrez number",
    )
    codes, used = distinct(edges.frame[["relation"]])
    refuse(edges.having(used), ~used.relation.isin(RELATIONS), "{relation!r} is not one of Hetionet's 24 metaedges")
    kinds = {
        f"{end}_kind": pd.Categorical([getattr(RELATIONS[short], end) for short in used.relation])[codes]
        for end in ENDS
    }
    graph = build(
        [nodes], [edges.assign(**kinds)], lambda found, _: [RELATIONS[relation.type] for relation in found], reading
    )
    _check_complete(graph, Path(nodes.file), Path(edges.file))
    identifier = graph.nodes.identifier.astype(object)
    genes = graph.nodes.kind == "Gene"
    identifier[genes] = np.array([int(text) for text in identifier[genes]], object)
    return replace(graph, nodes=graph.nodes.assign(identifier=identifier))


def _check_complete(graph: GraphTables, node_file: Path, edge_file: Path) -> None:
    """Refuse files that were cut short, which only their counts can show."""
    sizes = np.bincount(graph.edges.relation)
    counts = {r.abbreviation: int(size) for r, size in zip(graph.relations, sizes, strict=True)}
    if counts == EDGE_COUNTS and len(graph.nodes) < NODE_COUNT:
        raise InputError(f"{node_file} is truncated: it has {len(graph.nodes):,} of {NODE_COUNT:,} nodes.")
    if listing := find_file(edge_file.parent, "metaedges.tsv"):
        rows = named_columns(listing, Reading(), metaedge="abbreviation", edges="edges")
        refuse(rows, ~rows.frame.edges.astype(str).str.fullmatch("[0-9]+"), "{edges!r} is not a count")
        expected, authority = {short: int(count) for short, count in rows.frame.to_numpy()}, str(listing)
    elif len(graph.nodes) == NODE_COUNT:
        expected, authority = EDGE_COUNTS, "Hetionet v1.0"
    else:
        return
    for short in RELATIONS:
        if counts.get(short, 0) != expected.get(short, 0):
            raise InputError(
                f"{edge_file} is truncated or changed: it has {counts.get(short, 0):,} {short} edges, and "
                f"{authority} has {expected.get(short, 0):,}. If you changed it on purpose, put a "
                "metaedges.tsv with your own counts beside it, or load it under another name with --edges."
            )
    if edge_file.suffix == ".sif":
        with open_bytes(edge_file) as stream:
            stream.seek(-1, 2)
            if stream.read() not in b"\r\n":
                raise InputError(f"{edge_file} may be truncated: its last line has no line break.")
