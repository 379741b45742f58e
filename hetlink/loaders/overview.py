"""What a set of files holds, as `load --dry-run` shows it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hetlink.loaders.tables import GraphTables
from hetlink.schema import Relation

_TYPE_NAMES = {"string": "text", "int64": "integer", "double": "float", "bool": "boolean", "date32": "date"}


@dataclass(frozen=True)
class Overview:
    """The result of a dry run.

    Attributes:
        nodes: The number of nodes.
        edges: The number of edges, without the known negatives.
        negatives: The number of known negatives.
        kinds: The number of nodes of each kind.
        relations: A row for each relation: `source`, `type`, `target`, `direction` and `edges`.
        columns: For each file, the header of the column that has each role.
        node_properties: The type of each other column of the nodes.
        edge_properties: The type of each other column of the edges.
        left_out: The number of rows that are left out, for each reason.
    """

    nodes: int
    edges: int
    negatives: int
    kinds: dict[str, int]
    relations: pd.DataFrame
    columns: dict[str, dict[str, str]]
    node_properties: dict[str, str]
    edge_properties: dict[str, str]
    left_out: dict[str, int]

    @classmethod
    def of(cls, tables: GraphTables) -> "Overview":
        sizes = np.bincount(tables.edges.relation, minlength=len(tables.relations)).tolist()
        rows = [(*r.edge_type, _direction(r), size) for r, size in zip(tables.relations, sizes, strict=True)]
        negatives = sum(size for relation, size in zip(tables.relations, sizes, strict=True) if relation.denies)
        return cls(
            nodes=len(tables.nodes),
            edges=len(tables.edges) - negatives,
            negatives=negatives,
            kinds=tables.nodes.groupby("kind").size().to_dict(),
            relations=pd.DataFrame(rows, columns=["source", "type", "target", "direction", "edges"]),
            columns={Path(file).name: roles for file, roles in tables.roles.items()},
            node_properties=_types(tables.node_properties),
            edge_properties=_types(tables.edge_properties),
            left_out=dict(tables.left_out),
        )

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"relations": self.relations.to_dict("records")}

    def size(self) -> str:
        negatives = f", and {_counted(self.negatives, 'known negative')}" * bool(self.negatives)
        return f"{_counted(self.nodes, 'node')} and {_counted(self.edges, 'edge')}{negatives}"

    def in_short(self) -> list[str]:
        directions = self.relations.direction.value_counts()
        others = [f"{direction}: {count:,}" for direction, count in directions.items() if direction != "directed"]
        relations = _counted(len(self.relations), "relation") + f" ({', '.join(others)})" * bool(others)
        return [f"The files have {_counted(len(self.kinds), 'kind')} and {relations}.", *self.remarks()]

    def remarks(self) -> list[str]:
        """The columns that are kept as properties, and the rows that are left out."""
        lines = [
            f"{owner} properties: {', '.join(f'{name} ({type_})' for name, type_ in types.items())}."
            for owner, types in (("Node", self.node_properties), ("Edge", self.edge_properties))
            if types
        ]
        return lines + [f"Left out {_counted(count, 'row')}: {reason}." for reason, count in self.left_out.items()]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _direction(relation: Relation) -> str:
    if relation.denies:
        return "known negatives"
    return "symmetric" if relation.symmetric else "hierarchy" if relation.hierarchy else "directed"


def _types(properties: pd.DataFrame) -> dict[str, str]:
    return {str(name): _type_name(dtype.pyarrow_dtype) for name, dtype in properties.dtypes.items()}


def _type_name(type_: pa.DataType) -> str:
    if pa.types.is_list(type_):
        return f"list of {_type_name(type_.value_type)}"
    name = str(type_).partition("[")[0]
    return _TYPE_NAMES.get(name, name)
