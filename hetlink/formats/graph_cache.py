"""A copy of each graph that `shortlist` or `explain` has read, which opens far sooner than Neo4j exports it."""

from collections.abc import Callable
from contextlib import suppress

from hetlink.errors import InputError
from hetlink.folders import graph_copy_path
from hetlink.formats.container import Tree, read_file, write_file
from hetlink.formats.graph_tree import graph_from_tree, graph_tree
from hetlink.graph.in_memory import Graph

NOUN = "copy of a graph"


def cached_graph(name: str, state: str, export: Callable[[], Graph]) -> Graph:
    """The copy, if it was made in this `state` of the database. One that is damaged counts as absent."""

    def if_current(tree: Tree) -> Graph | None:
        return graph_from_tree(tree["graph"]) if tree["state"] == state else None

    with suppress(InputError, OSError):
        if graph := read_file(graph_copy_path(name), NOUN, if_current):
            return graph
    graph = export()
    with suppress(InputError):  # it only saves time
        write_file(graph_copy_path(name), NOUN, {"state": state, "graph": graph_tree(graph)})
    return graph
