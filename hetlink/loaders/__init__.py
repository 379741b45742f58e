"""Files in, one checked node table and edge table out. Loaders know no database."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from hetlink.errors import InputError, near_matches
from hetlink.loaders.alshahrani import read_alshahrani
from hetlink.loaders.hetionet import read_hetionet
from hetlink.loaders.hpo import read_hpo
from hetlink.loaders.own import read_own
from hetlink.loaders.pairs import read_names, read_pairs
from hetlink.loaders.tables import GraphTables

__all__ = ["BUILT_IN", "GraphTables", "read_graph", "read_names", "read_pairs"]

BUILT_IN = ("hetionet", "alshahrani", "hpo")


def read_graph(
    name: str,
    *,
    source: Path | None = None,
    nodes: Path | None = None,
    edges: Path | None = None,
    columns: Mapping[str, str] | None = None,
    symmetric: Sequence[str] = (),
    directed: Sequence[str] = (),
) -> GraphTables:
    """Read a built-in graph, or under any other name the user's own from `edges` and `nodes`.

    `columns` maps a role (`source`, `relation`, `id`, ...) to its header. `symmetric` and `directed` name
    relations whose direction is not to be judged from their edges.
    """
    source, nodes, edges = (Path(path).expanduser() if path else None for path in (source, nodes, edges))
    graph = name.casefold()
    if graph not in BUILT_IN:
        if not edges or source:
            raise InputError(
                f"{name!r} is not a built-in graph ({', '.join(BUILT_IN)}).{near_matches(name, BUILT_IN)} "
                "Load your own with `hetlink load NAME --edges FILE [--nodes FILE]`, without --source."
            )
        return read_own(edges, nodes, columns or {}, symmetric, directed)
    if columns or symmetric or directed:
        raise InputError(f"{graph} is built in: --column, --symmetric and --directed are for your own graphs.")
    if graph == "hpo":
        if nodes or edges:
            raise InputError("hpo is read from a folder of HPO release files. Pass it with --source.")
        return read_hpo(source)
    return (read_hetionet if graph == "hetionet" else read_alshahrani)(source, nodes, edges)
