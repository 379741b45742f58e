"""PyKEEN's models under its own training loops."""

import gc
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import torch
from pykeen import models, training, triples
from pykeen.regularizers import NoRegularizer
from torch import Tensor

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
    "transr": partial(models.TransR, embedding_dim=WIDTH, relation_dim=16, scoring_fct_norm=2),  # for speed
    "hole": partial(models.HolE, embedding_dim=WIDTH),
    "conve": partial(models.ConvE, embedding_dim=WIDTH, output_channels=8),  # as hetlink's
    "rgcn": partial(models.RGCN, embedding_dim=WIDTH, num_layers=1),
    "compgcn": partial(models.CompGCN, embedding_dim=WIDTH),
}


def _scaled_identity(scale: float, weights: Tensor) -> Tensor:
    """Starts each relation's matrix so. A vector stands for the first row of one, as HolE's does."""
    identity = torch.eye(*weights.shape[1:])
    return (scale * (identity if weights.dim() > 2 else identity[0])).expand_as(weights).clone()


# A model's own constraints, penalties and first weights suit its margin loss, and hold back cross-entropy.
UNPENALISED = {"regularizer": NoRegularizer(), "entity_initializer": "xavier_normal"}
UNCONSTRAINED = {"entity_constrainer": None, "entity_initializer": "xavier_normal"}
SQUARED_LENGTH = {"regularizer": "powersum", "regularizer_kwargs": {"weight": 0.005, "p": 2}}
CHANGES: dict[str, dict[str, Any]] = {
    "transe": UNCONSTRAINED,
    "distmult": UNCONSTRAINED | UNPENALISED,
    "complex": UNPENALISED,
    "simple": UNPENALISED,
    "rescal": UNPENALISED | {"relation_initializer": "xavier_normal"},
    "transh": UNPENALISED | {"relation_regularizer": NoRegularizer()},
    "transr": UNCONSTRAINED
    | {"relation_constrainer": None, "relation_projection_initializer": partial(_scaled_identity, 1)},
    "hole": UNCONSTRAINED
    | {"relation_initializer": partial(_scaled_identity, 0.3), "entity_representation_kwargs": SQUARED_LENGTH},
    "compgcn": {
        "encoder_kwargs": {"entity_representations_kwargs": {"embedding_dim": WIDTH, "initializer": "xavier_normal"}}
    },
}
MATRIX_PLACES = {"transh": 0}  # among a relation's weights, if not last. TransH's normal makes its matrix
LONGEST_PROJECTION = 1e3  # of TransR. At its own 1, no two scores are far enough apart for a softmax


class Setting(NamedTuple):
    """Cross-entropy under AdamW, which did far better on validation edges than PyKEEN's default losses."""

    negatives: int  # of the right kinds. With 0, each (head, relation) is scored against all nodes
    batch_size: int
    rate: float
    decay: float
    epsilon: float = 1e-8  # Adam's. A larger one slows rare nodes, which would else memorise their few edges
    fall: float = 1  # the rate's factor after each epoch. A constant rate leaves a curve noisy, and lower
    matrix_rate: float = 1  # the share of the rate for a relation's matrix, a step in which moves scores far


# From trials on the validation edges of seed 3. A curve that was still rising there has a slower fall here.
SETTINGS = {
    "transe": Setting(8, 4096, 0.02, 0.15, fall=0.96),
    "distmult": Setting(8, 4096, 0.015, 1.5, fall=0.96),
    "complex": Setting(0, 128, 0.03, 1, 1e-5, fall=0.98),
    "simple": Setting(8, 4096, 0.015, 1, fall=0.96),
    "rotate": Setting(8, 4096, 0.02, 0.1, fall=0.98),
    "rescal": Setting(0, 128, 0.03, 1, 1e-5, fall=0.98, matrix_rate=0.3),
    "transh": Setting(4, 4096, 0.015, 0.3, fall=0.98, matrix_rate=0.01),
    "transr": Setting(4, 512, 0.01, 0.1, fall=0.95, matrix_rate=0.1),
    "hole": Setting(8, 4096, 0.01, 0, fall=0.98, matrix_rate=0.02),
    "conve": Setting(0, 32, 0.01, 0.3, fall=0.98),
    "rgcn": Setting(8, 16384, 0.005, 3, fall=0.9),
    "compgcn": Setting(4, 16384, 0.01, 0.3, fall=0.9),
}


def settings(race: Race, flat: Flat) -> Trainings:
    return {
        method: {str(setting): partial(race.watched, partial(train, flat, method, setting, race.split.seed))}
        for method, setting in SETTINGS.items()
    }


def factory(flat: Flat, *, with_inverses: bool = False) -> triples.CoreTriplesFactory:
    return triples.CoreTriplesFactory(flat.training, flat.size, len(flat.relations), with_inverses)


def build(flat: Flat, method: str, seed: int) -> models.ERModel:
    data = factory(flat, with_inverses=method == "compgcn")
    model = MODELS[method](triples_factory=data, loss="crossentropy", random_seed=seed, **CHANGES.get(method, {}))
    if method == "transr":
        model.interaction.max_projection_norm = LONGEST_PROJECTION
    if method == "transh":  # PyKEEN 1.11 keeps the translation at unit length, where the paper keeps the normal
        normal, translation = model.relation_representations
        normal.constrainer, translation.constrainer = translation.constrainer, None
    return model


def _optimiser(matrices: set[torch.nn.Parameter], setting: Setting) -> type[torch.optim.Adam]:
    """A class, since PyKEEN builds its optimiser anew when training starts."""

    class TwoRates(torch.optim.Adam):
        def __init__(self, params: Iterable[Tensor], **_: Any) -> None:
            groups: list[dict[str, Any]] = [
                {"params": [weights for weights in params if weights not in matrices]},
                {"params": list(matrices), "lr": setting.rate * setting.matrix_rate},
            ]
            decay = {"weight_decay": setting.decay, "decoupled_weight_decay": True}
            super().__init__(groups, lr=setting.rate, eps=setting.epsilon, fused=True, **decay)

    return TwoRates


def train(flat: Flat, method: str, setting: Setting, seed: int, tick: Tick) -> None:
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

    sampling = {"negative_sampler": "pseudotyped", "negative_sampler_kwargs": {"num_negs_per_pos": setting.negatives}}
    loop = partial(training.SLCWATrainingLoop, **sampling) if setting.negatives else training.LCWATrainingLoop
    schedule = {"lr_scheduler": "exponential", "lr_scheduler_kwargs": {"gamma": setting.fall}}
    optimiser = _optimiser(set(model.relation_representations[MATRIX_PLACES.get(method, -1)].parameters()), setting)
    trainer = loop(
        model=model, triples_factory=data, optimizer=optimiser, automatic_memory_optimization=False, **schedule
    )
    gc.freeze()  # PyKEEN collects garbage after each epoch, and must not pay for the objects of other libraries
    try:
        trainer.train(data, 10**6, setting.batch_size, use_tqdm=False, callbacks=Ticking(), pin_memory=False)
    finally:
        gc.unfreeze()
