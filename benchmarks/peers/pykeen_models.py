"""PyKEEN's models under its own training loops."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from pykeen import models, training, triples
from pykeen.regularizers import NoRegularizer
from torch import Tensor

from benchmarks.peers.flat import Flat
from benchmarks.peers.race import WIDTH, Curve, Race, Tick

MODELS: dict[str, Callable[..., models.Model]] = {
    "transe": partial(models.TransE, embedding_dim=WIDTH, scoring_fct_norm=2),
    "distmult": partial(models.DistMult, embedding_dim=WIDTH),
    "complex": partial(models.ComplEx, embedding_dim=WIDTH // 2),
    "simple": partial(models.SimplE, embedding_dim=WIDTH // 2),
    "rotate": partial(models.RotatE, embedding_dim=WIDTH // 2),
    "rescal": partial(models.RESCAL, embedding_dim=WIDTH),
    "rgcn": partial(models.RGCN, embedding_dim=WIDTH, num_layers=1),
}
# A model's own constraints, penalties and first weights suit its margin loss, and hold back cross-entropy.
UNPENALISED = {"regularizer": NoRegularizer(), "entity_initializer": "xavier_normal"}
UNCONSTRAINED = {"entity_constrainer": None, "entity_initializer": "xavier_normal"}
CHANGES: dict[str, dict[str, Any]] = {
    "transe": UNCONSTRAINED,
    "distmult": UNCONSTRAINED | UNPENALISED,
    "complex": UNPENALISED,
    "simple": UNPENALISED,
    "rescal": UNPENALISED,
}


class Setting(NamedTuple):
    """Cross-entropy under AdamW, which did far better on validation edges than PyKEEN's default losses."""

    negatives: int  # of the right kinds. With 0, each (head, relation) is scored against all nodes
    batch_size: int
    rate: float
    decay: float

    def __str__(self) -> str:
        return f"{f'{self.negatives} negatives' if self.negatives else '1-N'}, rate {self.rate}, decay {self.decay}"


SETTINGS = {
    "transe": [Setting(0, 64, 0.03, 0.1), Setting(4, 4096, 0.01, 0.3), Setting(8, 8192, 0.03, 0.1)],
    "distmult": [Setting(0, 32, 0.01, 1), Setting(8, 4096, 0.01, 1), Setting(8, 4096, 0.01, 3)],
    "complex": [Setting(0, 128, 0.01, 1), Setting(8, 4096, 0.01, 1), Setting(8, 4096, 0.01, 3)],
    "simple": [Setting(0, 32, 0.02, 1), Setting(8, 4096, 0.01, 1), Setting(8, 4096, 0.02, 0.5)],
    "rotate": [Setting(0, 32, 0.02, 0.1), Setting(4, 4096, 0.01, 0.3), Setting(8, 4096, 0.02, 0.1)],
    "rescal": [Setting(0, 128, 0.01, 1), Setting(0, 256, 0.01, 3), Setting(1, 512, 0.01, 1)],
    "rgcn": [Setting(0, 256, 0.01, 1), Setting(4, 16384, 0.003, 1), Setting(4, 32768, 0.003, 5)],
}


def settings(race: Race, flat: Flat) -> dict[str, dict[str, Callable[[], Curve]]]:
    return {
        method: {str(setting): partial(race.watched, partial(_train, flat, method, setting)) for setting in tried}
        for method, tried in SETTINGS.items()
    }


def factory(flat: Flat) -> triples.CoreTriplesFactory:
    return triples.CoreTriplesFactory(flat.training, flat.size, len(flat.relations))


def _train(flat: Flat, method: str, setting: Setting, tick: Tick) -> None:
    negatives, batch_size, rate, decay = setting
    data = factory(flat)
    model = MODELS[method](triples_factory=data, loss="crossentropy", random_seed=0, **CHANGES.get(method, {}))

    def score(heads: Tensor, relation: int, tails: Tensor) -> Tensor:
        return model.predict_t(torch.stack([heads, torch.full_like(heads, relation)], dim=1), tails=tails)

    class Ticking(training.TrainingCallback):
        def post_batch(self, *_: Any, **__: Any) -> None:
            tick(flat.scorers(score))
            model.train()

    sampling = {"negative_sampler": "pseudotyped", "negative_sampler_kwargs": {"num_negs_per_pos": negatives}}
    loop = partial(training.SLCWATrainingLoop, **sampling) if negatives else training.LCWATrainingLoop
    optimiser = {"optimizer_kwargs": {"lr": rate, "weight_decay": decay, "decoupled_weight_decay": True, "fused": True}}
    trainer = loop(model=model, triples_factory=data, automatic_memory_optimization=False, **optimiser)
    trainer.train(data, 10**6, batch_size, use_tqdm=False, callbacks=Ticking(), pin_memory=False)
