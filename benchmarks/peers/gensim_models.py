"""gensim's skip-gram and Poincaré embeddings, scored by hetlink's formulas."""

from functools import partial

import numpy as np
import torch
from gensim.models import Word2Vec
from gensim.models.poincare import PoincareModel

from benchmarks.peers.flat import Flat
from benchmarks.peers.race import WIDTH, Curve, Race, Scorers, Tick, Trainings
from hetlink.embed.vector_scorers import VectorScorer
from hetlink.embed.walks import skipgram
from hetlink.embed.walks.labelled import WalkingRDF


def settings(race: Race, flat: Flat) -> Trainings:
    return {
        "walking": {
            f"window {window}, rate {rate}": partial(_word2vec, race, flat, window, rate)
            for window, rate in ((3, 0.025), (3, 0.05), (10, 0.025))
        },
        "poincare": {
            f"batches of {size}, rate {rate}": partial(race.watched, partial(_poincare, flat, size, rate))
            for size, rate in ((10, 0.1), (100, 0.1), (100, 0.5))
        },
    }


def _word2vec(race: Race, flat: Flat, window: int, rate: float) -> Curve:
    """An epoch is one walk from each node, as in hetlink. gensim's are drawn beforehand, off the clock."""
    method, graph = WalkingRDF(), flat.task.graph
    walker, most_epochs = method.walker(flat.task), 70
    starts, rng = walker.starts(), np.random.default_rng(0)
    order = np.concatenate([rng.permutation(starts) for _ in range(most_epochs)])
    tokens = walker.walk(order, method.config.walk_length, rng)
    words = np.arange(walker.token_count).astype(str).astype(object)
    walks = words[tokens].tolist()
    noise = (np.bincount(tokens.ravel(), minlength=walker.token_count) + 0.1) ** skipgram.NOISE_POWER

    def fit(epochs: int) -> Scorers:
        options = {"vector_size": WIDTH, "window": window, "alpha": rate, "workers": torch.get_num_threads()}
        model = Word2Vec(walks[: epochs * len(starts)], sg=1, min_count=1, epochs=1, **options)
        centres, contexts = torch.zeros(2, walker.token_count, WIDTH)
        seen = np.array(model.wv.index_to_key).astype(int)
        centres[seen], contexts[seen] = torch.from_numpy(model.wv.vectors), torch.from_numpy(model.syn1neg)
        method.load_state_dict(skipgram.node_state(graph, centres, contexts, noise / noise.sum()))
        return {relation: method.scorer(graph, relation) for relation in flat.task.train}

    return race.repeated(fit, most_epochs)


def _poincare(flat: Flat, batch_size: int, rate: float, tick: Tick) -> None:
    def score(heads: torch.Tensor, _: int, tails: torch.Tensor) -> torch.Tensor:
        left, right = (torch.from_numpy(model.kv.vectors[rows[nodes.numpy()]]).float() for nodes in (heads, tails))
        return VectorScorer(left, right, "poincare").block(torch.arange(len(left)), torch.arange(len(right)))

    class Ticking(PoincareModel):
        def _train_on_batch(self, *arguments: object, **keywords: object) -> object:
            tick(scorers)
            return super()._train_on_batch(*arguments, **keywords)

    model = Ticking(flat.training[:, ::2].tolist(), size=WIDTH, alpha=rate, burn_in=0)
    rows, scorers = np.array([model.kv.key_to_index[node] for node in range(flat.size)]), flat.scorers(score)
    model.train(epochs=10**6, batch_size=batch_size)
