"""Pre-training (Toma and Kalivoda): the encoder sees half the edges, and decoders reconstruct the other half."""

import hashlib
import json
from functools import partial
from typing import Any

import numpy as np
import torch
from torch_geometric.data import HeteroData

from hetlink.embed.gnn.corruption import Negatives
from hetlink.embed.gnn.decoder import FeedForwardDecoder
from hetlink.embed.gnn.graph_network import GraphNetwork
from hetlink.embed.gnn.link_predictor import LearningRates, NetworkTrainer, copy_weights, seeded_torch
from hetlink.embed.gnn.message_graph import GraphShape, MessageGraph
from hetlink.embed.state_dicts import StateDict
from hetlink.embed.task import Task
from hetlink.progress import track

VERSION = 2  # part of a cached encoder's name: raise it with any change to the encoder or to how it is pre-trained
LEARNING_RATE = 0.04
DROPOUT = 0.3
SCORED_EDGES = 2048  # of each relation, in an epoch
NEGATIVES = 2  # for each of them
SWAPPED_SHARE = 0.5  # of the negatives, which take the end of another edge


def pretrained_weights(network: GraphNetwork[Any], task: Task, graph: MessageGraph, epochs: int) -> StateDict:
    """The weights of the network's inputs and encoder, from the task's cache if it has them."""
    name = cache_name(network, task.graph, epochs)
    weights = task.cache.get(name)
    if weights is None:
        with seeded_torch(network.config.seed, graph.device):
            weights = task.cache[name] = _pretrain(network, task.graph, graph, epochs)
    return weights


def cache_name(network: GraphNetwork[Any], graph: HeteroData, epochs: int) -> str:
    """A hash of exactly what the encoder sees. So one that saw a task's held-out edges has another name."""
    shape, config = GraphShape.of(graph), network.config
    edge_lists = [graph[relation].edge_index.numpy() for relation in shape.relations]
    settings = [VERSION, config.seed, config.width, config.layers, epochs]
    sizes = [*shape.node_counts.values(), *(edges.shape[1] for edges in edge_lists)]
    digest = hashlib.sha256(json.dumps([settings, shape.metadata, sizes]).encode())
    for edges in edge_lists:
        digest.update(edges.tobytes())
    for kind in network.attributes.types:
        digest.update(shape.node_types[kind].encode() + network.attributes.matrix(graph, kind).tobytes())
    return digest.hexdigest()


def _pretrain(network: GraphNetwork[Any], data: HeteroData, graph: MessageGraph, epochs: int) -> StateDict:
    rng = np.random.default_rng([network.config.seed, 1])  # a stream apart from fine-tuning's
    decoders = {relation: FeedForwardDecoder(network.config.width, 1, rng) for relation in graph.edges}
    model = network.build_model(rng, list(decoders.values()))
    trainer = NetworkTrainer(model, graph, LearningRates.from_scratch(LEARNING_RATE), DROPOUT, rng)
    negatives = {relation: Negatives(data, relation, edges, rng) for relation, edges in graph.edges.items()}
    for _ in track(range(epochs), "Pre-training"):
        hidden = {relation: trainer.draw_half(edges.shape[1]) for relation, edges in graph.edges.items()}
        vectors, losses = trainer.encode(graph.node_counts, hidden), []
        for relation, dropped in hidden.items():
            if count := min(len(dropped), SCORED_EDGES):
                scored = dropped[torch.from_numpy(rng.choice(len(dropped), count, replace=False))]
                logits_of = partial(decoders[relation], vectors[relation[0]], vectors[relation[2]])
                edges = graph.edges[relation][:, scored]
                losses.append(negatives[relation].loss(logits_of, edges, NEGATIVES, SWAPPED_SHARE))
        trainer.step(losses)
    weights = copy_weights(trainer.averaged)
    return {name: values for name, values in weights.items() if not name.startswith("decoders.")}
