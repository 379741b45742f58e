"""Commands that look at predictions."""

import math
import sys
import webbrowser
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer
from typer import Argument, Option

import hetlink
from hetlink import folders
from hetlink.browser import site
from hetlink.browser.link import browser_link
from hetlink.cli import arguments as opt
from hetlink.cli.output import FORMATS, print_rows
from hetlink.cypher.saved import is_name, saved_queries, saved_query
from hetlink.errors import InputError
from hetlink.pipeline.options import check_choice
from hetlink.progress import notice
from hetlink.server.address import Connection

app = typer.Typer()

Parameters = Annotated[list[str] | None, Option("--param", help="A parameter of the query, as NAME=VALUE.")]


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
def browse(
    node: Annotated[str | None, Argument(help="Draw this node's candidates.", show_default=False)] = None,
    relation: Annotated[str | None, Option(help="Only the node's candidates of this relation.")] = None,
    text: Annotated[str | None, Option("--query", metavar="NAME|CYPHER", help="The query to have ready.")] = None,
    parameters: Parameters = None,
    style: Annotated[bool, Option("--style", help="Have the style sheet ready instead, for your own server.")] = False,
    open_: Annotated[bool, Option("--open/--no-open", help="Open the link, or only print it.")] = True,
) -> None:
    """Open Neo4j Browser with a node's candidates, or the latest run's best, ready to draw."""
    if sum(map(bool, (node, text, style))) > 1 or (style and parameters):
        raise InputError("Browser takes one command at a time: pass a node, --query or --style.")
    _import_driver_alone()
    from hetlink.pipeline.exploring.ready_queries import candidates_query, database_style, ready_query

    values = opt.assignments(parameters) | ({"relation": relation} if relation else {})
    with hetlink.connect() as db:
        sheet = database_style(db)
        if node:
            command = candidates_query(db, values | {"node": node})
        else:
            command = f":style {sheet}" if style else ready_query(db, text, values)
    sheet_file = folders.home() / "hetlink.grass"
    sheet_file.parent.mkdir(parents=True, exist_ok=True)
    sheet_file.write_text(sheet, encoding="utf-8")

    if db.connection.browser_url:
        _open_local_browser(db.connection, command, sheet, open_)
        return
    notice(f"Open your server's Neo4j Browser, usually on port 7474 of {urlsplit(db.connection.uri).hostname}.")
    notice(f"Connect to {db.connection.uri} as {db.connection.username} with NEO4J_PASSWORD, and run:")
    print(command)
    if not style:
        notice(f"For colours and captions, run `hetlink browse --style` once, or drop {sheet_file} on Browser.")


def _open_local_browser(connection: Connection, command: str, sheet: str, open_: bool) -> None:
    server, link = hetlink.LocalServer(), browser_link(connection, command)
    if not site.write_style(server.site_folder, sheet):
        notice("An older hetlink started this server. After `hetlink db stop`, links bring their colours with them.")
    if open_ and webbrowser.open(link):
        notice(f"Opened {connection.browser_url} (--no-open prints the whole link).")
    else:
        notice("Open this link in your web browser:")
        print(link, flush=True)
    notice(f"Sign in as {connection.username}, with the password in {server.password_file}")
    notice("Then press the run button beside the editor.")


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
