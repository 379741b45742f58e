"""Reads files, and hands their tables to the database."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database
from hetlink.loaders import read_graph
from hetlink.pipeline.inventory import checked_name, import_tables


def load(
    db: Database,
    graph: str,
    *,
    source: str | Path | None = None,
    nodes: str | Path | None = None,
    edges: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    symmetric: Sequence[str] = (),
    directed: Sequence[str] = (),
    replace: bool = False,
) -> GraphRecord:
    """Load a built-in graph, or a user's own from files. Loading the same data again changes nothing."""
    name = checked_name(graph)
    tables = read_graph(
        name,
        source=Path(source) if source else None,
        nodes=Path(nodes) if nodes else None,
        edges=Path(edges) if edges else None,
        columns=columns,
        symmetric=symmetric,
        directed=directed,
    )
    return import_tables(db, name, tables, replace)
