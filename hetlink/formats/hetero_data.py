"""PyG's `HeteroData` as nested dicts: a table for each store's lists, and its tensors and flags as they are."""

from collections.abc import Mapping
from typing import Any

from torch_geometric.data import HeteroData

from hetlink.formats.parquet_columns import pack_table, unpack_table

WHOLE_GRAPH = "_global_store"  # PyG's key for what belongs to no kind or relation


def graph_tree(stores: Mapping[Any, Mapping[str, Any]]) -> dict[str, Any]:
    """From `HeteroData.to_dict()`, in which a kind's key is its name and a relation's is a tuple."""
    return {
        "values": dict(stores.get(WHOLE_GRAPH, {})),
        "stores": {key: _store_tree(store) for key, store in stores.items() if key != WHOLE_GRAPH},
    }


def graph_from_tree(tree: Mapping[str, Any]) -> HeteroData:
    graph = HeteroData()
    for name, value in tree["values"].items():
        setattr(graph, name, value)
    for key, store in tree["stores"].items():
        graph[key].update(store["values"])
        if "table" in store:
            graph[key].update(unpack_table(store["table"]))
        if "attributes" in store:
            graph[key].attributes = unpack_table(store["attributes"])
    return graph


def _store_tree(store: Mapping[str, Any]) -> dict[str, Any]:
    columns = {name: value for name, value in store.items() if isinstance(value, list)}
    tree: dict[str, Any] = {"values": {name: store[name] for name in store if name not in (*columns, "attributes")}}
    if columns:
        tree["table"] = pack_table(columns)
    if "attributes" in store:
        tree["attributes"] = pack_table(store["attributes"])
    return tree
