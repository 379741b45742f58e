"""Poincaré embeddings (Nickel and Kiela, 2017): linked nodes lie close in the ball, whatever the relation."""

from typing import Any

import torch
from torch import Tensor

from hetlink.embed.kge.trainer import ScoreFunction, Settings
from hetlink.embed.presets import Preset
from hetlink.embed.similarity import squares

LARGEST_NORM = 0.998  # nearer to the rim, float32 cannot tell distances apart
MOMENTUM, MEMORY = 0.8, 0.95


class RiemannianAdam(torch.optim.Optimizer):
    """Adam on the ball (Bécigneul and Ganea, 2019). Each row of the first group is a point, and `lr` a length there."""

    def __init__(self, groups: list[dict[str, Any]], lr: float) -> None:
        super().__init__(groups, {"lr": lr})
        self.steps = 0

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        self.steps += 1
        rate = self.defaults["lr"] * (1 - MEMORY**self.steps) ** 0.5 / (1 - MOMENTUM**self.steps)
        for points in self.param_groups[0]["params"]:
            state = self.state[points]
            if not state:
                state.update(mean=torch.zeros_like(points), square=torch.zeros_like(points[:, :1]))
            unit = (1 - _norms(points).square()) / 2  # the Euclidean size of a hyperbolic length of 1
            gradient = points.grad.mul_(unit)  # the Riemannian gradient, in an orthonormal frame
            state["mean"].lerp_(gradient, 1 - MOMENTUM)
            state["square"].lerp_(_norms(gradient).square(), 1 - MEMORY)
            points.addcmul_(state["mean"], unit / (state["square"].sqrt() + 1e-12), value=-rate)
            points.mul_((LARGEST_NORM / _norms(points)).clamp(max=1))


def _norms(points: Tensor) -> Tensor:
    return torch.linalg.vector_norm(points, dim=1, keepdim=True)


def _unchanged(points: Tensor, relation: Tensor) -> Tensor:
    return points


FUNCTION = ScoreFunction(
    forward=_unchanged,
    backward=_unchanged,
    initial_relation=lambda width: torch.zeros(0, width),
    similarity="poincare",
    penalty=squares,
    penalise_relations=False,
    scores_free=True,
    initial_norm=0.1,
    optimiser=RiemannianAdam,
)

fit = Preset(FUNCTION.train, Settings(learning_rate=0.3, regularisation=0.0))
