"""Spreads work that releases the interpreter's lock over the machine's cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numba
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8  # each holds buffers of its own


def thread_count() -> int:
    """The cores that this process may use, unless NUMBA_NUM_THREADS says otherwise."""
    return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The function of each item, in order. Each thread multiplies matrices alone."""
    items = list(items)
    count = min(len(items), thread_count(), MOST_THREADS)
    with _libraries().limit(limits=1, user_api="blas"):
        if count <= 1:
            return list(map(function, items))
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(function, items))


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
