"""The pairs of a relation that are still open to prediction."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Candidates:
    """Every typed pair but the known edges and, within one kind, a node with itself."""

    shape: tuple[int, int]
    known: np.ndarray  # [2, n]; a symmetric relation's edges in either direction
    same_kind: bool = False
    symmetric: bool = False
    allowed_sources: np.ndarray | None = None  # a mask; None allows all
    allowed_targets: np.ndarray | None = None

    def without(self, *edges: np.ndarray) -> "Candidates":
        return replace(self, known=np.concatenate([self.known, *edges], axis=1))

    def reversed(self) -> "Candidates":
        """The same pairs, seen from the target's end."""
        return replace(
            self,
            shape=self.shape[::-1],
            known=self.known[::-1],
            allowed_sources=self.allowed_targets,
            allowed_targets=self.allowed_sources,
        )

    def directed(self, edges: np.ndarray) -> np.ndarray:
        """The edges as they are asked for: those of a symmetric relation from both ends."""
        return np.concatenate([edges, edges[::-1]], axis=1) if self.symmetric else edges

    def mask(self, sources: np.ndarray) -> np.ndarray:
        """True where a source's pair with a target is a candidate: [len(sources), targets]."""
        is_open = np.ones((len(sources), self.shape[1]), dtype=bool)
        is_open[self._known_matrix[sources].nonzero()] = False
        if self.same_kind:
            is_open[np.arange(len(sources)), sources] = False
        if self.allowed_targets is not None:
            is_open &= self.allowed_targets
        if self.allowed_sources is not None:
            is_open[~self.allowed_sources[sources]] = False
        return is_open

    @cached_property
    def _known_matrix(self) -> sparse.csr_array:
        sources, targets = self.directed(self.known)
        return sparse.csr_array((np.ones(len(sources), dtype=bool), (sources, targets)), shape=self.shape)
