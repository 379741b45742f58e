"""Any set of a graph's relations in memory."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from hetlink.cypher.fingerprint import fingerprint_of, kinds_of
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.templates import statement
from hetlink.errors import InputError, near_matches
from hetlink.graph.in_memory import Graph
from hetlink.schema import Relation


def export_graph(
    graph: StoredGraph,
    relations: Sequence[Relation],
    node_attributes: Sequence[str] = (),
    edge_attributes: Sequence[str] = (),
) -> Graph:
    """The relations' known edges and every node of the kinds that they join, with these properties.

    Methods draw their random numbers in the order of the kinds and relations. That order follows their content, so
    renaming one changes no result.
    """
    fingerprint = fingerprint_of(graph, relations, node_attributes, edge_attributes)
    data = Graph(graph_name=graph.record.name, fingerprint=fingerprint)
    kinds = sorted(kinds_of(relations), key=lambda kind: list(map(str, graph.nodes(kind).identifiers)))
    for kind in kinds:
        nodes = graph.nodes(kind)
        data[kind].update({"num_nodes": len(nodes.ids), "identifier": nodes.identifiers, "name": nodes.names})
        data[kind].synonyms = nodes.synonyms
        data[kind].attributes = _attributes(node_attributes, partial(graph.node_values, kind))

    def content(relation: Relation) -> tuple[int, ...]:
        edges = graph.edges(relation)
        return kinds.index(relation.source), kinds.index(relation.target), -edges.size, zlib.crc32(edges.tobytes())

    for relation in sorted(relations, key=content):
        store = data[relation.edge_type]
        store.edge_index = graph.edges(relation)
        store.update({"verb": relation.verb, "symmetric": relation.symmetric, "hierarchy": relation.hierarchy})
        store.attributes = _attributes(edge_attributes, partial(graph.edge_values, relation))
    _check_present(graph, "node", node_attributes, data.node_stores)
    _check_present(graph, "edge", edge_attributes, data.edge_stores)
    return data


def _attributes(names: Sequence[str], values_of: Callable[[str], list[Any]]) -> dict[str, list[Any]] | None:
    """The properties that some node or edge has, with None in their gaps. A store keeps nothing for None."""
    columns = {name: values_of(name) for name in names}
    return {name: values for name, values in columns.items() if any(value is not None for value in values)} or None


def _check_present(graph: StoredGraph, noun: str, names: Sequence[str], stores: Sequence[Any]) -> None:
    for name in names:
        if not any(name in store.get("attributes", {}) for store in stores):
            others = set(graph.db.read(statement("property_keys"))[0]["keys"]) - {name}
            raise InputError(f"No {noun} of {graph.record.name} has the property {name!r}.{near_matches(name, others)}")
