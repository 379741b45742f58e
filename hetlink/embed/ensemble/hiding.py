"""The folds of cross-fitting: each hides some training edges, which the features must then find again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from scipy import sparse

from hetlink.embed.array_task import ArrayTask
from hetlink.embed.ensemble.edge_matrices import weighted
from hetlink.embed.ensemble.visible import VisibleGraph
from hetlink.graph.dates import period_of
from hetlink.schema import EdgeType

FOLDS = 10
COLD_SHARE = 0.015  # of the nodes at each end lose all their edges of the relation in a fold
NEW_SHARE = 0.03  # of those with attributes lose their other edges too
LATER_SHARES = (0.1, 0.2, 0.3)  # of dated edges are hidden, the latest first
FEWEST_LATER_EDGES = 500  # for networks of their own

Hidden = dict[EdgeType, np.ndarray]  # masks of edges


@dataclass(frozen=True)
class Fold:
    graph: VisibleGraph  # without the hidden edges
    hidden_edges: sparse.csr_array  # with their confidences
    made_cold: list[np.ndarray]  # masks of the sources and of the targets that lost every edge of the relation
    made_new: list[np.ndarray]  # those of them that count as having no edge at all
    from_target: bool  # targets ask for their sources


def draw_folds(
    graph: VisibleGraph, task: ArrayTask, rng: np.random.Generator, cuts: Sequence[Hidden] = ()
) -> Iterator[Fold]:
    """Without end. They hide random edges, or else the `cuts` in turn, and whole nodes if the task's split does."""
    edges, from_target = graph.edges(graph.relation), task.split_kind.endswith("-target")
    new_shares = [NEW_SHARE * bool(graph.attributes.names(kind)) for kind in graph.relation[::2]]
    node_tenths = _tenths(graph.shape[from_target], rng)
    for hidden in cycle(cuts) if cuts else ({graph.relation: mask} for mask in _tenths(edges.shape[1], rng)):
        draws = [rng.random(count) for count in graph.shape]
        new = [draw < share for draw, share in zip(draws, new_shares, strict=True)]
        cold = [draw < share + COLD_SHARE for draw, share in zip(draws, new_shares, strict=True)]
        if task.split_kind.startswith(("cold-", "new-")):
            nodes = next(node_tenths)
            cold[from_target] |= nodes
            new[from_target] |= nodes & task.split_kind.startswith("new-")
        if graph.symmetric:
            cold, new = [cold[from_target]] * 2, [new[from_target]] * 2
        own = hidden[graph.relation] | cold[0][edges[0]] | cold[1][edges[1]]
        hidden_edges = weighted(graph.hiding({graph.relation: ~own}), graph.own_step())
        yield Fold(graph.hiding(hidden | {graph.relation: own}), hidden_edges, cold, new, from_target)


def _tenths(count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Masks without end: partition after partition."""
    while True:
        parts = rng.permutation(count) % FOLDS
        yield from (parts == part for part in range(min(FOLDS, count)))


def cuts_by_date(graph: VisibleGraph, dated_by: str | None) -> list[Hidden]:
    """For a few dates, the edges of each relation from that date on. None, if too few edges would be hidden."""
    days = {r: _days(store.get("attributes", {}).get(dated_by, ())) for r, store in graph.data.edge_items()}
    own_days = days[graph.relation]
    if len(dates := np.unique(own_days)) < 2:
        return []
    starts = np.unique(np.quantile(own_days, 1 - np.array(LATER_SHARES), method="higher").clip(min=dates[1]))
    return [
        {relation: values >= start for relation, values in days.items() if (values >= start).any()}
        for start in starts
        if (own_days >= start).sum() >= FEWEST_LATER_EDGES
    ]


def _days(dates: Sequence[object]) -> np.ndarray:
    """The last day that each date may mean. An edge without one was always known."""
    periods = {text: period_of(text) for text in set(map(str, dates))}
    return np.array([period.last if (period := periods[str(date)]) else 0 for date in dates], dtype=np.int64)
