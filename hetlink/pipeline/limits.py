"""Refuses a job that cannot fit, before it starts."""

from collections.abc import Mapping
from typing import Any

import psutil

from hetlink.errors import InputError
from hetlink.graph.folds import Split
from hetlink.pipeline.options import TopK

MAX_PAIRS = 200_000_000_000  # of one relation; every one is scored
MAX_PREDICTIONS = 10_000_000

# Lower bounds, so that no job that would fit is refused.
BYTES_PER_EDGE = 100
BYTES_PER_WEIGHT = 20  # itself, its gradient, two optimiser moments and the best state so far


def check_training(split: Split, hyperparameters: Mapping[str, Any]) -> None:
    for relation in split.edges:
        sources, targets = split.shape(relation)
        if sources * targets > MAX_PAIRS:
            raise InputError(f"{relation[1]} has {sources * targets:,} candidate pairs. The limit is {MAX_PAIRS:,}.")
    width = hyperparameters.get("width", 0)
    needed = split.arrays.num_edges * BYTES_PER_EDGE + split.arrays.num_nodes * width * BYTES_PER_WEIGHT
    if needed > (memory := psutil.virtual_memory().total):
        raise InputError(
            f"Training needs at least {needed / 1e9:,.0f} GB, and this machine has {memory / 1e9:.0f} GB. "
            "Lower the width, or train on fewer relations with --only."
        )


def check_prediction_count(shapes: list[tuple[int, int]], top_k: TopK) -> None:
    count = sum(s * t if top_k == "all" else min(s * t, (s + t) * top_k) for s, t in shapes)
    if count > MAX_PREDICTIONS:
        raise InputError(f"That is up to {count:,} predictions. The limit is {MAX_PREDICTIONS:,}: lower top-k.")
