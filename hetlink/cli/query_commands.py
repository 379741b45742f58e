"""Commands that look at predictions."""

import math
import sys
import webbrowser
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer
from typer import Argument, Option

import hetlink
from hetlink import folders
from hetlink.cli import arguments as opt
from hetlink.cli.output import FORMATS, print_rows
from hetlink.cypher.saved import is_name, saved_queries, saved_query
from hetlink.errors import InputError
from hetlink.pipeline.options import check_choice
from hetlink.progress import notice

app = typer.Typer()

Parameters = Annotated[list[str] | None, Option("--param", help="A parameter of the query, as NAME=VALUE.")]
Node = Annotated[str, Argument(help="A name, an identifier or Kind::identifier.", show_default=False)]


@app.command()
def query(
    text: Annotated[str | None, Argument(metavar="[NAME|CYPHER]", show_default=False)] = None,
    parameters: Parameters = None,
    format_: opt.Format = "table",
    write: Annotated[bool, Option("--write", help="Let the query change the database.")] = False,
    show: Annotated[bool, Option("--show", help="Print the saved query's Cypher instead.")] = False,
) -> None:
    """Run a saved query or any Cypher. With neither, list the saved queries."""
    check_choice("format", format_, FORMATS)
    if text is None:
        rows = [[saved.name, saved.comments[0], saved.usage] for saved in saved_queries().values()]
        print_rows(["name", "description", "parameters"], rows, format_)
        return
    saved = saved_query(text) if show or is_name(text) else None
    if saved and show:
        print(saved.text, end="")
        return
    given = opt.assignments(parameters)
    values = saved.values(given) if saved else {name: _value(value) for name, value in given.items()}

    _import_driver_alone()
    from hetlink.pipeline.exploring.querying import ask
    from hetlink.pipeline.freshness import refresh

    with hetlink.connect() as db:
        table = ask(db, text, values, write=write)
        if write:
            refresh(db)  # so that Browser sees at once what the edit made stale or known
    if saved and format_ == "table":
        table = table.without("note")  # too long for a column, and already shown as a notice
    if table.columns or format_ == "json":
        print_rows(*table, format_)
    if saved and not table.rows:
        notice(" ".join(["No rows.", *saved.comments]))


@app.command()
def explain(
    source: Node,
    target: Node,
    graph: Annotated[str | None, Option(help="Needed only if several graphs have both nodes.")] = None,
    relation: Annotated[str | None, Option(help="If the pair is predicted for several relations.")] = None,
    limit: Annotated[int, Option(help="The most paths to show.")] = saved_query("evidence").header["limit"],
    html: Annotated[Path | None, Option(help="Also draw them on this page, which needs no server.")] = None,
    format_: opt.Format = "table",
) -> None:
    """Show the known paths behind a prediction, strongest first."""
    check_choice("format", format_, FORMATS)
    _import_driver_alone()
    from hetlink.pipeline.exploring.known_paths import explanation

    with hetlink.connect() as db:
        table = explanation(db, source, target, graph=graph, relation=relation, limit=limit, html=html)
    shown = slice(2 if format_ == "table" else None)  # the path and its weight
    print_rows(table.columns[shown], [row[shown] for row in table.rows], format_)


@app.command()
def browse(
    text: Annotated[str | None, Option("--query", metavar="NAME|CYPHER", help="The query to have ready.")] = None,
    parameters: Parameters = None,
    style: Annotated[bool, Option("--style", help="Have the style sheet ready instead. Browser keeps it.")] = False,
    open_: Annotated[bool, Option("--open/--no-open", help="Open the link, or only print it.")] = True,
) -> None:
    """Open Neo4j Browser with the latest run's predictions ready to draw."""
    if style and (text or parameters):
        raise InputError("Browser takes one command at a time: pass --style or --query.")
    _import_driver_alone()
    from hetlink.browser.link import browser_link
    from hetlink.pipeline.exploring.ready_queries import database_style, ready_query

    with hetlink.connect() as db:
        connection, sheet = db.connection, database_style(db)
        command = f":style {sheet}" if style else ready_query(db, text, opt.assignments(parameters))
    sheet_file = folders.home() / "hetlink.grass"
    sheet_file.parent.mkdir(parents=True, exist_ok=True)
    sheet_file.write_text(sheet, encoding="utf-8")

    if connection.browser_url is None:
        notice(f"Open your server's Neo4j Browser, usually on port 7474 of {urlsplit(connection.uri).hostname}.")
        notice(f"Connect to {connection.uri} as {connection.username} with NEO4J_PASSWORD, and run:")
        print(command)
    else:
        link = browser_link(connection, command)
        if open_ and webbrowser.open(link):
            notice(f"Opened {connection.browser_url} (--no-open prints the whole link).")
        else:
            notice("Open this link in your web browser:")
            print(link, flush=True)
        notice(f"Sign in as {connection.username}, with the password in {hetlink.LocalServer().password_file}")
        notice("Then press the run button beside the editor.")
    if not style:
        notice(f"For colours and captions, run `hetlink browse --style` once, or drop {sheet_file} on Browser.")


def _value(text: str) -> Any:
    value = opt.literal(text)
    return text if isinstance(value, float) and not math.isfinite(value) else value  # NaN is a gene


def _import_driver_alone() -> None:
    """The driver imports these if it can, to accept their values. That would be most of these commands' time."""
    hidden = [name for name in ("pandas", "pyarrow") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import neo4j  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]
