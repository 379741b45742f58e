"""A graph as nested dicts: a table for each store's lists, and its arrays and flags as they are."""

from collections.abc import Mapping
from typing import Any

from hetlink.formats.parquet_columns import PackedColumn, pack_table, packed_columns, unpack_table
from hetlink.graph.in_memory import Graph


def graph_tree(graph: Graph) -> dict[str, Any]:
    return {"values": dict(graph.values), "stores": {key: _store_tree(store) for key, store in graph.stores.items()}}


def graph_from_tree(tree: Mapping[str, Any]) -> Graph:
    graph = Graph(**tree["values"])
    for key, store in tree["stores"].items():
        graph[key].update(store["values"])
        if "table" in store:
            graph[key].update(packed_columns(store["table"]))
        if "attributes" in store:
            graph[key].attributes = unpack_table(store["attributes"])
    return graph


def _store_tree(store: Mapping[str, Any]) -> dict[str, Any]:
    columns = {name: value for name, value in store.items() if isinstance(value, list | PackedColumn)}
    tree: dict[str, Any] = {"values": {name: store[name] for name in store if name not in (*columns, "attributes")}}
    if columns:
        tree["table"] = pack_table(columns)
    if "attributes" in store:
        tree["attributes"] = pack_table(store["attributes"])
    return tree
