"""Features of pairs as products of matrices: in whole rows for some nodes of one end, or at listed pairs."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from hetlink.embed.ensemble.entries import ByNode, entries
from hetlink.embed.ensemble.matrices import Chain, Sparse, transposed
from hetlink.embed.ensemble.propagation import LANES, propagate
from hetlink.threads import in_threads

Result = TypeVar("Result")

ROUNDING = 1e-5  # a difference this small beside its terms is zero


@dataclass(frozen=True)
class Products:
    """Each feature is a chain of matrices whose product has the shape [sources, targets]."""

    chains: tuple[Chain, ...]
    shape: tuple[int, int]
    subtracted: Mapping[int, Sparse] = field(default_factory=dict)  # from the product of the chain at this place

    def reversed(self) -> "Products":
        """The same features, seen from the target's end."""
        subtracted = {feature: matrix.transposed for feature, matrix in self.subtracted.items()}
        return Products(tuple(map(transposed, self.chains)), self.shape[::-1], subtracted)

    def work(self) -> np.ndarray:
        """What each feature costs for one node at most, in stored entries."""
        return np.array([sum(factor.matrix.cost for factor in chain) for chain in self.chains])

    def map_rows(self, sources: np.ndarray, function: Callable[[slice, np.ndarray], Result]) -> list[Result]:
        """The function of each chunk of `sources` and its values [features, targets, LANES], which it must not keep."""
        of_thread = threading.local()

        def of_chunk(start: int) -> Result:
            if not vars(of_thread):
                of_thread.values = np.empty((len(self.chains), self.shape[1], LANES), dtype=np.float32)
            chunk, values = sources[start : start + LANES], of_thread.values
            propagate(self.chains, chunk, values)
            for feature, matrix in self.subtracted.items():
                rows = matrix.array[chunk].tocoo()
                values[feature, rows.col, rows.row] = _less(values[feature, rows.col, rows.row], rows.data)
            return function(slice(start, start + len(chunk)), values)

        return in_threads(of_chunk, range(0, len(sources), LANES))

    def at(self, pairs: np.ndarray) -> np.ndarray:
        """The values [features, n] of listed pairs."""
        values = np.empty((len(self.chains), pairs.shape[1]), dtype=np.float32)
        if not pairs.size:
            return values
        by_source, by_target = ByNode.of(pairs), ByNode.of(pairs[::-1])

        def fill(feature: int) -> None:
            values[feature] = entries(self.chains[feature], by_source, by_target)
            if feature in self.subtracted:
                values[feature] = _less(values[feature], self.subtracted[feature].array[pairs[0], pairs[1]])

        in_threads(fill, range(len(self.chains)))
        return values


def _less(values: np.ndarray, parts: np.ndarray) -> np.ndarray:
    rest = values - parts
    return np.where(rest > ROUNDING * parts, rest, 0)
