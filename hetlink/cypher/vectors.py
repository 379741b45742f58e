"""Node vectors in Neo4j. They sit on nodes of their own, so that a graph's nodes are never changed."""

from collections.abc import Mapping

import numpy as np

from hetlink.cypher.database import Database, Execute
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.templates import statement
from hetlink.errors import InputError
from hetlink.progress import track, working

MAX_WIDTH = 4096  # of a Neo4j vector index
BATCH_SIZE = 2000


def index_name(run: str) -> str:
    """The name of a run's vector index, and of the label that it covers."""
    return "hetlink_" + run.replace("-", "_")


def write_vectors(execute: Execute, graph: StoredGraph, run: str, vectors: Mapping[str, np.ndarray]) -> None:
    text = statement("create_embeddings", index=index_name(run))
    for kind, rows in vectors.items():
        if rows.shape[1] > MAX_WIDTH:
            raise InputError(f"Neo4j indexes vectors of up to {MAX_WIDTH} numbers, and these have {rows.shape[1]}.")
        usable = np.flatnonzero(rows.any(axis=1))  # a zero vector has no direction
        for start in track(range(0, len(usable), BATCH_SIZE), f"Writing {kind} vectors"):
            batch = usable[start : start + BATCH_SIZE]
            execute(text, run=run, nodes=graph.nodes(kind).ids[batch].tolist(), vectors=rows[batch].tolist())


@working("Indexing vectors")
def index_vectors(db: Database, run: str) -> None:
    db.write(statement("create_vector_index", index=index_name(run)))
    db.read(statement("await_index"), index=index_name(run))
