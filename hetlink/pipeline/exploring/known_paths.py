"""The known paths behind a prediction."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from hetlink.browser.page import KnownPath, Node, Step, write_page
from hetlink.cypher.answers import Table
from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database, Row
from hetlink.cypher.saved import saved_query
from hetlink.pipeline.exploring.querying import ask_saved
from hetlink.pipeline.exploring.scope import Scope
from hetlink.progress import notice

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["path", "weight", "evidence", "names", "identifiers", "kinds", "types"]
PREDICTION_COLUMNS = ["relation", "score", "prior", "method", "stale", "graph", "note"]


def explain(
    db: Database,
    source: str | int,
    target: str | int,
    *,
    graph: str | None = None,
    relation: str | None = None,
    limit: int | None = None,
    html: str | Path | None = None,
) -> "pd.DataFrame":
    """The known paths between two nodes, strongest first.

    Args:
        source, target: Names, identifiers or `Kind::identifier`, in either order.
        graph: Needed only if several graphs have both nodes.
        relation: Needed only if the pair is predicted for several relations.
        limit: The most paths to give. The column `note` says whether there are more.
        html: A page to draw them on.

    `evidence` is empty where the paths are not a prediction's evidence, and `score` where there is no prediction.

    Example:
        >>> hetlink.explain(db, "Escitalopram", "alcohol dependence", html="evidence.html")
    """
    return explanation(db, source, target, graph=graph, relation=relation, limit=limit, html=html).frame()


def explanation(db: Database, source: Any, target: Any, *, html: str | Path | None, **parameters: Any) -> Table:
    scope = Scope(db, saved_query("evidence"), parameters | {"source": source, "target": target})
    rows = ask_saved(db, scope).records()
    graphs = {graph.name: graph for graph in scope.graphs}
    paths = [_known_path(row, graphs[row["graph"]]) for row in rows]
    ends = (rows[0]["names"][0], rows[0]["names"][-1]) if rows else (source, target)
    nothing = f"Found no known path between {source} and {target} within three steps."
    summary = _summary(rows[0], *ends) if rows else nothing
    notice(summary if summary.isprintable() else repr(summary))
    if html:
        prediction = f"predicted {rows[0]['relation']}" if rows and rows[0]["relation"] else None
        write_page(Path(html), " and ".join(map(str, ends)), summary, paths, prediction)
    for row, path in zip(rows, paths, strict=True):
        row.update(types=[edge["type"] for edge in row["path"]["relationships"]], path=str(path))
    columns = COLUMNS + PREDICTION_COLUMNS
    return Table(columns, [[row[column] for column in columns] for row in rows])


def _known_path(row: Row, graph: GraphRecord) -> KnownPath:
    nodes = [Node(*parts) for parts in zip(row["kinds"], row["identifiers"], row["names"], strict=True)]
    relations = {relation.edge_type: relation for relation in graph.relations}
    steps = []
    for edge, near, far in zip(row["path"]["relationships"], nodes, nodes[1:], strict=False):
        start, end = (near, far) if edge["forward"] else (far, near)
        relation = relations.get((start.kind, edge["type"], end.kind))
        symmetric = relation is not None and relation.symmetric
        steps.append(Step(relation and relation.verb or edge["type"], None if symmetric else edge["forward"]))
    return KnownPath(nodes, steps, row["weight"], row["evidence"])


def _summary(row: Row, source: str, target: str) -> str:
    instead = "These are the strongest short paths of known edges."
    if row["method"] is None:
        return f"No stored prediction joins {source} and {target}. {instead}"
    prior = "" if row["prior"] is None else f" (prior {row['prior']:.3g})"
    stale = " The graph has changed since: run it again." if row["stale"] else ""
    basis = (
        "These known paths are its evidence." if row["evidence"] else f"It gives no evidence for the pair. {instead}"
    )
    predicted = f"{source} -{row['relation']}-> {target}"
    return f"{row['method']} predicts {predicted} with score {row['score']:.3g}{prior}. {basis}{stale}"
