"""The one form that every loader gives a graph."""

from dataclasses import dataclass, field

import pandas as pd

from hetlink.schema import Relation


@dataclass(frozen=True)
class GraphTables:
    """A checked graph, the same whatever the order of the rows in its files.

    `nodes` has the columns `kind`, `identifier` (text, or an integer where the graph's official
    database has one) and `name`. It is sorted by kind, then by identifier as text, and its index is 0..n-1.

    `edges` has the columns `relation` (a position in `relations`), `source` and `target` (positions in
    `nodes`). It is sorted by them and repeats no edge; an edge of a symmetric relation is listed once, in
    either direction.

    `node_properties` and `edge_properties` have a row for each node or edge, or else no column at all. Each
    column is one Neo4j property, as a `pd.ArrowDtype` of text, integers, floats, booleans, dates, timestamps
    or lists of one of those. A null is no property.

    `roles` and `left_out` are for the summary of a load: the header of each role's column in each file, and the
    number of rows left out for each reason.
    """

    nodes: pd.DataFrame
    edges: pd.DataFrame
    relations: list[Relation]
    node_properties: pd.DataFrame = field(default_factory=pd.DataFrame)
    edge_properties: pd.DataFrame = field(default_factory=pd.DataFrame)
    roles: dict[str, dict[str, str]] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
