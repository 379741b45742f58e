"""A user's PyG encoder as a method. The docs' examples take two of them through a database."""

import pytest
import torch
from torch import nn
from torch_geometric.nn import GraphSAGE, HeteroConv, HGTConv, SAGEConv, to_hetero

import hetlink
from hetlink.embed import registry
from hetlink.errors import InputError
from tests.embed.graphs import DISEASE, DRUG, GENE, INTERACTS, TREATS, all_scores, graph_of, make_task, rank_share


@pytest.fixture(autouse=True)
def own_registry():
    yield
    registry.METHODS.pop("mine", None)


def registered(build, **options):
    hetlink.register_encoder("mine", build, **{"width": 32, "epochs": 10} | options)
    return registry.find_method("mine")


def traced(metadata, config):
    return to_hetero(GraphSAGE(config.width, config.width, 2, dropout=0.1, norm="batch_norm"), metadata)


def lazy(metadata, config):
    return HeteroConv({edge_type: SAGEConv((-1, -1), config.width) for edge_type in metadata[1]})


def transformer(metadata, config):
    return HGTConv(config.width, config.width, metadata)


@pytest.mark.parametrize(("build", "like"), [(traced, "rgcn"), (lazy, "sage"), (transformer, "rgcn")])
def test_recovers_a_planted_structure_and_loads_with_the_same_scores(build, like):
    task, test = make_task()
    method, state = registered(build, like=like), torch.get_rng_state()
    fitted = method().fit(task)
    assert rank_share(fitted, task, test) < 0.15  # chance is 0.5, and the transformer gets 0.11 on some CPUs
    assert torch.equal(all_scores(method().load_state_dict(fitted.state_dict()), task), all_scores(fitted, task))
    assert torch.equal(torch.get_rng_state(), state)


def test_a_seed_repeats():
    task, _ = make_task()
    method = registered(traced, epochs=1)
    first, again, other = (all_scores(method(seed=seed).fit(task), task) for seed in (0, 0, 1))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_kinds_without_edges_bypass_the_encoder():
    task, _ = make_task([], free=True)
    graph = graph_of({DRUG: 3, DISEASE: 2, GENE: 80}, {TREATS: [], INTERACTS: task.graph[INTERACTS].edge_index})
    vectors = registered(traced, epochs=1)().fit(hetlink.Task(graph, {}, {})).embeddings(graph)
    assert [tuple(values.shape) for values in vectors.values()] == [(3, 32), (2, 32), (80, 32)]


class FunctionalDropout(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv = SAGEConv(width, width)

    def forward(self, x, edge_index):
        return nn.functional.dropout(self.conv(x, edge_index), training=self.training)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda metadata, config: HGTConv(config.width, 7, metadata), r"\[nodes, 32\].*\[2, 7\]"),
        (lambda metadata, config: lazy((metadata[0], metadata[1][:2]), config), "kind2 it gave none"),
        (lambda metadata, config: None, "must be a torch module"),
        (lambda metadata, config: to_hetero(FunctionalDropout(config.width), metadata), "torch.nn.Dropout"),
        (nn.Identity(), "function of"),
    ],
)
def test_a_faulty_encoder_is_explained(build, message):
    with pytest.raises(InputError, match=message):
        registered(build)().fit(make_task()[0])


@pytest.mark.parametrize(("options", "message"), [({"like": "transe"}, "rgcn or sage"), ({"widht": 8}, "widht")])
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        registered(lazy, **options)


def test_weights_of_another_encoder_are_refused():
    state = registered(lazy, epochs=1)().fit(make_task()[0]).state_dict()
    with pytest.raises(InputError, match="do not fit"):
        registered(transformer)().load_state_dict(state)
