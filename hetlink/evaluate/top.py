"""The best unknown pairs of a relation, from both of its ends."""

import numpy as np
import pandas as pd

from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.ranking import Ranks
from hetlink.evaluate.scorer import Reversed, Scorer, sweep, tabulated


class Top:
    """Collects each source's `count` best candidates."""

    def __init__(self, count: int, candidates: Candidates) -> None:
        self._count = min(count, candidates.shape[1])
        self._candidates = candidates
        self._parts: list[pd.DataFrame] = []

    def add(self, sources: np.ndarray, scores: np.ndarray) -> None:
        scores = np.where(self._candidates.mask(sources), scores, -np.inf)
        targets = scores.argpartition(-self._count)[:, -self._count :]
        values = np.take_along_axis(scores, targets, axis=1)
        order = np.lexsort((targets, -values))
        values, targets = (np.take_along_axis(best, order, axis=1) for best in (values, targets))
        rows, places = np.nonzero(values > -np.inf)
        columns = {"source": sources[rows], "target": targets[rows, places], "score": values[rows, places]}
        self._parts.append(pd.DataFrame(columns | {"rank": places + 1}))

    def pairs(self) -> pd.DataFrame:
        return pd.concat(self._parts, ignore_index=True)


def top_pairs(scorer: Scorer, candidates: Candidates, count: int) -> pd.DataFrame:
    """Each source's and each target's best `count` pairs: `source`, `target`, `score`, `rank`, `reverse_rank`.

    `rank` is a pair's place among its source's candidates. `reverse_rank` is its place among its target's,
    and is missing beyond `count`. A symmetric pair is listed once, from the end that ranks it higher.
    """
    sources, targets = (np.arange(size) for size in candidates.shape)
    by_source = Top(count, candidates)
    if candidates.symmetric:
        sweep(scorer, sources, len(targets), by_source)
        by_target = _swapped(by_source.pairs())
        pairs = by_source.pairs().merge(by_target.drop(columns="score"), how="left").sort_values("rank", kind="stable")
        return pairs[~pd.DataFrame(np.sort(pairs[["source", "target"]])).duplicated().to_numpy()]

    scorer = tabulated(scorer, candidates.shape)
    from_targets = Top(count, candidates.reversed())
    sweep(Reversed(scorer), targets, len(sources), from_targets)
    by_target = _swapped(from_targets.pairs()).sort_values(["source", "target"])
    ranks = Ranks(by_target[["source", "target"]].to_numpy().T, candidates)
    sweep(scorer, sources, len(targets), by_source, ranks)
    by_target["rank"] = np.maximum(np.ceil(ranks.paper), count + 1).astype(np.int64)
    both = by_source.pairs().merge(by_target[["source", "target", "reverse_rank"]], how="left")
    return pd.concat([both, by_target]).drop_duplicates(["source", "target"])


def _swapped(pairs: pd.DataFrame) -> pd.DataFrame:
    swapped = pairs.rename(columns={"source": "target", "target": "source", "rank": "reverse_rank"})
    return swapped.astype({"reverse_rank": "Int64"})
