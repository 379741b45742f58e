"""Measures a benchmark's cells on a Ray cluster. Workers get their splits from the client, not from Neo4j."""

import logging
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from hetlink.embed import registry
from hetlink.embed.interface import AnyMethod
from hetlink.errors import HetlinkError, InputError
from hetlink.graph.folds import Split
from hetlink.pipeline.experiments.measuring import Baseline, Finished, failed, measure_cells
from hetlink.studies.grid_cells import Cell

RETRIES = 3  # of a group of cells whose worker died


def check_installed() -> None:
    if not find_spec("ray"):
        raise InputError("Ray is not installed. Install hetlink with its `ray` extra.")


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Join the cluster, if there is an address. A script's own connection is used as it is, and left open."""
    if not address:
        yield
        return
    check_installed()
    import ray

    if ray.is_initialized():
        yield
        return
    try:
        head = urlsplit(address if "://" in address else f"//{address}")
        if head.port:  # Ray itself would retry a wrong address for many minutes
            socket.create_connection((head.hostname, head.port), timeout=10).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise HetlinkError(f"Cannot join the Ray cluster at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def measure_jobs(jobs: Iterable[tuple[Baseline, list[Cell]]]) -> Iterator[Finished]:
    """Yield cells as they finish. Few jobs wait at a time, since each keeps its split in the cluster's memory."""
    import ray

    task = ray.remote(max_retries=RETRIES)(_measure)
    running: dict[Any, list[Cell]] = {}

    def collect(until: float) -> Iterator[Finished]:
        while len(running) > until:
            done = ray.wait(list(running))[0][0]
            cells = running.pop(done)
            try:
                yield from ray.get(done)
            except ray.exceptions.RayError as error:
                yield from failed(cells, error)

    last: Baseline | None = None
    for baseline, cells in jobs:
        if baseline is not last:
            last, stored = baseline, ray.put(baseline.split)
        method = registry.find_method(cells[0].method)
        gpus = min(1, ray.cluster_resources().get("GPU", 0)) if method.abilities.gpu else 0
        running[task.options(num_gpus=gpus).remote(stored, cells, method)] = cells
        yield from collect(until=ray.cluster_resources().get("CPU", 1))
    yield from collect(until=0)


def _measure(split: Split, cells: list[Cell], method: type[AnyMethod]) -> list[Finished]:
    registry.METHODS[cells[0].method] = method  # a user's own method is registered in the client alone
    return list(measure_cells(Baseline(split), cells))
