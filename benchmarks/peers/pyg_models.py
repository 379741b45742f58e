"""PyG's own models, under their own losses and negatives."""

from functools import partial

import torch
from torch import Tensor
from torch_geometric.nn import kge

from benchmarks.peers.flat import Flat
from benchmarks.peers.race import WIDTH, Race, Tick, Trainings

MODELS = {
    "transe": partial(kge.TransE, hidden_channels=WIDTH, p_norm=2),
    "distmult": partial(kge.DistMult, hidden_channels=WIDTH),
    "complex": partial(kge.ComplEx, hidden_channels=WIDTH // 2),
    "rotate": partial(kge.RotatE, hidden_channels=WIDTH // 2),
}
RATES = (0.003, 0.02)
BATCH_SIZE = 4096


def settings(race: Race, flat: Flat) -> Trainings:
    return {
        method: {f"rate {rate}": partial(race.watched, partial(train, flat, method, rate)) for rate in RATES}
        for method in MODELS
    }


def train(flat: Flat, method: str, rate: float, tick: Tick) -> None:
    torch.manual_seed(0)
    model = MODELS[method](flat.size, len(flat.relations))
    optimiser = torch.optim.Adam(model.parameters(), lr=rate, fused=True)

    def score(heads: Tensor, relation: int, tails: Tensor) -> Tensor:
        return torch.stack([model(head[None], torch.tensor([relation]), tails) for head in heads])

    while True:
        for batch in flat.training[torch.randperm(len(flat.training))].split(BATCH_SIZE):
            optimiser.zero_grad()
            model.loss(*batch.T).backward()
            optimiser.step()
            tick(flat.scorers(score))
