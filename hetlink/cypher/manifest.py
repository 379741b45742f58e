"""A compressed copy of the files that a graph was loaded from, kept in Neo4j.

It tells what came from the files and what a user made, with no mark on any node or edge that Cypher could copy.
It also lets any later command complete a load that was interrupted.
"""

import hashlib
import json
import secrets
from dataclasses import asdict, dataclass
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from hetlink.cypher.database import Database
from hetlink.cypher.templates import statement
from hetlink.errors import InputError
from hetlink.loaders.tables import GraphTables
from hetlink.progress import working
from hetlink.schema import Relation

PART_BYTES = 1 << 20  # in one node


@dataclass(frozen=True)
class Manifest:
    tables: GraphTables
    # Masks of the rows that a user made or added too. Those stay when the files no longer list them.
    users_nodes: np.ndarray
    users_edges: np.ndarray
    is_addition: bool = False  # the tables are to be added to the graph, and replace nothing

    @classmethod
    def of(cls, tables: GraphTables, *, is_addition: bool = False) -> "Manifest":
        return cls(tables, np.zeros(len(tables.nodes), bool), np.zeros(len(tables.edges), bool), is_addition)

    def lists_the_same(self, tables: GraphTables) -> bool:
        return (
            fingerprint(self.tables) == fingerprint(tables)
            and _same_properties(self.tables.node_properties, tables.node_properties)
            and _same_properties(self.tables.edge_properties, tables.edge_properties)
        )


def fingerprint(tables: GraphTables) -> str:
    """Of the nodes, their names and the edges."""
    digest = hashlib.sha256(repr([(r.edge_type, r.symmetric, r.hierarchy) for r in tables.relations]).encode())
    digest.update(json.dumps(tables.nodes[["kind", "identifier", "name"]].to_numpy().tolist()).encode())
    digest.update(tables.edges[["relation", "source", "target"]].to_numpy(dtype="<i8").tobytes())
    return digest.hexdigest()[:16]


@working("Storing a copy of the files")
def save_manifest(db: Database, graph: str, manifest: Manifest) -> str:
    """Returns the version by which the graph's record can name it."""
    version, data = secrets.token_hex(8), _encode(manifest)
    for part, start in enumerate(range(0, len(data), PART_BYTES)):
        properties = {"graph": graph, "version": version, "part": part, "data": data[start : start + PART_BYTES]}
        db.write(statement("save_manifest"), id=f"manifest:{version}:{part}", **properties)
    return version


def read_manifest(db: Database, version: str) -> Manifest | None:
    """None if a user has deleted it."""
    data = b"".join(row["data"] for row in db.read(statement("manifest"), version=version))
    if not data:
        return None
    try:
        return _decode(data)
    except Exception as error:
        raise InputError("hetlink's (:Manifest) nodes are damaged. Delete them, and load the graph again.") from error


def delete_manifests(db: Database, graph: str, but: str | None = None) -> None:
    db.write_in_batches(statement("delete_manifests"), graph=graph, kept=[but] if but else [])


def _same_properties(stored: pd.DataFrame, given: pd.DataFrame) -> bool:
    return set(stored) == set(given) and all(
        pa.array(stored[name]).to_pylist() == pa.array(given[name]).to_pylist() for name in stored
    )


def _encode(manifest: Manifest) -> bytes:
    tables, identifiers = manifest.tables, manifest.tables.nodes["identifier"]
    frames = {
        "nodes": tables.nodes[["kind", "name"]].assign(
            identifier=identifiers.astype(str),
            is_integer=[not isinstance(identifier, str) for identifier in identifiers],
            is_users=manifest.users_nodes,
        ),
        "edges": tables.edges.assign(is_users=manifest.users_edges),
        "node_properties": tables.node_properties,
        "edge_properties": tables.edge_properties,
    }
    header = {"relations": [asdict(relation) for relation in tables.relations], "is_addition": manifest.is_addition}
    with ZipFile(data := BytesIO(), "w") as archive:
        archive.writestr("header.json", json.dumps(header))
        for name, frame in frames.items():
            table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
            with archive.open(f"{name}.parquet", "w", force_zip64=True) as file:
                parquet.write_table(table, file, compression="zstd")
    return data.getvalue()


def _decode(data: bytes) -> Manifest:
    with ZipFile(BytesIO(data)) as archive:
        header = json.loads(archive.read("header.json"))
        nodes, edges, *properties = (
            parquet.ParquetFile(BytesIO(archive.read(f"{name}.parquet"))).read()
            for name in ("nodes", "edges", "node_properties", "edge_properties")
        )
    nodes, edges = nodes.to_pandas(), edges.to_pandas()
    typed = zip(nodes["identifier"], nodes.pop("is_integer"), strict=True)
    nodes["identifier"] = pd.Series([int(text) if is_integer else text for text, is_integer in typed], dtype=object)
    users_nodes, users_edges = nodes.pop("is_users").to_numpy(), edges.pop("is_users").to_numpy()
    relations = [Relation(**relation) for relation in header["relations"]]
    tables = GraphTables(
        nodes, edges, relations, *(table.to_pandas(types_mapper=pd.ArrowDtype) for table in properties)
    )
    return Manifest(tables, users_nodes, users_edges, header["is_addition"])
