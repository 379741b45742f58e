"""Commands that use a saved model."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import hetlink
from hetlink.cli import arguments as opt
from hetlink.cli.output import FORMATS, print_frame, print_json
from hetlink.cli.summary import Details, Ranks, print_evaluation
from hetlink.pipeline.options import TOP_K, check_choice
from hetlink.spreadsheet import write_csv

app = typer.Typer()

Model = Annotated[str, Argument(help="A model's file, or the id of its run.")]


@app.command()
def score(
    model: Model,
    pairs: Annotated[
        str, Argument(help="A table with the columns source and target: identifiers, names or synonyms. Or one node.")
    ],
    other: Annotated[str | None, Argument(help="The other node, to score one pair.", show_default=False)] = None,
    current: Annotated[
        bool, Option("--current", help="Use the graph as it is now. A name newer than the model does so too.")
    ] = False,
    format_: opt.Format = "table",
) -> None:
    """Score a list of pairs, or one pair, with a saved model."""
    from hetlink.graph.matching import as_pair_frame, match_pairs
    from hetlink.loaders import read_pairs

    check_choice("format", format_, FORMATS)
    listed = as_pair_frame(read_pairs(Path(pairs)) if other is None else [(pairs, other)])
    opened = hetlink.open_model(model)
    if current:
        with hetlink.connect() as db:
            opened = opened.on(db)
    elif unknown := match_pairs(opened.split.arrays, opened.relations, listed).names:
        from hetlink.pipeline.current_graph import model_for_names  # which imports Neo4j's driver

        opened = model_for_names(opened, listed, unknown)
    print_frame(opened.score(listed), format_)


@app.command()
def evaluate(
    model: Model,
    pairs: Annotated[Path, Option(help="A table of true pairs, with the columns source and target.")],
    negatives: Annotated[Path | None, Option(help="A table of pairs that are known to be false.")] = None,
    relation: Annotated[str | None, Option(help="Which of the model's relations the pairs are of.")] = None,
    ranks: Ranks = None,
    details: Details = False,
    as_json: opt.Json = False,
) -> None:
    """Measure a saved model against an outside list of pairs."""
    from hetlink.pipeline import outside_list
    from hetlink.pipeline.run_files import check_output_path

    ranks = ranks and check_output_path(ranks)
    evaluation = outside_list.evaluate(model, pairs, negatives, relation=relation)
    if ranks:
        write_csv(evaluation.ranks(), ranks)
    if as_json:
        print_json(evaluation.summary())
    else:
        print_evaluation(evaluation, details=details)


@app.command()
def embeddings(model: Model, out: Annotated[Path, Option(help="A .csv or .parquet file.")]) -> None:
    """Export a saved model's node vectors, with identifiers and names."""
    vectors = hetlink.open_model(model).embeddings().astype({"identifier": str})
    if out.suffix.casefold() == ".parquet":
        vectors.to_parquet(out, index=False)
    else:
        write_csv(vectors, out)


@app.command()
def write_back(model: Model, top_k: opt.Top = TOP_K, exact: opt.Exact = False, keep: opt.Keep = False) -> None:
    """Write a saved model's predictions, if the database still holds the data that it learned from."""
    with hetlink.connect() as db:
        print(hetlink.write_back(db, hetlink.open_model(model), top_k=opt.top_k(top_k), exact=exact, keep=keep))
