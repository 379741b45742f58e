"""Attributes that are numbers, or the user's own vectors."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

Rows: TypeAlias = sparse.csr_array | np.ndarray

FEW_NUMBERS = 4  # the angle between vectors this short says little, so each number is compared by itself
LEVELS = 8  # of such a number


def read_vector(value: Any) -> np.ndarray | None:
    """A number, a list of numbers, or either as text, such as `[0.1, 2]` or `0.1;2`."""
    if isinstance(value, str):
        value = re.split(r"\s*[,;|\s]\s*", value.strip("[]() \t\n"))
    try:
        vector = np.atleast_1d(np.asarray(value, dtype=np.float64))
    except (TypeError, ValueError):
        return None
    return vector if vector.ndim == 1 and vector.size and np.isfinite(vector).all() else None


def unit_rows(rows: Rows) -> Rows:
    """Each scaled to a length of 1, unless it is all zeros."""
    lengths = np.sqrt((rows * rows).sum(axis=1))
    return sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ rows


def vector_rows(vectors: Sequence[np.ndarray]) -> np.ndarray:
    """Centred, so that what all share makes none alike. A few numbers become their places among quantiles instead."""
    rows = np.stack(vectors)
    if rows.shape[1] > FEW_NUMBERS:
        return rows - rows.mean(0)
    places = (pd.DataFrame(rows).rank().to_numpy() - 0.5) / len(rows) * (LEVELS - 1)
    return np.exp(-((places[:, :, None] - np.arange(LEVELS)) ** 2)).reshape(len(rows), -1)
