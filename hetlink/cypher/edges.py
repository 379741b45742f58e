"""Creates relationships in bulk, for known edges and predictions alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hetlink.cypher.database import Execute
from hetlink.cypher.templates import statement
from hetlink.errors import ServerError

BATCH_SIZE = 25_000


@dataclass(frozen=True)
class EdgeBatch:
    type: str
    sources: np.ndarray  # element ids
    targets: np.ndarray
    properties: list[dict[str, Any]] | None

    def create(self, execute: Execute) -> None:
        ends, element_ids = pd.factorize(np.concatenate([self.sources, self.targets]))
        sources, targets = ends.reshape(2, -1).tolist()
        text = statement("create_edges", type=self.type)
        rows = execute(text, nodes=element_ids.tolist(), sources=sources, targets=targets, properties=self.properties)
        if rows[0]["created"] != len(sources):
            raise ServerError(f"Nodes were deleted while {self.type} edges were being written. Try again.")


def batches(count: int) -> Iterator[slice]:
    return (slice(start, start + BATCH_SIZE) for start in range(0, count, BATCH_SIZE))
