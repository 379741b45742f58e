"""hetlink beside PyKEEN, PyG's own models and gensim: the same splits, width and ranker, on one thread."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numba
import torch

import hetlink
from benchmarks.peers import gensim_models, pyg_models, pykeen_models, ranking
from benchmarks.peers.flat import Flat
from benchmarks.peers.race import Curve, Heat, Race, Trainings, best_mrr, compare
from benchmarks.timing import Results, Value

SUBSET = ["treats", "presents", "associates", "causes"]
SEEDS = (0, 1, 2)  # of the split and of training


class Peer(NamedTuple):
    name: str
    trainings: Callable[[Race, Flat], Trainings]
    seeds: int
    limit: float  # seconds of training under each setting


PYKEEN = Peer("PyKEEN", pykeen_models.settings, len(SEEDS), 150)
PEERS = (PYKEEN, Peer("PyG", pyg_models.settings, 1, 20), Peer("gensim", gensim_models.settings, 1, 20))


def measure(results: Results) -> None:
    with hetlink.connect() as db:
        splits = [hetlink.split(db, "hetionet", SUBSET, only=SUBSET, seed=seed) for seed in SEEDS]
    hetlink.LocalServer().stop()
    flats = [Flat(hetlink.Task.of(split.task())) for split in splits]
    with _one_thread():
        for peer in PEERS:
            races = [Race(split, peer.limit) for split in splits[: peer.seeds]]
            trainings = list(map(peer.trainings, races, flats))
            for method in trainings[0]:
                heats = [
                    run_heat(results, race, method, peer.name, of_seed[method])
                    for race, of_seed in zip(races, trainings, strict=True)
                ]
                results.rows[f"{method}, {peer.name}"] = compare(heats)
        for method in ranking.MODELS:
            results.record(f"ranking, {method}", partial(ranking.compare, flats[0], method))


def run_heat(results: Results, race: Race, method: str, peer: str, settings: dict[str, Callable[[], Curve]]) -> Heat:
    def keep(name: str, measure: Callable[[], Value]) -> Value:
        return results.keep(f"{method}, seed {race.split.seed}, {name}", measure)

    theirs = [keep(f"{peer}: {setting}", train) for setting, train in settings.items()]
    ours = keep(f"hetlink against {peer}", partial(race.hetlink, method, best_mrr(theirs)))
    return Heat(theirs, ours, keep("hetlink's MRR", partial(race.final_mrr, method)), race.baseline_mrr())


@contextmanager
def _one_thread() -> Iterator[None]:
    """Idle threads spin, and would count as CPU time."""
    torch_threads, numba_threads = torch.get_num_threads(), numba.get_num_threads()
    numba.set_num_threads(1)
    torch.set_num_threads(1)
    try:
        yield
    finally:
        numba.set_num_threads(numba_threads)
        torch.set_num_threads(torch_threads)
