"""The default beside a method of each other family, and what mixing in that method's scores could add.

On validation edges, which favours the rivals: they stop early on them, and each mixture is the best of several there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

import hetlink
from benchmarks import protocols, validation
from benchmarks.timing import Results
from hetlink.evaluate.scorer import Scorer
from hetlink.pipeline.options import DEFAULT_METHOD
from hetlink.schema import EdgeType

SETS = ("umls", "genes' diseases", "later phenotypes", "ogbl-ddi", "treats", "untreated diseases")
RIVALS = ("complex", "transe", "walking", "rgcn")
SHARES = (0.1, 0.25, 0.5)  # of a rival in a mixture of scores

Scorers = dict[EdgeType, Scorer]


@dataclass(frozen=True)
class Mixture(Scorer):
    default: Scorer
    rival: Scorer
    share: float

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return (1 - self.share) * self.default.block(sources, targets) + self.share * self.rival.block(sources, targets)


def measure(results: Results) -> None:
    data = protocols.data_folder()
    with hetlink.connect() as db:
        for name in SETS:
            graph, relations, options, _ = validation.SETS[name]
            split = hetlink.split(db, protocols.load(db, data, graph), relations, **options)
            default = cache(partial(_scorers, split, DEFAULT_METHOD))
            results.rows[name] = {
                method: results.keep(f"{name}, {method}", partial(_cell, split, default, method))
                for method in (DEFAULT_METHOD, *RIVALS)
            }


def _scorers(split: hetlink.Split, method: str) -> Scorers:
    fitted = hetlink.train(split, method).fitted
    return {relation: fitted.scorer(relation) for relation in split.edges}


def _cell(split: hetlink.Split, default: Callable[[], Scorers], method: str) -> str:
    """A rival's MRR alone, and then that of its best mixture with the default."""
    if method == DEFAULT_METHOD:
        return f"{_mrr(split, default()):.3f}"
    rival = _scorers(split, method)
    mixtures = ({r: Mixture(default()[r], rival[r], share) for r in rival} for share in SHARES)
    return f"{_mrr(split, rival):.3f}; {max(_mrr(split, mixture) for mixture in mixtures):.3f}"


def _mrr(split: hetlink.Split, scorers: Scorers) -> float:
    task = split.task()
    return float(np.mean(1 / np.concatenate([validation.ranks(task, *item) for item in scorers.items()])))
