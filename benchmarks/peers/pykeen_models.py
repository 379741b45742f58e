"""PyKEEN's models under its own training loops."""

import gc
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from pykeen import models, training, triples
from pykeen.regularizers import NoRegularizer

from benchmarks.peers.flat import Flat
from benchmarks.peers.pykeen_scores import score
from benchmarks.peers.race import WIDTH, Race, Tick, Trainings

MODELS: dict[str, Callable[..., models.Model]] = {
    "transe": partial(models.TransE, embedding_dim=WIDTH, scoring_fct_norm=2),
    "distmult": partial(models.DistMult, embedding_dim=WIDTH),
    "complex": partial(models.ComplEx, embedding_dim=WIDTH // 2),
    "simple": partial(models.SimplE, embedding_dim=WIDTH // 2),
    "rotate": partial(models.RotatE, embedding_dim=WIDTH // 2),
    "rescal": partial(models.RESCAL, embedding_dim=WIDTH),
    "transh": partial(models.TransH, embedding_dim=WIDTH),
    "transr": partial(models.TransR, embedding_dim=WIDTH, relation_dim=32, scoring_fct_norm=2),  # for speed
    "hole": partial(models.HolE, embedding_dim=WIDTH),
    "conve": partial(models.ConvE, embedding_dim=WIDTH, output_channels=8),  # as hetlink's
    "rgcn": partial(models.RGCN, embedding_dim=WIDTH, num_layers=1),
    "compgcn": partial(models.CompGCN, embedding_dim=WIDTH),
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
    "transh": {"relation_regularizer": NoRegularizer()},
    "transr": UNCONSTRAINED | {"relation_constrainer": None},
    "hole": UNCONSTRAINED,
}
LONGEST_PROJECTION = 1e3  # of TransR. At its own 1, no two scores are far enough apart for a softmax


class Setting(NamedTuple):
    """Cross-entropy under AdamW, which did far better on validation edges than PyKEEN's default losses."""

    negatives: int  # of the right kinds. With 0, each (head, relation) is scored against all nodes
    batch_size: int
    rate: float
    decay: float
    epsilon: float = 1e-8  # Adam's. A larger one slows rare nodes, which would else memorise their few edges

    def __str__(self) -> str:
        return f"{f'{self.negatives} negatives' if self.negatives else '1-N'}, rate {self.rate}, decay {self.decay}"


# The best of short trials on the validation edges of seed 3.
SETTINGS = {
    "transe": [Setting(4, 4096, 0.01, 0.3)],
    "distmult": [Setting(8, 4096, 0.01, 1), Setting(8, 4096, 0.01, 3)],  # the second peaks early
    "complex": [Setting(0, 128, 0.02, 1, 1e-5)],
    "simple": [Setting(8, 4096, 0.01, 1)],
    "rotate": [Setting(8, 4096, 0.02, 0.1)],
    "rescal": [Setting(0, 128, 0.03, 0.5, 3e-4)],
    "transh": [Setting(4, 4096, 0.01, 0.5, 1e-5)],
    "transr": [Setting(1, 512, 0.01, 0.3)],
    "hole": [Setting(4, 4096, 0.003, 3, 1e-5)],
    "conve": [Setting(0, 32, 0.01, 0.3)],
    "rgcn": [Setting(4, 16384, 0.003, 1)],
    "compgcn": [Setting(4, 16384, 0.01, 1)],
}


def settings(race: Race, flat: Flat) -> Trainings:
    return {
        method: {
            str(setting): partial(race.watched, partial(train, flat, method, setting, race.split.seed))
            for setting in tried
        }
        for method, tried in SETTINGS.items()
    }


def factory(flat: Flat, *, with_inverses: bool = False) -> triples.CoreTriplesFactory:
    return triples.CoreTriplesFactory(flat.training, flat.size, len(flat.relations), with_inverses)


def build(flat: Flat, method: str, seed: int) -> models.ERModel:
    data = factory(flat, with_inverses=method == "compgcn")
    model = MODELS[method](triples_factory=data, loss="crossentropy", random_seed=seed, **CHANGES.get(method, {}))
    if method == "transr":
        model.interaction.max_projection_norm = LONGEST_PROJECTION
    return model


def train(flat: Flat, method: str, setting: Setting, seed: int, tick: Tick) -> None:
    negatives, batch_size, rate, decay, epsilon = setting
    model, data = build(flat, method, seed), factory(flat)
    if model.use_inverse_triples:  # it passes messages along them, but no ranking asks for their scores
        data = triples.CoreTriplesFactory(flat.training * torch.tensor([1, 2, 1]), flat.size, model.num_relations)
    scorers = flat.scorers(partial(score, model))

    class Ticking(training.TrainingCallback):
        def pre_batch(self, **_: Any) -> None:
            """At `post_batch` a graph network still holds the vectors that it made under dropout."""
            tick(scorers)
            if not model.training:  # it was scored
                model.train().post_parameter_update()

    sampling = {"negative_sampler": "pseudotyped", "negative_sampler_kwargs": {"num_negs_per_pos": negatives}}
    loop = partial(training.SLCWATrainingLoop, **sampling) if negatives else training.LCWATrainingLoop
    adam = {"lr": rate, "eps": epsilon, "weight_decay": decay, "decoupled_weight_decay": True, "fused": True}
    trainer = loop(model=model, triples_factory=data, automatic_memory_optimization=False, optimizer_kwargs=adam)
    gc.freeze()  # PyKEEN collects garbage after each epoch, and must not pay for the objects of other libraries
    try:
        trainer.train(data, 10**6, batch_size, use_tqdm=False, callbacks=Ticking(), pin_memory=False)
    finally:
        gc.unfreeze()
