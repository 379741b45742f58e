"""Commands that use a saved model."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import hetlink
from hetlink.cli import arguments as opt
from hetlink.cli.output import print_frame
from hetlink.pipeline.options import TOP_K
from hetlink.spreadsheet import write_csv

app = typer.Typer()

Model = Annotated[str, Argument(help="A model's file, or the id of its run.")]


@app.command()
def score(
    model: Model,
    pairs: Annotated[Path, Argument(help="A table with the columns source and target: identifiers or names.")],
    format_: opt.Format = "table",
) -> None:
    """Score a list of pairs with a saved model."""
    from hetlink.loaders import read_pairs

    print_frame(hetlink.open_model(model).score(read_pairs(pairs)), format_)


@app.command()
def embeddings(model: Model, out: Annotated[Path, Option(help="A .csv or .parquet file.")]) -> None:
    """Export a saved model's node vectors, with identifiers and names."""
    vectors = hetlink.open_model(model).embeddings().astype({"identifier": str})
    if out.suffix.casefold() == ".parquet":
        vectors.to_parquet(out, index=False)
    else:
        write_csv(vectors, out)


@app.command()
def write_back(model: Model, top_k: opt.Top = str(TOP_K), keep: opt.Keep = False) -> None:
    """Write a saved model's predictions, if the database still holds the data that it learned from."""
    with hetlink.connect() as db:
        print(hetlink.write_back(db, hetlink.open_model(model), top_k=opt.top_k(top_k), keep=keep))
