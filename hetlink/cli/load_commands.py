"""Commands that read a graph from files."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import hetlink
from hetlink.cli import arguments as opt

app = typer.Typer()


@app.command()
def load(
    graph: opt.Graph,
    source: Annotated[Path | None, Option(help="A built-in graph's file or folder.")] = None,
    nodes: Annotated[Path | None, Option(help="A table of nodes.")] = None,
    edges: Annotated[Path | None, Option(help="A table of edges, or an RDF file.")] = None,
    column: Annotated[list[str] | None, Option(help="Name a column: ROLE=HEADER.")] = None,
    symmetric: opt.Symmetric = None,
    directed: opt.Directed = None,
    replace: Annotated[bool, Option("--replace", help="Replace a graph of this name. Its runs are kept.")] = False,
) -> None:
    """Load a built-in graph, or your own from files."""
    with hetlink.connect() as db:
        hetlink.load(
            db,
            graph,
            source=source,
            nodes=nodes,
            edges=edges,
            columns=opt.assignments(column),
            symmetric=opt.names(symmetric),
            directed=opt.names(directed),
            replace=replace,
        )
