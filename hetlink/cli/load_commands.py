"""Commands that read a graph, or more of one, from files."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

import hetlink
from hetlink.cli import arguments as opt
from hetlink.cli.output import print_frame, print_json, print_rows

if TYPE_CHECKING:
    from hetlink.loaders.overview import Overview

app = typer.Typer()

Nodes = Annotated[list[Path] | None, Option(help="A file of nodes, or a folder of parts. Can be repeated.")]
Edges = Annotated[list[Path] | None, Option(help="A file of edges, or a folder of parts. Can be repeated.")]
Fold = Annotated[list[Path] | None, Option(help="Edges that get this as their property `fold`.")]
Columns = Annotated[list[str] | None, Option(help="Name a column: ROLE=HEADER or ROLE=NUMBER.")]
EdgeRelation = Annotated[str | None, Option(help="The relation of edges whose file names none.")]
Kinds = Annotated[list[str] | None, Option(help="SOURCE,TARGET: the kinds of the ends, if the file names none.")]
FileFormat = Annotated[
    str | None,
    Option(
        "--format",
        help="Where suffix and header do not tell it: table, triples, neo4j, apoc, kgx, primekg, sssom, hpoa, ctd, "
        "sif, graphml, gaf, obo, rdf, excel, parquet, json or jsonl.",
    ),
]
Sheets = Annotated[list[str] | None, Option(help="A workbook's sheet to read. Can be repeated.")]
Encoding = Annotated[str, Option(help="That of text files, such as cp1252 or utf-16.")]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Load the rest of files that have faulty rows.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what the files hold, and change nothing.")]
DryJson = Annotated[bool, Option("--json", help="With --dry-run, print one JSON object.")]


@app.command()
def load(
    graph: opt.Graph,
    source: Annotated[Path | None, Option(help="A built-in graph's file or folder.")] = None,
    nodes: Nodes = None,
    edges: Edges = None,
    train: Fold = None,
    validation: Fold = None,
    test: Fold = None,
    column: Columns = None,
    relation: EdgeRelation = None,
    kinds: Kinds = None,
    symmetric: opt.Symmetric = None,
    directed: opt.Directed = None,
    format_: FileFormat = None,
    sheet: Sheets = None,
    encoding: Encoding = "utf-8",
    skip_bad_rows: SkipBadRows = False,
    dry_run: DryRun = False,
    as_json: DryJson = False,
    replace: Annotated[bool, Option("--replace", help="Replace a graph of this name. Its runs are kept.")] = False,
    yes: Annotated[bool, Option("--yes", help="Replace even if that deletes most of the graph.")] = False,
) -> None:
    """Load a built-in graph, or your own from files."""
    _check_json(as_json, dry_run)
    with nullcontext() if dry_run else hetlink.connect() as db:
        result = hetlink.load(
            db,
            graph,
            source=source,
            nodes=nodes,
            edges=edges,
            train=train,
            validation=validation,
            test=test,
            columns=opt.assignments(column),
            relation=relation,
            kinds=opt.names(kinds),
            symmetric=opt.names(symmetric),
            directed=opt.names(directed),
            format=format_,
            sheets=sheet or (),
            encoding=encoding,
            skip_bad_rows=skip_bad_rows,
            dry_run=dry_run,
            replace=replace,
            yes=yes or _ask,
        )
    if isinstance(result, hetlink.Overview):
        _show(result, "Would load", as_json)


@app.command()
def add(
    graph: opt.Graph,
    nodes: Nodes = None,
    edges: Edges = None,
    column: Columns = None,
    relation: EdgeRelation = None,
    kinds: Kinds = None,
    symmetric: opt.Symmetric = None,
    directed: opt.Directed = None,
    format_: FileFormat = None,
    sheet: Sheets = None,
    encoding: Encoding = "utf-8",
    skip_bad_rows: SkipBadRows = False,
    dry_run: DryRun = False,
    as_json: DryJson = False,
) -> None:
    """Add nodes, edges and attributes to a loaded graph. They outlast `load --replace`."""
    _check_json(as_json, dry_run)
    with hetlink.connect() as db:
        result = hetlink.add(
            db,
            graph,
            nodes=nodes,
            edges=edges,
            columns=opt.assignments(column),
            relation=relation,
            kinds=opt.names(kinds),
            symmetric=opt.names(symmetric),
            directed=opt.names(directed),
            format=format_,
            sheets=sheet or (),
            encoding=encoding,
            skip_bad_rows=skip_bad_rows,
            dry_run=dry_run,
        )
    if isinstance(result, hetlink.Overview):
        _show(result, "Would add or update", as_json)


def _check_json(as_json: bool, dry_run: bool) -> None:
    if as_json and not dry_run:
        raise typer.BadParameter("--json goes with --dry-run.")


def _ask(loss: str) -> bool:
    return sys.stdin.isatty() and typer.confirm(f"{loss} Go on?", err=True)


def _show(overview: "Overview", action: str, as_json: bool) -> None:
    if as_json:
        print_json(overview.to_dict())
        return
    print(f"{action} {overview.size()}.\n")
    print_rows(["kind", "nodes"], list(overview.kinds.items()))
    print()
    print_frame(overview.relations)
    print()
    for file, roles in overview.columns.items():
        print(f"Columns of {file}: {', '.join(f'{role} = {header}' for role, header in roles.items())}.")
    for line in overview.remarks():
        print(line)
