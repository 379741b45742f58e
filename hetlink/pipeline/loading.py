"""Reads files, and hands their tables to the database."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database
from hetlink.errors import InputError
from hetlink.loaders import read_graph
from hetlink.loaders.additions import read_additions
from hetlink.loaders.overview import Overview
from hetlink.loaders.user_files import Sources
from hetlink.pipeline import inventory
from hetlink.progress import notice


def load(
    db: Database | None,
    graph: str,
    *,
    source: str | Path | None = None,
    nodes: Sources = None,
    edges: Sources = None,
    train: Sources = None,
    validation: Sources = None,
    test: Sources = None,
    columns: Mapping[str, str] | None = None,
    relation: str | None = None,
    kinds: Sequence[str] = (),
    symmetric: str | Sequence[str] = (),
    directed: str | Sequence[str] = (),
    format: str | None = None,
    sheets: str | Sequence[str] = (),
    encoding: str = "utf-8",
    skip_bad_rows: bool = False,
    dry_run: bool = False,
    replace: bool = False,
    yes: bool | Callable[[str], bool] = False,
) -> GraphRecord | Overview:
    """Load a built-in graph, or your own from files or frames. Loading the same data again changes nothing.

    Args:
        db: An open connection. A dry run needs none.
        graph: `hetionet`, `alshahrani`, `hpo`, or a name for your own.
        source: A built-in graph's file or folder.
        nodes: A file, a folder of parts or a pandas frame, or a list of those. Without it, the nodes are those
            that the edges mention.
        edges: The same, for the edges.
        train: Edges that get the property `fold` = `train`.
        validation: Edges that get `fold` = `validation`.
        test: Edges that get `fold` = `test`.
        columns: The header, or the number from 1, of each role's column. An empty one says that none has the role.
        relation: The relation of edges whose file names none.
        kinds: The kind of the sources and that of the targets, for edges whose file names none.
        symmetric: Relations that have no direction, though each pair is listed once.
        directed: Relations to keep as listed, though most of their edges are mutual.
        format: The files' format, where their suffix and header do not tell it.
        sheets: The sheets of a workbook to read.
        encoding: That of text files.
        skip_bad_rows: Load the rest of files that have faulty rows.
        dry_run: Read and check the files, but load nothing.
        replace: Replace a graph of this name. Its runs, and what you added to it, are kept.
        yes: Replace even if that deletes most of the graph. A function is told what would go, and decides.

    Returns:
        The graph's record or, of a dry run, an `Overview` of the kinds, relations, properties and rows left out.

    Example:
        >>> edges = pd.DataFrame({"source": ["aspirin"], "relation": ["treats"], "target": ["fever"], "year": [1899]})
        >>> hetlink.load(None, "mine", edges=edges, dry_run=True).edge_properties
        {'year': 'integer'}
        >>> hetlink.load(db, "mine", edges=edges, kinds=["Drug", "Disease"])
    """
    name = inventory.checked_name(graph)
    if db is None and not dry_run:
        raise InputError("Only a dry run needs no database. Pass one from `hetlink.connect()`, or dry_run=True.")
    tables = read_graph(
        name,
        source=source,
        nodes=nodes,
        edges=edges,
        folds={"train": train, "validation": validation, "test": test},
        columns=columns,
        relation=relation,
        kinds=kinds,
        symmetric=symmetric,
        directed=directed,
        format=format,
        sheets=sheets,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )
    overview = Overview.of(tables)
    if db is None or dry_run:
        return overview
    record = inventory.import_tables(db, name, tables, replace, confirm=yes if callable(yes) else lambda loss: yes)
    notice("\n".join(overview.in_short()))
    return record


def add(
    db: Database,
    graph: str,
    *,
    nodes: Sources = None,
    edges: Sources = None,
    columns: Mapping[str, str] | None = None,
    relation: str | None = None,
    kinds: Sequence[str] = (),
    symmetric: str | Sequence[str] = (),
    directed: str | Sequence[str] = (),
    format: str | None = None,
    sheets: str | Sequence[str] = (),
    encoding: str = "utf-8",
    skip_bad_rows: bool = False,
    dry_run: bool = False,
) -> GraphRecord | Overview:
    """Add nodes, edges and properties to a loaded graph. They are yours, and outlast `load(replace=True)`.

    A node may be called by its identifier, by `Kind::identifier` or by a name that only it has, and a relation by
    its verb, abbreviation or type. The options that are not listed here are those of `load`.

    Args:
        db: An open connection.
        graph: A loaded graph, or a built-in one.
        nodes: New nodes, or properties to set on present ones. With it, every new node must be listed there.
        edges: New edges, or properties to set on present ones.
        dry_run: Resolve the files against the graph, but add nothing.

    Returns:
        The graph's record or, of a dry run, an `Overview` of what the files name.

    Example:
        >>> edges = pd.DataFrame({"source": ["Metformin"], "relation": ["binds"], "target": ["Gene::2157"]})
        >>> hetlink.add(db, "hetionet", edges=edges)
    """
    tables = read_additions(
        inventory.stored_tables(db, graph),
        nodes=nodes,
        edges=edges,
        columns=columns,
        relation=relation,
        kinds=kinds,
        symmetric=symmetric,
        directed=directed,
        format=format,
        sheets=sheets,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )
    overview = Overview.of(tables)
    if dry_run:
        return overview
    record = inventory.add_tables(db, graph, tables)
    for line in overview.remarks():
        notice(line)
    return record
