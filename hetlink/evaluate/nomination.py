"""A cheap stand-in for a scorer, which names each source's likely candidates without visiting the other targets.

It keeps the strongest entries in the matrices of the scorer's hints, and adds the logarithms of their products to each
target's usual score. Its weights are fitted to the true scores of a sample of sources.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numba
import numpy as np
from scipy import sparse

from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.highest import highest, highest_entries
from hetlink.evaluate.scorer import Hint
from hetlink.graph.sparse_rows import Rows, add_products, pruned, take_highest, top_product, top_rows

ROW_ENTRIES = 128  # that are kept of a dense matrix, and of a product
ROW_WORK = 2000  # multiplications for a row of a product, on average. The longest rows are cut to keep to it
FITTED_DEPTH, FITTING_ROUNDS = 200, 3  # each round adds the nominees so far to the truly best pairs
KNEE = 0.5  # the logarithm bends at this share of a hint's usual value
LEAST_PRIORITY = 0.01  # zero marks a target that has not been met
UNPOPULAR_SHARE, UNPOPULAR_SLOPE = 0.95, 0.2  # of the targets, and of the differences between their usual scores
LEAST_WEIGHT = 0.1  # of a hint. One that others explain on most rows may be all that some row has
ONE_BITS, LOG_PER_BIT = 0x3F800000, np.log(2) / 2**23  # a float's bits rise nearly as its logarithm does


class Shortcut(NamedTuple):
    """A hint as a product of two sparse matrices."""

    left: sparse.csr_array
    right: sparse.csr_array

    @classmethod
    def of(cls, hint: Hint) -> "Shortcut":
        """From the last matrix back, so that what is dropped is a weak target, not a way to a strong one."""
        *leading, right = (highest_entries(m, ROW_ENTRIES) if isinstance(m, np.ndarray) else m.tocsr() for m in hint)
        left = leading[0] if leading else sparse.eye_array(right.shape[0], format="csr")
        for middle in leading[:0:-1]:
            right = top_product(middle, _affordable(middle, right), ROW_ENTRIES)
        return cls(left, _affordable(left, right))


def _affordable(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    arrivals, lengths = np.bincount(left.indices, minlength=right.shape[0]), np.diff(right.indptr)
    budget, count = ROW_WORK * np.count_nonzero(np.diff(left.indptr)), int(lengths.max(initial=0))
    while count > 1 and arrivals @ lengths.clip(max=count) > budget:
        count = count * 2 // 3
    return pruned(right, count)


@dataclass(frozen=True)
class Nominator:
    shortcuts: list[Shortcut]
    gains: np.ndarray
    weights: np.ndarray
    priorities: np.ndarray  # of each target, where no hint reaches it
    candidates: Candidates

    @classmethod
    def fit(cls, hints: list[Hint], candidates: Candidates, sources: np.ndarray, scores: np.ndarray) -> "Nominator":
        """`scores` are the whole rows of `sources`."""
        from scipy.optimize import nnls  # slow to import, and a saved model scores without it

        shortcuts, is_open = list(map(Shortcut.of, hints)), candidates.mask(sources)
        products = [(left[sources] @ right).sorted_indices() for left, right in shortcuts]
        usual = scores.sum(axis=0, where=is_open) / is_open.sum(axis=0).clip(min=1) * is_open.any(axis=0)
        usual += scores.mean(axis=0) * ~is_open.any(axis=0)
        depth = min(FITTED_DEPTH, candidates.shape[1])
        pairs = np.repeat(np.arange(len(sources)), depth), highest(np.where(is_open, scores, -np.inf), depth).ravel()
        gains = np.array([_gain(product[pairs]) for product in products], dtype=np.float32)
        for _ in range(FITTING_ROUNDS):
            logs = (np.log1p(gain * product[pairs]) for gain, product in zip(gains, products, strict=True))
            table = np.column_stack([_centred(column, pairs[0]) for column in (*logs, usual[pairs[1]], scores[pairs])])
            *weights, usual_weight = nnls(table[:, :-1], table[:, -1], maxiter=100 * table.shape[1])[0]
            priorities = _priorities(usual) * max(usual_weight, LEAST_PRIORITY) + LEAST_PRIORITY
            weights = np.maximum(weights, LEAST_WEIGHT * (gains > 0))
            used = np.flatnonzero(weights)
            fitted = cls([shortcuts[i] for i in used], gains[used], np.take(weights, used), priorities, candidates)
            pairs = tuple(np.concatenate([pairs, fitted.nominees(sources, depth).nonzero()], axis=1))
        return fitted

    def nominees(self, sources: np.ndarray, count: int) -> sparse.csr_array:
        """[len(sources), targets]: the priorities of each source's `count` likeliest candidates."""
        width, allowed = self.candidates.shape[1], self.candidates.reversed().sources()
        lefts = [sparse.csr_array((len(sources), 0)), *(left[sources] for left, _ in self.shortcuts)]
        priorities = np.where(allowed, self.priorities, -np.inf).astype(np.float32)
        stand_in = StandIn(
            left=Rows.of(sparse.hstack(lefts, format="csr")),
            right=self._right,
            ends=np.cumsum([left.shape[1] for left in lefts])[1:],
            gains=self.gains,
            weights=(self.weights * LOG_PER_BIT).astype(np.float32),
            priorities=priorities,
            popular=np.argsort(-priorities, kind="stable").astype(np.uint32),
            closed=Rows.of(self.candidates.closed_rows(sources)),
        )

        def fill(first: int, columns: np.ndarray, values: np.ndarray) -> None:
            sums, totals = np.zeros((2, width), dtype=np.float32)
            met, listed = np.empty((2, width + 1), dtype=np.uint32)
            _nominate(stand_in, first, sums, met, totals, listed, columns, values)

        return top_rows(fill, (len(sources), width), count)

    @cached_property
    def _right(self) -> Rows:
        rights = [sparse.csr_array((0, self.candidates.shape[1])), *(right for _, right in self.shortcuts)]
        return Rows.of(sparse.vstack(rights, format="csr"))


def _priorities(usual: np.ndarray) -> np.ndarray:
    """From 0 up. The unpopular targets differ less than they usually do, since a strong hint lifts any of them."""
    unpopular = np.minimum(usual, np.quantile(usual, UNPOPULAR_SHARE))
    return usual - unpopular + UNPOPULAR_SLOPE * (unpopular - usual.min())


def _gain(values: np.ndarray) -> float:
    return 1 / (KNEE * np.exp(np.log(values[values > 1e-12]).mean())) if (values > 1e-12).any() else 0


def _centred(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Less the mean of each row, since only the order within one matters."""
    return values - (np.bincount(rows, values) / np.bincount(rows))[rows]


class StandIn(NamedTuple):
    """A nominator as the compiled loop takes it. The shortcuts stand side by side in `left`, and stacked in `right`."""

    left: Rows
    right: Rows
    ends: np.ndarray  # of each shortcut's columns in `left`
    gains: np.ndarray
    weights: np.ndarray
    priorities: np.ndarray
    popular: np.ndarray  # the targets, by descending priority
    closed: Rows  # the pairs that are no candidates


@numba.njit(cache=True, nogil=True)
def _nominate(
    stand_in: StandIn,
    first: int,
    sums: np.ndarray,
    met: np.ndarray,
    totals: np.ndarray,
    listed: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> None:
    """`sums` and `met` hold one hint's products for one source, and `totals` and `listed` its priorities."""
    left, right, ends, gains, weights, priorities, popular, closed = stand_in
    for row in range(len(columns)):
        closed_start, closed_stop = closed.starts[first + row], closed.starts[first + row + 1]
        count = min(columns.shape[1] + int(closed_stop) - int(closed_start), len(popular))
        for index in range(count):
            listed[index] = target = popular[index]
            totals[target] = priorities[target]
        start, row_stop = left.starts[first + row], left.starts[first + row + 1]
        for hint in range(len(ends)):
            stop = start
            while stop < row_stop and left.columns[stop] < ends[hint]:
                stop = np.uint32(stop + 1)
            for index in range(add_products(left, start, stop, right, sums, met)):
                target = met[index]
                if totals[target] == 0:
                    listed[count], totals[target] = target, priorities[target]
                    count += 1
                bits = np.float32(1 + gains[hint] * sums[target]).view(np.int32)
                totals[target] += weights[hint] * np.float32(bits - ONE_BITS)
                sums[target] = 0
            start = stop
        for entry in range(closed_start, closed_stop):
            totals[closed.columns[entry]] = 0
        take_highest(totals, listed, count, columns[row], values[row])
