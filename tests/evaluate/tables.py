from dataclasses import dataclass

import numpy as np

from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.scorer import Scorer


@dataclass
class Table(Scorer):
    """A scorer that looks its scores up."""

    scores: object

    def block(self, sources, targets):
        return np.asarray(self.scores, dtype=np.float32)[sources][:, targets]


def pairs(*listed):
    return np.array(listed, dtype=np.int64).reshape(-1, 2).T


def random_case(seed, shape=(12, 9), levels=5):
    """Scores with many ties, and disjoint known and held-out edges."""
    random = np.random.default_rng(seed)
    cells = np.stack(np.divmod(random.permutation(shape[0] * shape[1]), shape[1]))
    return random.integers(levels, size=shape).astype(np.float32), Candidates(shape, cells[:, :20]), cells[:, 20:40]
