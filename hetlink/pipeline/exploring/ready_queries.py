"""What Neo4j Browser is given: a query to start from, and a style sheet for the database's graphs."""

from hetlink.browser.style import style_sheet
from hetlink.cypher.catalog import graph_records
from hetlink.cypher.composing import compose, general_slots, type_slots
from hetlink.cypher.database import Database, Row
from hetlink.cypher.runs import read_runs
from hetlink.cypher.saved import is_name, saved_query
from hetlink.cypher.templates import template
from hetlink.errors import InputError
from hetlink.pipeline.exploring.querying import ask_saved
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
        return scope.query.composed(scope.slots, _values(scope))
    if parameters:
        raise InputError("--param and --relation go with a node, or with the name of a saved query.")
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


def candidates_query(db: Database, parameters: Row) -> str:
    """Cypher that draws what the saved query `candidates` lists."""
    scope = Scope(db, saved_query("candidates"), parameters | {"limit": parameters.get("limit", DRAWN_CANDIDATES)})
    if not ask_saved(db, scope).rows:
        raise InputError(f"No run has stored candidates for {parameters['node']!r}. Make one with `hetlink run`.")
    return compose(template("draw_candidates"), general_slots(_values(scope)) | scope.slots)


def _values(scope: Scope) -> Row:
    """Browser finds a node by its name or identifier alone."""
    nodes = next(scope.readings())
    return scope.values | {name: found[0].identifier for name, found in nodes.items() if len(found) == 1}


def database_style(db: Database) -> str:
    graphs = graph_records(db)
    captions = {kind: graph.name_property for graph in graphs for kind in graph.kinds}
    verbs = {relation.type: relation.verb or relation.type for graph in graphs for relation in graph.relations}
    return style_sheet([graph.label for graph in graphs if graph.label], captions, verbs)
