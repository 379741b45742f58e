"""Poincaré embeddings (Nickel and Kiela, 2017): linked nodes lie close in the ball, whatever the relation."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.interface import Abilities
from hetlink.embed.kge.base import DistanceKGE, KGEConfig

LARGEST_NORM = 0.998  # nearer to the rim, float32 cannot tell distances apart
BETA1, BETA2 = 0.8, 0.95  # Adam's decay of the gradient's mean and of its square


class Poincare(DistanceKGE[KGEConfig]):
    defaults = KGEConfig(learning_rate=0.3, regularisation=0.0)
    abilities = Abilities(embeddings=True, free_setting=True, gpu=True)
    similarity = "poincare"
    initial_norm = 0.1

    def initial_relation(self, rng: np.random.Generator) -> Tensor:
        return torch.zeros(0)

    def degree_coordinates(self, *, same_kind: bool) -> None:
        """The degrees would not fit in the ball."""

    def source_side(self, sources: Tensor, relation: Tensor) -> Tensor:
        return sources

    def optimiser(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        return RiemannianAdam(groups, self.config.learning_rate)


class RiemannianAdam(torch.optim.Optimizer):
    """Adam on the ball (Bécigneul and Ganea, 2019). Each row of the first group is a point, and `lr` a length there."""

    def __init__(self, groups: list[dict[str, Any]], lr: float) -> None:
        super().__init__(groups, {"lr": lr})
        self.steps = 0

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        self.steps += 1
        rate = self.defaults["lr"] * (1 - BETA2**self.steps) ** 0.5 / (1 - BETA1**self.steps)
        for points in self.param_groups[0]["params"]:
            state = self.state[points]
            if not state:
                state.update(mean=torch.zeros_like(points), square=torch.zeros_like(points[:, :1]))
            unit = (1 - _norms(points).square()) / 2  # the Euclidean size of a hyperbolic length of 1
            gradient = points.grad.mul_(unit)  # the Riemannian gradient, in an orthonormal frame
            state["mean"].lerp_(gradient, 1 - BETA1)
            state["square"].lerp_(_norms(gradient).square(), 1 - BETA2)
            points.addcmul_(state["mean"], unit / (state["square"].sqrt() + 1e-12), value=-rate)
            points.mul_((LARGEST_NORM / _norms(points)).clamp(max=1))


def _norms(points: Tensor) -> Tensor:
    return torch.linalg.vector_norm(points, dim=1, keepdim=True)
