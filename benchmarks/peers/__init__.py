"""hetlink beside PyKEEN, PyG's own models and gensim: one split, width, thread count and ranker."""

from functools import partial

import hetlink
from benchmarks.peers import gensim_models, pyg_models, pykeen_models, ranking
from benchmarks.peers.flat import Flat
from benchmarks.peers.race import Race, compare
from benchmarks.timing import Results

SUBSET = ["treats", "presents", "associates", "causes"]
BUDGET = 20  # seconds of training under each setting
LONG_BUDGET = 80  # and under PyKEEN's best
PEERS = {"PyKEEN": pykeen_models, "PyG": pyg_models, "gensim": gensim_models}


def measure(results: Results) -> None:
    with hetlink.connect() as db:
        split = hetlink.split(db, "hetionet", SUBSET, only=SUBSET)
    hetlink.LocalServer().stop()
    race, flat = Race(split, BUDGET), Flat(hetlink.Task.of(split.task()))
    for peer, models in PEERS.items():
        for method, settings in models.settings(race, flat).items():
            theirs = {name: results.keep(f"{method}, {peer}: {name}", train) for name, train in settings.items()}
            name = max(theirs, key=lambda name: max(mrr for _, mrr in theirs[name]))
            if models is pykeen_models:  # most of its curves are still rising
                longer = models.settings(Race(split, LONG_BUDGET), flat)[method][name]
                theirs[name] = theirs[name] + results.keep(f"{method}, {peer}: {name}, for longer", longer)
            ours = results.keep(f"{method}, hetlink", partial(race.hetlink, method))
            results.rows[f"{method}, {peer}"] = compare(theirs, ours)
    for method in ranking.MODELS:
        results.record(f"ranking, {method}", partial(ranking.compare, flat, method))
