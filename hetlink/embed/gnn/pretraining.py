"""Pre-training (Toma and Kalivoda): the encoder sees half the edges, and decoders reconstruct the other half."""

from functools import partial

import numpy as np
import torch
from torch import nn
from torch_geometric.data import HeteroData

from hetlink.embed.gnn.corruption import Negatives
from hetlink.embed.gnn.decoder import Decoder
from hetlink.embed.gnn.descent import Descent, Rates, draw_half
from hetlink.embed.gnn.encoder import Encoder
from hetlink.embed.gnn.encoder_cache import Weights, cached
from hetlink.embed.gnn.messages import Routes
from hetlink.embed.task import training_device
from hetlink.errors import InputError
from hetlink.progress import track

LEARNING_RATE = 0.04
DROPOUT = 0.3
SCORED_EDGES = 2048  # of each relation, in an epoch
NEGATIVES = 2  # for each of them
SWAPPED_SHARE = 0.5


def pretrained_weights(graph: HeteroData, *, seed: int, width: int, layers: int, epochs: int) -> Weights:
    if epochs < 1:
        raise InputError(f"pretraining_epochs must be above 0, not {epochs}.")
    settings = {"seed": int(seed), "width": width, "layers": layers, "epochs": epochs}
    return cached(graph, settings, partial(_pretrain, graph, **settings))


def _pretrain(graph: HeteroData, seed: int, width: int, layers: int, epochs: int) -> Weights:
    rng = np.random.default_rng([seed, 1])  # a stream apart from fine-tuning's
    routes = Routes(graph, training_device())
    decoders = nn.ModuleList(Decoder(width, 1, rng) for _ in routes.edges)
    descent = Descent(
        routes, Encoder(routes, width, layers, rng), decoders, Rates.from_scratch(LEARNING_RATE), DROPOUT, rng
    )
    negatives = {relation: Negatives(graph, relation, edges, rng) for relation, edges in routes.edges.items()}
    for _ in track(range(epochs), "Pre-training"):
        hidden = {relation: draw_half(edges.shape[1], rng) for relation, edges in routes.edges.items()}
        vectors, losses = descent.encode(hidden, routes.sizes), []
        for (relation, dropped), decoder in zip(hidden.items(), decoders, strict=True):
            if count := min(len(dropped), SCORED_EDGES):
                scored = dropped[torch.from_numpy(rng.choice(len(dropped), count, replace=False))]
                logits_of = partial(decoder, vectors[relation[0]], vectors[relation[2]])
                losses.append(
                    negatives[relation].loss(logits_of, routes.edges[relation][:, scored], NEGATIVES, SWAPPED_SHARE)
                )
        descent.step(losses)
    return {name: weights.cpu() for name, weights in descent.mean_encoder.state_dict().items()}
