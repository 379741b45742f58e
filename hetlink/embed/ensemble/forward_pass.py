"""The network's forward pass over whole rows, fused so that a tile of pairs stays in the fastest cache."""

import numba
import numpy as np

from hetlink.embed.ensemble.propagation import LANES

FLOOR = 0.3  # the least that a logarithm is taken of
TILE = 8  # far nodes
CELLS = TILE * LANES
AT_ONCE = 4  # features, to load and store the sums less often

vectorised = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def logits(
    values: np.ndarray,
    gains: np.ndarray,
    weights: np.ndarray,
    out_weights: np.ndarray,
    far: np.ndarray,
    near: np.ndarray,
) -> np.ndarray:
    """The logits [far nodes, LANES] of `values` [features, far nodes, LANES].

    `far` [nodes, units] and `near` [units, LANES] are what the nodes of the two ends add to the hidden units.
    """
    out = np.empty(values.shape[1:], dtype=np.float32)
    inputs, hidden, total = (
        np.zeros(shape, dtype=np.float32) for shape in ((len(values) + AT_ONCE, CELLS), CELLS, CELLS)
    )
    present = np.zeros(len(inputs), dtype=np.uint32)
    padded_weights = np.pad(weights, ((0, 0), (0, 1)))  # a last feature of no weight fills up a group
    network = gains, padded_weights, out_weights, far, near
    _tiles(values.reshape(len(values), out.size), *network, inputs, present, hidden, total, out.ravel())
    return out


@vectorised
def _tiles(
    values: np.ndarray,
    gains: np.ndarray,
    weights: np.ndarray,
    out_weights: np.ndarray,
    far: np.ndarray,
    near: np.ndarray,
    inputs: np.ndarray,
    present: np.ndarray,
    hidden: np.ndarray,
    total: np.ndarray,
    out: np.ndarray,
) -> None:
    for first in range(0, len(far), TILE):
        nodes, count = min(TILE, len(far) - first), 0
        for feature in range(len(values)):
            cells = values[feature, first * LANES : (first + nodes) * LANES]
            if _any(cells):
                _compress(cells, gains[feature], inputs[count])
                present[count] = feature
                count += 1
        for spare in range(count, count + AT_ONCE):
            present[spare] = len(values)
        for i in range(CELLS):
            total[i] = 0
        for unit in range(len(weights)):
            for node in range(nodes):
                term = far[first + node, unit]
                for lane in range(near.shape[1]):
                    hidden[np.uint64(node * LANES + lane)] = term + near[unit, lane]
            for f in range(0, count, AT_ONCE):
                a, b = weights[unit, present[f]], weights[unit, present[f + 1]]
                c, d = weights[unit, present[f + 2]], weights[unit, present[f + 3]]
                for i in range(CELLS):
                    hidden[i] += a * inputs[f, i] + b * inputs[f + 1, i] + c * inputs[f + 2, i] + d * inputs[f + 3, i]
            a = out_weights[unit]
            for i in range(CELLS):
                total[i] += a * max(hidden[i], np.float32(0))
        for i in range(nodes * LANES):
            out[np.uint64(first * LANES + i)] = total[i]


@vectorised
def _any(values: np.ndarray) -> bool:
    size = np.float32(0)
    for i in range(len(values)):
        size += abs(values[i])
    return bool(size > 0)


@vectorised
def _compress(values: np.ndarray, gain: np.float32, out: np.ndarray) -> None:
    """log(max(1 + gain * value, FLOOR)) to within 1e-6, from the float's exponent and a series for the rest."""
    one = np.float32(1)
    for i in range(len(values)):
        bits = np.float32(max(one + gain * values[i], np.float32(FLOOR))).view(np.int32)
        exponent = np.int32(bits - 0x3F3504F3) >> 23  # leaves a rest between the roots of 1/2 and 2
        rest = np.int32(bits - (exponent << 23)).view(np.float32)
        z = (rest - one) / (rest + one)
        series = np.float32(2) + z * z * (np.float32(2 / 3) + z * z * np.float32(0.4086))
        out[i] = np.float32(np.int32(exponent)) * np.float32(np.log(2)) + z * series
