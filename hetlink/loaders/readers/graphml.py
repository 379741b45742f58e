"""GraphML, as NetworkX, igraph, Cytoscape, Gephi, yEd and APOC write it.

It is read as a stream. NetworkX would hold the whole document, and refuses edges of mixed direction.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, iterparse

from hetlink.errors import InputError
from hetlink.loaders.files import open_bytes
from hetlink.loaders.readers.neo4j_csv import label_kinds
from hetlink.loaders.readers.plain import edge_rows, node_rows
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import Contents
from hetlink.loaders.sheet_sources import record_sheet
from hetlink.loaders.text_columns import matches

_TYPES: dict[str, Callable[[str], Any]] = {
    "boolean": lambda text: text.casefold() in ("true", "1"),
    "int": int,
    "long": int,
    "float": float,
    "double": float,
}
# The elements' own attributes, under names that no key has. They come first in each record.
_ID, _SOURCE, _TARGET, _UNDIRECTED = "<node>", "<source>", "<target>", "<undirected>"


class Key(NamedTuple):
    name: str
    convert: Callable[[str], Any] = str


def read_graphml(path: Path, reading: Reading) -> Contents:
    node_records: list[dict[str, Any]] = []
    edge_records = _edge_records(path, node_records)
    if not (first := next(edge_records, None)):
        raise InputError(f"{path} has no edges.")
    sheet = record_sheet(str(path), enumerate(chain([first], edge_records), 1), "edge")
    edges = edge_rows(sheet, reading, {"source": "1", "target": "2"}, ask=True, ignore=[2])
    edges = edges.assign(undirected=matches(sheet.text(2).loc[edges.frame.index], "true"))
    if not node_records:
        return Contents([edges])

    sheet = record_sheet(str(path), enumerate(node_records, 1), "node")
    # igraph numbers its nodes n0, n1, ... and keeps their identifiers under a key.
    usual = {"id": str([*sheet.identifying_columns(), 0][0] + 1)} | ({} if "name" in sheet.names else {"name": "label"})
    nodes = node_rows(sheet, reading, usual, ignore=[0])
    nodes = nodes.assign(key=sheet.text(0).loc[nodes.frame.index].array)
    return Contents([edges], [label_kinds(nodes) if "kind" in nodes.frame else nodes])


def _edge_records(path: Path, nodes: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Each edge's attributes and data. Those of the nodes are added to `nodes` on the way."""
    keys: dict[str, Key] = {}
    defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}}
    graphs: list[Element] = []
    with open_bytes(path) as stream:
        for event, element in iterparse(stream, ("start", "end")):
            tag, get = _tag(element), element.get
            if tag == "graph":
                graphs = [*graphs, element] if event == "start" else graphs[:-1]
            elif event == "start":
                continue
            elif tag == "key":
                name = get("attr.name") or ("label" if get("yfiles.type") else get("id"))
                key = keys[get("id")] = Key(name, _TYPES.get(get("attr.type"), str))
                for scope, values in defaults.items():
                    if get("for", "all") in (scope, "all") and (default := element.findtext("{*}default")):
                        values[name] = key.convert(default.strip())
            elif tag == "hyperedge":
                raise InputError(f"{path} has a hyperedge. hetlink reads edges between two nodes.")
            elif tag in defaults and graphs:
                data = defaults[tag] | _data(element, keys)
                if tag == "node":
                    nodes.append({_ID: get("id")} | data)
                else:
                    default = "false" if graphs[-1].get("edgedefault") == "undirected" else "true"
                    undirected = get("directed", default) in ("false", "0")
                    yield {_SOURCE: get("source"), _TARGET: get("target"), _UNDIRECTED: undirected} | data
                del graphs[-1][:]  # so that memory does not grow with the document


def _data(element: Element, keys: dict[str, Key]) -> dict[str, Any]:
    data = {name: element.get(name) for name in ("labels", "label") if element.get(name)}  # APOC's own attributes
    for child in element:
        if _tag(child) == "data":
            key = keys.get(child.get("key", "")) or Key(child.get("key", ""))
            drawn = (
                child.findtext(".//{*}NodeLabel") or child.findtext(".//{*}EdgeLabel") if len(child) else None
            )  # yEd
            if text := (drawn or child.text or "").strip():
                data[key.name] = key.convert(text)
    return data


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
