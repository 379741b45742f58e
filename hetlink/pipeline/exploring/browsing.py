"""What Neo4j Browser is given: a query to start from, and a style sheet for the database's graphs."""

from hetlink.browser.style import style_sheet
from hetlink.cypher.catalog import graph_records
from hetlink.cypher.database import Database, Row
from hetlink.cypher.runs import read_runs
from hetlink.cypher.saved import is_name, saved_query, standalone
from hetlink.cypher.templates import statement
from hetlink.errors import InputError
from hetlink.pipeline.exploring.scope import Scope
from hetlink.progress import notice


def ready_query(db: Database, text: str | None, parameters: Row) -> str:
    """Cypher that needs no parameters: `text`, the saved query of that name, or a view of the latest run."""
    if text and is_name(text):
        scope = Scope(db, saved_query(text), parameters)
        nodes = next(scope.readings())
        identifiers = {name: found[0].identifier for name, found in nodes.items() if len(found) == 1}
        return standalone(scope.query.text, scope.values | identifiers)
    if parameters:
        raise InputError("--param goes with the name of a saved query.")
    if text:
        return text
    runs = [run for run in read_runs(db) if run["status"] == "finished" and run["predictions"]]
    if not runs:
        notice("There are no predictions yet, so the query draws the schema. Try `hetlink demo`.")
        return "CALL db.schema.visualization()"
    drawing = statement("draw_predictions", type=runs[-1]["predicted_types"])
    return standalone(drawing, {"run": runs[-1]["id"]})


def database_style(db: Database) -> str:
    graphs = graph_records(db)
    captions = {kind: graph.name_property for graph in graphs for kind in graph.kinds}
    verbs = {relation.type: relation.verb or relation.type for graph in graphs for relation in graph.relations}
    return style_sheet([graph.label for graph in graphs if graph.label], captions, verbs)
