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
SEEDS = 3  # counted from 0. One sets the split and the training


class Peer(NamedTuple):
    name: str
    trainings: Callable[[Race, Flat], Trainings]
    seeds: int
    limit: float  # seconds of training under each setting


PYKEEN = Peer("PyKEEN", pykeen_models.settings, SEEDS, 150)
PEERS = (PYKEEN, Peer("PyG", pyg_models.settings, 1, 20), Peer("gensim", gensim_models.settings, 1, 20))


def measure(results: Results) -> None:
    with hetlink.connect() as db:
        splits = [hetlink.split(db, "hetionet", SUBSET, only=SUBSET, seed=seed) for seed in range(SEEDS)]
    hetlink.LocalServer().stop()
    flats = [Flat(hetlink.Task.of(split.task())) for split in splits]
    with _one_thread():
        for peer in PEERS:
            races = [Race(split, peer.limit) for split in splits[: peer.seeds]]
            for method, heats in run_races(results, peer, races, flats).items():
                results.rows[f"{method}, {peer.name}"] = compare(heats)
        for method in ranking.MODELS:
            results.record(f"ranking, {method}", partial(ranking.compare, flats[0], method))


def run_races(results: Results, peer: Peer, races: list[Race], flats: list[Flat]) -> dict[str, list[Heat]]:
    """One seed of every method comes first, and then those with a ratio, so that a run cut short says most."""
    trainings = list(map(peer.trainings, races, flats))

    def heat(method: str, seed: int) -> Heat:
        return run_heat(results, races[seed], method, peer.name, trainings[seed][method])

    heats = {method: [heat(method, 0)] for method in trainings[0]}
    for method in sorted(heats, key=lambda method: not heats[method][0].has_learned):
        heats[method] += [heat(method, seed) for seed in range(1, peer.seeds)]
    return heats


def run_heat(results: Results, race: Race, method: str, peer: str, settings: dict[str, Callable[[], Curve]]) -> Heat:
    def keep(name: str, measure: Callable[[], Value]) -> Value:
        return results.keep(f"{method}, seed {race.split.seed}, {name}", measure)

    theirs = [keep(f"{peer}: {setting}", train) for setting, train in settings.items()]
    heat = Heat(theirs, [], keep("hetlink's MRR", partial(race.final_mrr, method)), race.baseline_mrr)
    if not heat.has_learned:
        return heat
    return heat._replace(ours=keep(f"hetlink against {peer}", partial(race.hetlink, method, best_mrr(theirs))))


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
