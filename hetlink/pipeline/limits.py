"""Refuses a job that cannot fit, and announces a long one, before it starts."""

import math

import psutil

from hetlink.embed.interface import AnyMethod
from hetlink.errors import InputError
from hetlink.evaluate.hopeless import FIRST_FEW
from hetlink.evaluate.top import SECONDS_PER_PAIR
from hetlink.graph.folds import Split
from hetlink.pipeline.options import TopK, list_depth
from hetlink.progress import announce_if_long

MAX_SCORED_PAIRS = 200_000_000_000  # of one relation, for a method that scores every one
MAX_PAIRS = 2_000_000_000_000  # for one that retrieves the likely ones
MAX_PREDICTIONS = 10_000_000

# Lower bounds, so that no job that would fit is refused.
BYTES_PER_EDGE = 100
BYTES_PER_WEIGHT = 20  # itself, its gradient, two optimiser moments and the best state so far

# Rough times on two cores, to tell minutes from hours.
SECONDS_PER_EDGE_WEIGHT = 5e-9  # for each epoch, and each number of a node's vector
SECONDS_PER_RELATION, SECONDS_PER_EDGE, SECONDS_PER_NODE = 2, 3e-6, 5e-4  # of a run that retrieves, for each relation


def check_training(split: Split, method: AnyMethod) -> None:
    limit = MAX_PAIRS if method.abilities.retrieval else MAX_SCORED_PAIRS
    for relation in split.edges:
        if (pairs := math.prod(split.shape(relation))) > limit:
            advice = "" if method.abilities.retrieval else f" The ensemble takes up to {MAX_PAIRS:,}."
            raise InputError(f"{relation[1]} has {pairs:,} candidate pairs. The limit is {limit:,}.{advice}")
    width = method.config.hyperparameters().get("width", 0)
    needed = split.arrays.num_edges * BYTES_PER_EDGE + split.arrays.num_nodes * width * BYTES_PER_WEIGHT
    if needed > (memory := psutil.virtual_memory().total):
        raise InputError(
            f"Training needs at least {needed / 1e9:,.0f} GB, and this machine has {memory / 1e9:.0f} GB. "
            "Lower the width, or train on fewer relations with --only."
        )
    if method.config.hyperparameters() and method.config.device == "cpu":  # the baseline has none, and takes no time
        announce_if_long("On two cores, this run", run_seconds(split, method), "--only trains on fewer relations.")


def run_seconds(split: Split, method: AnyMethod) -> float:
    """An estimate, of training and predicting."""
    shapes, edges = list(map(split.shape, split.edges)), split.arrays.num_edges
    if method.abilities.retrieval:
        return sum(SECONDS_PER_RELATION + SECONDS_PER_EDGE * edges + SECONDS_PER_NODE * sum(shape) for shape in shapes)
    settings = method.config.hyperparameters()
    training = SECONDS_PER_EDGE_WEIGHT * edges * settings.get("width", 0) * settings.get("epochs", 0)
    return training + SECONDS_PER_PAIR * sum(map(math.prod, shapes))


def check_prediction_count(shapes: list[tuple[int, int]], top_k: TopK) -> int:
    """The most predictions that there may be."""
    count = sum(min(s * t, (s + t) * (list_depth(top_k) or t)) for s, t in shapes)
    # Those that `auto` leaves out are not known yet, so only its first few count against the limit.
    least = min(count, sum(map(sum, shapes)) * FIRST_FEW) if top_k == "auto" else count
    if least > MAX_PREDICTIONS:
        raise InputError(f"That is up to {count:,} predictions. The limit is {MAX_PREDICTIONS:,}: lower top-k.")
    return count
