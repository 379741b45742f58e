"""Commands that look at predictions."""

from typing import Annotated

import typer
from typer import Argument, Option

import hetlink
from hetlink.cli import options as opt
from hetlink.cli.output import FORMATS, print_rows
from hetlink.pipeline.options import check_choice

app = typer.Typer()


@app.command()
def query(
    text: Annotated[str, Argument(metavar="CYPHER")],
    parameters: Annotated[list[str] | None, Option("--param", help="A parameter, as NAME=VALUE.")] = None,
    format_: opt.Format = "table",
    write: Annotated[bool, Option("--write", help="Let the query change the database.")] = False,
) -> None:
    """Run Cypher."""
    from hetlink.cypher.answers import answer

    check_choice("format", format_, FORMATS)
    values = {name: opt.literal(value) for name, value in opt.assignments(parameters).items()}
    with hetlink.connect() as db:
        print_rows(*answer(db, text, values, write=write), format_)
