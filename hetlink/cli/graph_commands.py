"""Commands that bring graphs in, and hand splits and exports out."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import hetlink
from hetlink.cli import arguments as opt
from hetlink.cli.output import print_frame, print_json, print_rows
from hetlink.pipeline.options import TEST_SHARE, VALIDATION_SHARE
from hetlink.progress import notice
from hetlink.spreadsheet import write_csv

app = typer.Typer()


@app.command()
def attach(
    graph: opt.Graph,
    labels: Annotated[list[str], Option("--labels", "--label", help="The nodes' labels: L1,L2.")],
    types: Annotated[list[str], Option("--types", "--type", help="The relationship types: T1,T2.")],
    identifier: Annotated[str, Option(help="The property that identifies a node within its label.")] = "identifier",
    name: Annotated[str, Option(help="The property that holds a node's name.")] = "name",
    symmetric: opt.Symmetric = None,
    directed: opt.Directed = None,
) -> None:
    """Use a graph that is already in Neo4j, without changing it."""
    with hetlink.connect() as db:
        record = hetlink.attach(
            db,
            graph,
            labels=opt.names(labels),
            types=opt.names(types),
            identifier=identifier,
            name=name,
            symmetric=opt.names(symmetric),
            directed=opt.names(directed),
        )
    print_rows(["source", "type", "target", "symmetric"], [[*r.edge_type, r.symmetric] for r in record.relations])


@app.command()
def graphs(format_: opt.Format = "table") -> None:
    """List the graphs in the database, with their relations."""
    with hetlink.connect() as db:
        print_frame(hetlink.graphs(db), format_)


@app.command()
def drop(graph: opt.Graph, yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False) -> None:
    """Delete a graph's runs and, unless it is attached, the graph."""
    if not yes:
        typer.confirm(
            f"Delete {graph}'s runs and, unless it is attached, all its nodes and edges, your own too?",
            abort=True,
            err=True,
        )
    with hetlink.connect() as db:
        hetlink.drop(db, graph)


@app.command("split")
def draw_split(
    graph: opt.Graph,
    relation: opt.Relation,
    seed: opt.Seed = 0,
    split: opt.Split = "random",
    by: opt.By = None,
    test_from: opt.TestFrom = None,
    validation_from: opt.ValidationFrom = None,
    validation: opt.Validation = VALIDATION_SHARE,
    test: opt.Test = TEST_SHARE,
    out: Annotated[Path | None, Option(help="Also write every fold's edges and negatives to this CSV file.")] = None,
    write: opt.Write = True,
    as_json: opt.Json = False,
) -> None:
    """Draw a relation's folds and negatives, and store the held-out edges for Cypher to read."""
    with hetlink.connect() as db:
        drawn = hetlink.split(
            db,
            graph,
            relation,
            seed=seed,
            validation=validation,
            test=test,
            split=split,
            by=by,
            test_from=test_from,
            validation_from=validation_from,
        )
        pairs = drawn.to_frame()
        if out:
            write_csv(pairs, out)
        if write:
            hetlink.write_split(db, drawn)
    counts = pairs.groupby("fold", sort=False)["negative"].agg(edges=lambda n: (~n).sum(), negatives="sum")
    if as_json:
        print_json({"fingerprint": drawn.origin.fingerprint, "seed": seed, "folds": counts.to_dict("index")})
    else:
        print_frame(counts.reset_index())


@app.command()
def export(
    graph: opt.Graph,
    out: Annotated[Path, Option(help="The file to write.")],
    relation: Annotated[list[str] | None, Option(help="Hold out folds of these relations: R1,R2.")] = None,
    seed: opt.Seed = 0,
    split: opt.Split = "random",
    by: opt.By = None,
    test_from: opt.TestFrom = None,
    validation_from: opt.ValidationFrom = None,
    setting: opt.Setting = "partial",
    only: opt.Only = None,
    features: opt.Features = None,
    weight: opt.Weight = None,
    negatives: opt.Negatives = None,
    validation: opt.Validation = VALIDATION_SHARE,
    test: opt.Test = TEST_SHARE,
) -> None:
    """Write a graph and its split to a file that `hetlink train` and PyG read without a database."""
    from hetlink.pipeline.run_files import check_output_path

    out = check_output_path(out)
    with hetlink.connect() as db:
        drawn = hetlink.split(
            db,
            graph,
            relation or [],
            seed=seed,
            split=split,
            by=by,
            test_from=test_from,
            validation_from=validation_from,
            features=opt.names(features),
            weight=weight,
            negatives=opt.names(negatives),
            setting=setting,
            only=opt.names(only),
            validation=validation,
            test=test,
        )
    drawn.save(out)
    notice(f"Wrote {drawn.arrays.num_nodes:,} nodes and {drawn.arrays.num_edges:,} training edges to {out}.")
