"""Commands that weigh single pairs: a node's shortlist, one pair's evidence, and the most doubtful known edges."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import hetlink
from hetlink.cli import arguments as opt
from hetlink.cli.output import FORMATS, print_frame, printable
from hetlink.explain.digits import probability_text
from hetlink.pipeline.options import LIST_LIMIT, PATH_LIMIT, check_choice
from hetlink.progress import notice

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()

Node = Annotated[str, Argument(help="A name, an identifier or Kind::identifier.", show_default=False)]
InGraph = Annotated[str | None, Option(help="Needed only if several graphs have these nodes.")]
OfRelation = Annotated[str | None, Option(help="Needed only if several relations have runs.")]
OfMethod = Annotated[str | None, Option(help="Whose run to ask. By default, the one that `query candidates` uses.")]
OfModel = Annotated[str | None, Option(help="A model's file or the id of its run, in place of that run's.")]

HEADINGS = {
    "mechanism": "How might it work?",
    "other path": "Paths through look-alikes",
    "reason": "Why does the model rank it?",
}


@app.command()
def shortlist(
    node: Node,
    relation: OfRelation = None,
    limit: Annotated[int | None, Option(help=f"How many to list. By default {LIST_LIMIT}, or all of --among.")] = None,
    among: Annotated[Path | None, Option(help="A file of names or identifiers: rank only these.")] = None,
    novel: Annotated[bool, Option("--novel", help="Leave out those that a known partner makes obvious.")] = False,
    out: Annotated[Path | None, Option(help="Also write a .csv, .xlsx or .html file.")] = None,
    end: Annotated[str | None, Option(help="source or target: the node's end of a relation within one kind.")] = None,
    graph: InGraph = None,
    method: OfMethod = None,
    model: OfModel = None,
    format_: opt.Format = "table",
) -> None:
    """List a node's best candidates, with what speaks for and against each."""
    check_choice("format", format_, FORMATS)
    with hetlink.connect() as db:
        found = hetlink.shortlist(
            db,
            node,
            relation=relation,
            limit=limit,
            among=among,
            novel=novel,
            out=out,
            end=end,
            graph=graph,
            method=method,
            model=model,
        )
    print_frame(_for_people(found) if format_ == "table" else found, format_)
    if format_ == "table" and found["tops_all"].any():
        notice("* is near the top of many other nodes' lists too.")


@app.command()
def explain(
    source: Node,
    target: Node,
    through: Annotated[str | None, Option(metavar="KIND|NODE", help="Only the mechanisms through this.")] = None,
    graph: InGraph = None,
    relation: OfRelation = None,
    method: OfMethod = None,
    model: OfModel = None,
    limit: Annotated[int, Option(help="The most paths to show.")] = PATH_LIMIT,
    html: Annotated[Path | None, Option(help="Also draw them on this page, which needs no server.")] = None,
    format_: opt.Format = "table",
) -> None:
    """Show how any pair might work, and why the model ranks it."""
    check_choice("format", format_, FORMATS)
    with hetlink.connect() as db:
        found = hetlink.explain(
            db,
            source,
            target,
            through=through,
            graph=graph,
            relation=relation,
            method=method,
            model=model,
            limit=limit,
            html=html,
        )
    if format_ == "table":
        _print_answers(found)
    else:
        print_frame(found, format_)
    for note in found["note"].dropna().unique():
        notice(note)


@app.command()
def doubts(
    graph: opt.Graph,
    relation: opt.Relation,
    limit: Annotated[int, Option(help="The most edges to list.")] = LIST_LIMIT,
    seed: Annotated[int, Option(help="Decides the training, and which edges are hidden together.")] = 0,
    format_: opt.Format = "table",
) -> None:
    """List the known edges that the rest of the graph supports least, each scored as if it were hidden."""
    check_choice("format", format_, FORMATS)
    with hetlink.connect() as db:
        found = hetlink.doubts(db, graph, opt.names(relation), limit=limit, seed=seed)
    if format_ == "table":
        found = found.drop(columns=["source_kind", "target_kind", *["relation"] * (found["relation"].nunique() == 1)])
    print_frame(found, format_)


def _for_people(shortlist: "pd.DataFrame") -> "pd.DataFrame":
    """Fewer and shorter columns. One that is empty is left out."""
    ranges = [f"{low}-{high}" for low, high in zip(shortlist["rank_low"], shortlist["rank_high"], strict=True)]
    names = [name + " *" * marked for name, marked in zip(shortlist["name"], shortlist["tops_all"], strict=True)]
    shown = shortlist.assign(range=ranges, name=names)
    filled = [column for column in ("like", "against", "mechanism") if shown[column].notna().any()]
    return shown[["rank", "range", "name", "score", "prior", *filled]]


def _print_answers(found: "pd.DataFrame") -> None:
    for question, rows in found[found["question"].isin(HEADINGS)].groupby("question", sort=False):
        print(f"\n{HEADINGS[question]}")
        if question != "reason":
            print_frame(rows[["path", "weight"]])
            continue
        for row, is_tested in zip(rows.itertuples(), rows["score_without"].notna(), strict=True):
            edges = "that edge" if len(row.edges) == 1 else f"those {len(row.edges):,} edges"
            without = f" Without {edges}: {probability_text(row.score_without)}." if is_tested else ""
            print(printable(f"- {row.summary}{without}"))
