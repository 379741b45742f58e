"""What the dates of a time split tell: which edges came last, and which nodes have been gaining them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hetlink.embed.ensemble.visible import VisibleGraph, cached
from hetlink.graph.dates import period_of
from hetlink.graph.edges import mirrored
from hetlink.schema import EdgeType

LATER_SHARES = (0.1, 0.2, 0.3)  # of dated edges are hidden, the latest first
FEWEST_LATER_EDGES = 500  # to learn from
RECENT_SHARE = 0.15  # of the edges show a trend
USUAL_WEIGHT = 0.6  # of a trend, where there are too few dates to learn it

Hidden = dict[EdgeType, np.ndarray]  # masks of edges


def cuts_by_date(graph: VisibleGraph, dated_by: str | None) -> list[Hidden]:
    """For a few dates, the edges of each relation from that date on. None, if too few edges would be hidden."""
    days = {relation: _days(graph, relation, dated_by) for relation in graph.data.edge_types}
    own_days = days[graph.relation]
    return [
        {relation: values >= start for relation, values in days.items() if (values >= start).any()}
        for start in _starts(own_days, LATER_SHARES)
        if (own_days >= start).sum() >= FEWEST_LATER_EDGES
    ]


def _starts(days: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """The dates from which about these shares of the edges came. The first date is never one."""
    if len(dates := np.unique(days)) < 2:
        return dates[:0]
    return np.unique(np.quantile(days, 1 - np.array(shares), method="higher").clip(min=dates[1]))


def _is_recent(days: np.ndarray) -> np.ndarray:
    return _is_from(days, _starts(days, [RECENT_SHARE]))


def _is_from(days: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """A mask of the days on or after the one start, if there is one."""
    return days >= starts[0] if len(starts) else np.zeros(len(days), dtype=bool)


@cached
def _days(graph: VisibleGraph, relation: EdgeType, dated_by: str | None) -> np.ndarray:
    """The last day that each visible edge's date may mean. An edge without one was always known."""
    dates = graph.edge_values(relation, dated_by)
    periods = {text: period_of(text) for text in set(map(str, dates))}
    return np.array([period.last if (period := periods[str(date)]) else 0 for date in dates], dtype=np.int64)


@dataclass(frozen=True)
class Trend:
    """Raises the logits of a node that has lately gained more than its share of edges, or lowers them."""

    dated_by: str | None = None
    source_weight: float = 0
    target_weight: float = 0

    @classmethod
    def fit(cls, graph: VisibleGraph, dated_by: str | None) -> "Trend":
        """From how the later half of the recent edges followed the trend before them, which takes three dates."""
        days = _days(graph, graph.relation, dated_by)
        is_recent = _is_recent(days)
        if is_recent.sum() < FEWEST_LATER_EDGES:
            return cls()
        is_later = _is_from(days, _starts(days[is_recent], [1 / 2]))
        if is_later.sum() < FEWEST_LATER_EDGES:
            is_later = is_recent
        earlier = graph.hiding({graph.relation: is_later})
        if _trends(earlier, dated_by)[0].any():
            return cls(dated_by, *_weights(earlier, graph.edges(graph.relation)[:, is_later], dated_by))
        if graph.symmetric:
            return cls()
        # Edges come in batches about the nodes of one end, which are then left alone. Only the other end's trend lasts.
        source, target = (
            np.square(trend[nodes]).mean()
            for trend, nodes in zip(_trends(graph, dated_by), graph.edges(graph.relation), strict=True)
        )
        return cls(dated_by, USUAL_WEIGHT * bool(source < target), USUAL_WEIGHT * bool(source >= target))

    def shifts(self, graph: VisibleGraph) -> tuple[np.ndarray, np.ndarray]:
        """Of the sources' logits, and of the targets'."""
        sources, targets = _trends(graph, self.dated_by)
        return self.source_weight * sources, self.target_weight * targets


def _trends(graph: VisibleGraph, dated_by: str | None) -> list[np.ndarray]:
    """For sources, then targets: the logarithm of a node's recent edges over as many as its degree would give."""
    edges, is_recent = graph.edges(graph.relation), _is_recent(_days(graph, graph.relation, dated_by))
    if not is_recent.any():
        return [np.zeros(count, dtype=np.float32) for count in graph.shape]
    return [
        (np.log1p(recent) - np.log1p(every * is_recent.mean())).astype(np.float32)
        for recent, every in zip(_counts(graph, edges[:, is_recent]), _counts(graph, edges), strict=True)
    ]


def _counts(graph: VisibleGraph, edges: np.ndarray) -> list[np.ndarray]:
    """Each source's edges, then each target's."""
    ends = mirrored(edges, graph.symmetric)
    return [np.bincount(nodes, minlength=count) for nodes, count in zip(ends, graph.shape, strict=True)]


def _weights(graph: VisibleGraph, later_edges: np.ndarray, dated_by: str | None) -> list[float]:
    """For each end, the trend's weight in a Poisson regression of the nodes' later edges on it and on their degree."""
    from sklearn.linear_model import PoissonRegressor  # slow to import

    ends = _trends(graph, dated_by), _counts(graph, graph.edges(graph.relation)), _counts(graph, later_edges)
    return [
        PoissonRegressor(alpha=1 / len(later), solver="newton-cholesky")
        .fit(np.column_stack([trend, np.log1p(degrees), degrees == 0]), later)
        .coef_[0]
        .item()
        for trend, degrees, later in zip(*ends, strict=True)
    ]
