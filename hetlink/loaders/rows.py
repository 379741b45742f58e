"""What a reader makes of a file: rows of nodes and of edges, which remember where they came from."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

ENDS = ("source", "target")
PROPERTY = "property:"  # before the name of a column that becomes a Neo4j property
FOLD = PROPERTY + "fold"


@dataclass(frozen=True)
class Rows:
    """Nodes or edges from one file. The frame's index is each one's line, or whatever `unit` names.

    Nodes have `identifier`, and may have `kind`, `name`, a `key` by which edges call them, and an ID `space`.

    Edges have `source` and `target`, and may have `relation` and the flags `denied` and `undirected`. An end may
    have `source_kind`, `source_name`, `source_space`, and a `source_default_kind` for a node that no file lists.

    Either may have properties: a category is text whose type is yet to be told, and an Arrow column is typed.
    """

    frame: pd.DataFrame
    file: str
    unit: str = "line"

    def where(self, position: int) -> str:
        return f"{self.file}, {self.unit} {self.frame.index[position]}" if self.unit else self.file

    def having(self, frame: pd.DataFrame) -> "Rows":
        """Other cells for the same rows, or for some of them."""
        return replace(self, frame=frame)

    def assign(self, **columns: object) -> "Rows":
        return self.having(self.frame.assign(**columns))

    def without(self, unwanted: np.ndarray) -> "Rows":
        return self.having(self.frame[~unwanted]) if unwanted.any() else self


@dataclass
class Contents:
    """All that some files hold."""

    edges: list[Rows] = field(default_factory=list)
    nodes: list[Rows] = field(default_factory=list)  # meant to be all, so an edge to any other node is a fault
    described: list[Rows] = field(default_factory=list)  # some nodes, as an ontology describes its own terms

    def extend(self, other: "Contents") -> None:
        self.edges += other.edges
        self.nodes += other.nodes
        self.described += other.described


def property_names(frame: pd.DataFrame) -> list[str]:
    return [column for column in frame if column.startswith(PROPERTY)]
