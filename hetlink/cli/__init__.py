"""The command line: a thin layer on the Python API. Commands import what they need when they run."""

import gc
import io
import sys

import typer

from hetlink.cli import (
    graph_commands,
    housekeeping,
    load_commands,
    model_commands,
    query_commands,
    review_commands,
    run_commands,
    study_commands,
)
from hetlink.errors import HetlinkError

# At Python's 700, searching for cycles takes a fifth of the time of the imports.
OBJECTS_PER_COLLECTION = 100_000

app = typer.Typer(
    help="Predict missing links in biomedical knowledge graphs inside Neo4j.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, a password among them
)
for commands in (
    run_commands,
    review_commands,
    study_commands,
    query_commands,
    load_commands,
    graph_commands,
    model_commands,
    housekeeping,
):
    app.add_typer(commands.app)


def main() -> None:
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    _accept_any_character()
    try:
        app(prog_name="hetlink")
    except (HetlinkError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        # This spares the interpreter taking every module apart on its way out, which is a quarter of a short command.
        if "torch" not in sys.modules:  # whose extensions would then report their objects as leaked
            gc.freeze()


def _accept_any_character() -> None:
    """Files and pipes get UTF-8 whatever the locale. A terminal gets an escape for what it cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
