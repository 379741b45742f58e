"""Files in, one checked node table and edge table out. Loaders know no database."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hetlink.errors import InputError, near_matches
from hetlink.loaders.built_in.alshahrani import read_alshahrani
from hetlink.loaders.built_in.hetionet import read_hetionet
from hetlink.loaders.built_in.hpo import read_hpo
from hetlink.loaders.own import read_own
from hetlink.loaders.pairs import denied_pairs, read_names, read_pairs
from hetlink.loaders.reading import Reading
from hetlink.loaders.tables import GraphTables
from hetlink.loaders.user_files import Sources, listed
from hetlink.progress import working

__all__ = ["BUILT_IN", "GraphTables", "denied_pairs", "read_graph", "read_names", "read_pairs"]

BUILT_IN = ("hetionet", "alshahrani", "hpo")
_FOR_OWN_GRAPHS = ("columns", "symmetric", "directed", "relation", "kinds", "format", "sheets")


@working("Reading the files")
def read_graph(
    name: str,
    *,
    source: str | Path | None = None,
    nodes: Sources = None,
    edges: Sources = None,
    folds: Mapping[str, Sources] = {},
    **options: Any,
) -> GraphTables:
    """Read a built-in graph, or under any other name the user's own.

    `folds` has the edges of each fold by its name. `hetlink.load` describes the rest; `options` are those of `Reading`.
    """
    reading, graph = Reading(**options), name.casefold()
    folds = {fold: sources for fold, sources in folds.items() if listed(sources)}
    if graph not in BUILT_IN:
        if not (listed(edges) or folds) or source:
            raise InputError(
                f"{name!r} is not a built-in graph ({', '.join(BUILT_IN)}).{near_matches(name, BUILT_IN)} "
                "Load your own with `hetlink load NAME --edges FILE [--nodes FILE]`, without --source."
            )
        return read_own(nodes, edges, folds, reading)
    if given := [*folds, *(option for option in _FOR_OWN_GRAPHS if options.get(option))]:
        raise InputError(
            f"{graph} is built in, and {given[0]!r} is for your own graphs. Load the files under another name."
        )
    folder, node_file, edge_file = (_one_path(graph, sources) for sources in (source, nodes, edges))
    if graph == "hpo":
        if node_file or edge_file:
            raise InputError("hpo is read from a folder of HPO release files. Pass it with --source.")
        return read_hpo(folder, reading)
    return (read_hetionet if graph == "hetionet" else read_alshahrani)(folder, node_file, edge_file, reading)


def _one_path(graph: str, sources: Sources) -> Path | None:
    paths = [source for source in listed(sources) if isinstance(source, Path)]
    if len(listed(sources)) > len(paths[:1]):
        raise InputError(f"{graph} is built in and is read from its own files. Extend it with `hetlink add`.")
    return paths[0] if paths else None
