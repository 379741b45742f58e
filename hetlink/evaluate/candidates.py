"""The pairs of a relation that are still open to prediction."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from hetlink.graph.edges import adjacency_matrix, joins, mirrored


@dataclass(frozen=True)
class Candidates:
    """Every typed pair but the known edges, the known negatives and, within one kind, a node with itself."""

    shape: tuple[int, int]
    known: np.ndarray  # [2, n]; a symmetric relation's edges in either direction
    same_kind: bool = False
    symmetric: bool = False
    allowed_sources: np.ndarray | None = None  # a mask; None allows all
    allowed_targets: np.ndarray | None = None
    denied: np.ndarray = field(default_factory=lambda: np.empty((2, 0), dtype=np.int64))  # the known negatives

    def without(self, *edges: np.ndarray) -> "Candidates":
        return replace(self, known=np.concatenate([self.known, *edges], axis=1))

    def reversed(self) -> "Candidates":
        """The same pairs, seen from the target's end."""
        return self._reversed

    @cached_property
    def _reversed(self) -> "Candidates":
        return replace(
            self,
            shape=self.shape[::-1],
            known=self.known[::-1],
            denied=self.denied[::-1],
            allowed_sources=self.allowed_targets,
            allowed_targets=self.allowed_sources,
        )

    def directed(self, edges: np.ndarray) -> np.ndarray:
        """The edges as they are asked for: those of a symmetric relation from both ends."""
        return mirrored(edges, self.symmetric)

    def mask(self, sources: np.ndarray) -> np.ndarray:
        """True where a source's pair with a target is a candidate: [len(sources), targets]."""
        is_open = np.ones((len(sources), self.shape[1]), dtype=bool)
        is_open[self.closed_rows(sources).nonzero()] = False
        if self.allowed_targets is not None:
            is_open &= self.allowed_targets
        if self.allowed_sources is not None:
            is_open[~self.allowed_sources[sources]] = False
        return is_open

    def sources(self) -> np.ndarray:
        """A mask of the sources that are allowed."""
        return np.ones(self.shape[0], dtype=bool) if self.allowed_sources is None else self.allowed_sources

    def closed_rows(self, sources: np.ndarray) -> sparse.csr_array:
        """True where a source's pair with a target is no candidate, if every node is allowed."""
        closed = self._closed_matrix[sources]
        if self.same_kind:
            return closed + adjacency_matrix(np.stack([np.arange(len(sources)), sources]), closed.shape)
        return closed

    def holds(self, pairs: np.ndarray) -> np.ndarray:
        """Which of the [2, n] pairs are candidates."""
        sources, targets = pairs
        is_open = ~joins(self._closed_matrix, sources, targets)
        if self.same_kind:
            is_open &= sources != targets
        for allowed, nodes in ((self.allowed_sources, sources), (self.allowed_targets, targets)):
            if allowed is not None:
                is_open &= allowed[nodes]
        return is_open

    def is_known(self, pairs: np.ndarray) -> np.ndarray:
        """Which of the [2, n] pairs are known edges."""
        return joins(self._known_matrix, *pairs)

    def degrees(self) -> np.ndarray:
        """How many known edges each source has."""
        return np.diff(self._known_matrix.indptr)

    def counts(self, sources: np.ndarray) -> np.ndarray:
        """How many candidates these sources have, if every node is allowed."""
        return self.shape[1] - self.same_kind - np.diff(self._closed_matrix.indptr)[sources]

    @cached_property
    def _known_matrix(self) -> sparse.csr_array:
        return adjacency_matrix(self.directed(self.known), self.shape)

    @cached_property
    def _closed_matrix(self) -> sparse.csr_array:
        if not self.denied.size:
            return self._known_matrix
        return self._known_matrix + adjacency_matrix(self.directed(self.denied), self.shape)
