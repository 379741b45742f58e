"""The one form that every loader gives a graph."""

from dataclasses import dataclass

import pandas as pd

from hetlink.schema import Relation


@dataclass(frozen=True)
class GraphTables:
    """A checked graph, the same whatever the order of the rows in its files.

    `nodes` has the columns `kind`, `identifier` (text, or an integer where the graph's official
    database has one), `name` and optionally `properties` (a dict of Neo4j values). It is sorted by
    kind, then by identifier as text, and its index is 0..n-1.

    `edges` has the columns `relation` (a position in `relations`), `source` and `target` (positions in
    `nodes`) and optionally `properties`. It is sorted by the first three and repeats no edge; an edge of a
    symmetric relation is listed once, in either direction.
    """

    nodes: pd.DataFrame
    edges: pd.DataFrame
    relations: list[Relation]
