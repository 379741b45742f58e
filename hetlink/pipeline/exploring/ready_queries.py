"""What Neo4j Browser is given: a query to start from, and a style sheet for the database's graphs."""

from hetlink.browser.style import style_sheet
from hetlink.cypher.catalog import graph_records
from hetlink.cypher.composing import compose, general_slots, type_slots
from hetlink.cypher.database import Database, Row
from hetlink.cypher.runs import read_runs
from hetlink.cypher.saved import is_name, saved_query
from hetlink.cypher.templates import template
from hetlink.errors import InputError
from hetlink.pipeline.exploring.scope import Scope
from hetlink.pipeline.freshness import refresh
from hetlink.progress import notice
from hetlink.schema import PREDICTED

# Browser adds every edge between the nodes that it shows, so more would be a tangle.
DRAWN_CANDIDATES = 12


def ready_query(db: Database, text: str | None, parameters: Row) -> str:
    """Cypher that needs no parameters: `text`, the saved query of that name, or a view of the latest run."""
    if text and is_name(text):
        scope = Scope(db, saved_query(text), parameters)
        nodes = next(scope.readings())
        identifiers = {name: found[0].identifier for name, found in nodes.items() if len(found) == 1}
        return scope.query.composed(scope.slots, scope.values | identifiers)
    if parameters:
        raise InputError("--param goes with the name of a saved query.")
    refresh(db)
    if text:
        return text
    runs = [run for run in read_runs(db) if run["status"] == "finished" and run["predictions"]]
    if not runs:
        notice("There are no predictions yet, so the query draws the schema. Try `hetlink demo`.")
        return "CALL db.schema.visualization()"
    types = [type_.removeprefix(PREDICTED) for type_ in runs[-1]["predicted_types"]]
    values = {"run": runs[-1]["id"], "limit": DRAWN_CANDIDATES}
    return compose(template("draw_predictions"), general_slots(values) | type_slots([], types))


def database_style(db: Database) -> str:
    graphs = graph_records(db)
    captions = {kind: graph.name_property for graph in graphs for kind in graph.kinds}
    verbs = {relation.type: relation.verb or relation.type for graph in graphs for relation in graph.relations}
    return style_sheet([graph.label for graph in graphs if graph.label], captions, verbs)
