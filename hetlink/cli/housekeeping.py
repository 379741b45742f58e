"""Commands for runs and for the local server."""

import json
from typing import Annotated

import typer
from typer import Argument, Option

import hetlink
from hetlink.cli import arguments as opt
from hetlink.cli.output import print_frame, print_json
from hetlink.errors import InputError
from hetlink.progress import notice

app = typer.Typer()
runs = typer.Typer(help="List, show and delete runs.", invoke_without_command=True)
server = typer.Typer(help="Start and stop the local Neo4j.", no_args_is_help=True)
app.add_typer(runs, name="runs")
app.add_typer(server, name="db")

OfGraph = Annotated[str | None, Option(help="Only the runs of this graph.")]


@runs.callback()
def list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_runs()


@runs.command("list")
def list_runs(graph: OfGraph = None, format_: opt.Format = "table", as_json: opt.Json = False) -> None:
    """List the runs, oldest first."""
    with hetlink.connect() as db:
        print_frame(hetlink.runs(db, graph), "json" if as_json else format_)


@runs.command()
def show(run: str, as_json: opt.Json = False) -> None:
    """Show a run's settings, metrics and library versions."""
    with hetlink.connect() as db:
        details = {key: value for key, value in hetlink.run_details(db, run).items() if not key.startswith("path_")}
    if as_json:
        print_json(details)
    else:
        print(json.dumps(details, indent=2, sort_keys=True, ensure_ascii=False))


@runs.command()
def delete(
    ids: Annotated[list[str] | None, Argument(metavar="RUN...")] = None,
    every: Annotated[bool, Option("--all", help="Every run, or every run of --graph.")] = False,
    graph: OfGraph = None,
) -> None:
    """Delete runs with their predictions, embeddings and saved models."""
    if bool(ids) == every:
        raise InputError("Name the runs to delete, or pass --all.")
    with hetlink.connect() as db:
        chosen = ids or list(hetlink.runs(db, graph)["id"])
        hetlink.delete_runs(db, *chosen)
    notice(f"Deleted {len(chosen)} run(s).")


@server.command()
def start() -> None:
    """Start the local server, fetching it first if need be."""
    hetlink.LocalServer().start()
    status()


@server.command()
def stop() -> None:
    """Stop the local server. Its data stays."""
    print("Stopped." if hetlink.LocalServer().stop() else "The local Neo4j is not running.")


@server.command()
def status() -> None:
    """Say whether the local server runs, and where."""
    local = hetlink.LocalServer()
    if (connection := local.status()) is None:
        print("The local Neo4j is not running.")
        return
    print(f"Running at {connection.uri}\nBrowser: {connection.browser_url}")
    print(f"User: {connection.username}\nPassword file: {local.password_file}")
