"""What is particular to `rgcn` and `sage`. test_methods.py holds what they share with every method."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_geometric.nn import RGCNConv, SAGEConv

from hetlink import archive
from hetlink.embed.gnn import corruption, pretraining, rgcn, sage
from hetlink.embed.gnn.decoder import Decoder
from hetlink.embed.gnn.descent import Descent
from hetlink.embed.gnn.encoder import Convolution, Encoder
from hetlink.embed.gnn.messages import Routes
from hetlink.errors import InputError, TrainingError
from tests.embed.graphs import (
    BINDS,
    DISEASE,
    DRUG,
    INTERACTS,
    TREATS,
    all_scores,
    graph_of,
    make_task,
    rank_share,
    with_validation_edges,
)

CPU = torch.device("cpu")
WIDTH = 4
SIZES = {"a": 7, "b": 4, "alone": 2}
FORWARD, BACKWARD, DIRECTED, SYMMETRIC = ("a", "r", "b"), ("b", "s", "a"), ("a", "t", "a"), ("a", "u", "a")
QUICK = {"seed": 0, "width": 8, "epochs": 1}


@pytest.fixture(autouse=True)
def encoders(tmp_path, monkeypatch):
    monkeypatch.setenv("HETLINK_HOME", str(tmp_path))
    return tmp_path / "encoders"


def random_edges(rng):
    edges = {}
    for relation in (FORWARD, DIRECTED, SYMMETRIC, BACKWARD):  # the order of their routes
        is_edge = rng.random((SIZES[relation[0]], SIZES[relation[2]])) < 0.3
        is_edge[0, 1] = True
        pairs = np.stack(np.nonzero(np.triu(is_edge, 1) if relation == SYMMETRIC else is_edge))
        edges[relation] = torch.tensor(rng.permutation(pairs, axis=1))
    return edges


def directions(edges):
    """(sender, receiver, edges) for each route."""
    for relation, pairs in edges.items():
        source, _, target = relation
        if relation == SYMMETRIC:
            yield source, target, torch.cat([pairs, pairs.flip(0)], dim=1)
        else:
            yield from [(source, target, pairs), (target, source, pairs.flip(0))]


def random_layer(seed):
    """A layer, its input, and the routes and edge lists of a graph with some edges hidden."""
    rng = np.random.default_rng(seed)
    edges = random_edges(rng)
    hides = {r: torch.tensor(rng.random(pairs.shape[1]) < 0.3) for r, pairs in edges.items()}
    routes = Routes(graph_of(SIZES, edges, [SYMMETRIC]), CPU).without({r: h.nonzero()[:, 0] for r, h in hides.items()})
    layer = Convolution(list(SIZES), len(routes), WIDTH, rng)
    vectors = {kind: torch.tensor(rng.normal(size=(n, WIDTH))).float().requires_grad_() for kind, n in SIZES.items()}
    return layer, vectors, routes, list(directions({r: pairs[:, ~hides[r]] for r, pairs in edges.items()}))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_a_layer_and_its_gradients_equal_rgcnconv_on_the_visible_edges(seed):
    layer, vectors, routes, visible = random_layer(seed)
    starts = dict(zip(SIZES, np.cumsum([0, *SIZES.values()]).tolist(), strict=False))
    edge_index = torch.cat([pairs + torch.tensor([[starts[s]], [starts[r]]]) for s, r, pairs in visible], dim=1)
    edge_type = torch.repeat_interleave(torch.tensor([pairs.shape[1] for *_, pairs in visible]))
    peer = RGCNConv(WIDTH, WIDTH, len(routes), bias=False)
    peer.weight.data, peer.root.data = torch.stack(list(layer.neighbours)).detach(), torch.eye(WIDTH)

    ours = torch.cat(list(layer(vectors, vectors, routes).values()))
    theirs = peer(torch.cat(list(vectors.values())), edge_index, edge_type)
    torch.testing.assert_close(ours, theirs)
    our_slopes = list(torch.autograd.grad(ours.sin().sum(), [*vectors.values(), *layer.neighbours]))
    *their_slopes, their_weight_slopes = torch.autograd.grad(theirs.sin().sum(), [*vectors.values(), peer.weight])
    torch.testing.assert_close(our_slopes, [*their_slopes, *their_weight_slopes])


def test_a_layer_equals_a_sum_of_sageconvs():
    layer, vectors, routes, visible = random_layer(0)
    expected = torch.zeros(SIZES["a"], WIDTH)
    with torch.no_grad():
        layer.own[0].zero_()
        for (sender, receiver, pairs), weight in zip(visible, layer.neighbours, strict=True):
            if receiver == "a":
                peer = SAGEConv((WIDTH, WIDTH), WIDTH)
                weight.copy_(peer.lin_l.weight.T)
                layer.own[0].add_(peer.lin_r.weight.T)
                layer.bias[0].add_(peer.lin_l.bias)
                expected += peer((vectors[sender], vectors["a"]), pairs)
        torch.testing.assert_close(layer(vectors, {"a": vectors["a"]}, routes), {"a": expected})


def test_degrees_count_visible_edges_at_the_whole_graphs_scale():
    routes = Routes(graph_of(SIZES, {FORWARD: [[0, 0, 5, 6], [1, 3, 3, 3]]}), CPU)
    to_b, to_a = routes.without({})
    assert (to_b.degrees(4).tolist(), to_a.degrees(7).tolist()) == ([0, 1, 0, 3], [2, 0, 0, 0, 0, 1, 1])
    to_b, to_a = routes.without({FORWARD: torch.tensor([0, 3])})
    assert (to_b.degrees(4).tolist(), to_a.degrees(7).tolist()) == ([0, 0, 0, 4], [2, 0, 0, 0, 0, 2, 0])


@pytest.mark.parametrize("layers", [1, 2, 3])
def test_one_kinds_vectors_do_not_depend_on_which_others_are_asked_for(layers):
    rng = np.random.default_rng(0)
    chain = {("a", "r", "b"): [[0, 1], [0, 1]], ("b", "r", "c"): [[0, 1], [1, 1]], ("c", "r", "d"): [[1], [0]]}
    routes = Routes(graph_of(dict.fromkeys("abcd", 2), chain), CPU)
    encoder = Encoder(routes, WIDTH, layers, rng)
    assert encoder.needed_kinds(["a"])[0] == set("abcd"[: layers + 1])
    assert torch.equal(encoder(routes.without({}), ["a"])["a"], encoder(routes.without({}), list("abcd"))["a"])


def test_the_decoder_and_its_scorers_equal_the_formula():
    rng = np.random.default_rng(0)
    decoder = Decoder(WIDTH, 2, rng).requires_grad_(False)
    decoder.hidden_bias += 0.3
    decoder.output_bias += torch.tensor([1.0, -2.0])
    sources, targets = (torch.tensor(rng.normal(size=(n, WIDTH))).float() for n in (5, 3))
    pairs = torch.tensor([[4, 1, 4, 0], [2, 2, 0, 1]])
    u, v = sources[pairs[0]], targets[pairs[1]]
    hidden = (torch.cat([u, v], dim=1) @ decoder.hidden_weight.T + decoder.hidden_bias).relu()
    expected = hidden @ decoder.output_weight.T + decoder.output_bias + (u * v) @ decoder.product_weight.T
    torch.testing.assert_close(decoder(sources, targets, pairs), expected)
    blocks = [scorer.block(torch.arange(5), torch.arange(3)) for scorer in decoder.scorers(sources, targets)]
    torch.testing.assert_close(torch.stack(blocks, dim=-1)[tuple(pairs)], expected)


def pair_set(pairs):
    return set(map(tuple, pairs.T.tolist()))


@pytest.mark.parametrize("name", ["rgcn", "sage", "sage-pretrained"])
def test_no_message_passes_along_an_edge_that_is_being_scored(name, monkeypatch):
    task, _ = make_task([TREATS, INTERACTS])
    carried, checked = {}, []
    encode, sage_loss, rgcn_loss = Descent.encode, corruption.Negatives.loss, rgcn._Training._loss

    def note_messages(self, hidden, kinds):
        carried.clear()
        for route in self.routes.without(hidden):
            senders, receivers = (self.routes.sizes[kind] for kind in (route.sender, route.receiver))
            route.deliver(torch.eye(senders), torch.eye(senders), total := torch.zeros(receivers, senders))
            carried[route.sender, route.receiver] = total.T > 0
        return encode(self, hidden, kinds)

    def check(source, target, edges):
        assert carried[source, target].any()
        assert not carried[source, target][tuple(edges)].any()
        assert not carried[target, source].T[tuple(edges)].any()
        checked.append((source, target))

    def check_sage(self, logits_of, edges, *rest):
        check(*next(ends for ends, matrix in carried.items() if matrix.shape == self._shape), edges)
        return sage_loss(self, logits_of, edges, *rest)

    def check_rgcn(self, relation, edges, *rest):
        check(relation[0], relation[2], edges)
        return rgcn_loss(self, relation, edges, *rest)

    monkeypatch.setattr(Descent, "encode", note_messages)
    monkeypatch.setattr(corruption.Negatives, "loss", check_sage)
    monkeypatch.setattr(rgcn._Training, "_loss", check_rgcn)
    if name == "sage-pretrained":
        sage.fit_pretrained(task, **QUICK, pretraining_epochs=3)
    else:
        (rgcn if name == "rgcn" else sage).fit(task, **QUICK)
    assert {TREATS[::2], INTERACTS[::2]} <= set(checked)


def test_negatives_are_all_the_pairs_that_are_no_edge_in_either_direction():
    edges = torch.tensor([[0, 1, 2], [1, 2, 3]])
    graph = graph_of({"a": 4}, {SYMMETRIC: edges}, [SYMMETRIC])
    negatives = corruption.Negatives(graph, SYMMETRIC, edges, np.random.default_rng(0))
    expected = {(0, 2), (0, 3), (1, 3), (2, 0), (3, 0), (3, 1)}
    assert pair_set(negatives.uniform(500)) == expected
    assert pair_set(negatives.corrupted(negatives.both_ways(edges), 100, 0.5)) == expected


@pytest.mark.parametrize("fit", [rgcn.fit, sage.fit])
def test_two_layers_recover_a_planted_structure(fit):
    task, test = make_task()
    assert rank_share(fit(task, seed=0, width=32, layers=2, epochs=10), task, test) < 0.1


@pytest.mark.parametrize("fit", [rgcn.fit, sage.fit, sage.fit_pretrained])
def test_a_graph_without_any_edge_still_has_vectors(fit):
    task, _ = make_task(free=True)
    sizes = {kind: task.graph[kind].num_nodes for kind in (DRUG, DISEASE)}
    model = fit(replace(task, graph=graph_of(sizes, {TREATS: [[], []]})), **QUICK)
    assert {kind: vectors.shape for kind, vectors in model.embeddings.items()} == {k: (n, 8) for k, n in sizes.items()}


@pytest.mark.parametrize("fit", [rgcn.fit, sage.fit])
def test_divergence_is_an_error(fit):
    with pytest.raises(TrainingError, match="diverged"):
        fit(make_task()[0], **QUICK, learning_rate=1e20)


@pytest.mark.parametrize("wrong", [{"layers": 0}, {"dropout": 1.0}, {"dropout": -0.1}, {"pretraining_epochs": 0}])
def test_a_bad_hyperparameter_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        sage.fit_pretrained(make_task()[0], **QUICK, **wrong)


def test_a_sage_scorer_is_saved_as_data(tmp_path):
    task, _ = make_task()
    model = sage.fit(task, **QUICK)
    scorers = archive.load(archive.save(model.scorers, tmp_path / "model"), dict, "model")
    assert torch.equal(all_scores(replace(model, scorers=scorers), task), all_scores(model, task))


@pytest.fixture
def pretrainings(monkeypatch):
    """The graphs that have been pre-trained on."""
    graphs, pretrain = [], pretraining._pretrain
    monkeypatch.setattr(pretraining, "_pretrain", lambda graph, **rest: graphs.append(graph) or pretrain(graph, **rest))
    return graphs


def pretrained_scores(task, **changes):
    return all_scores(sage.fit_pretrained(task, **(QUICK | {"pretraining_epochs": 2} | changes)), task)


def test_a_saved_encoder_is_reused_and_changes_no_result(pretrainings, encoders):
    first = pretrained_scores(make_task()[0])
    assert torch.equal(pretrained_scores(make_task()[0]), first)
    pretrained_scores(make_task()[0], learning_rate=0.001, epochs=2)
    assert len(pretrainings) == len(list(encoders.iterdir())) == 1


def test_an_encoder_that_saw_held_out_edges_is_not_reused(pretrainings):
    task, _ = make_task()
    pretrained_scores(with_validation_edges(task))
    pretrained_scores(task)
    pretrained_scores(make_task(free=True)[0])
    moved = task.graph.clone()
    moved[BINDS].edge_index[0, 0] = moved[DRUG].num_nodes - 1
    pretrained_scores(replace(task, graph=moved))
    assert len(pretrainings) == 4


@pytest.mark.parametrize("change", [{"seed": 1}, {"width": 4}, {"layers": 2}, {"pretraining_epochs": 3}])
def test_other_settings_get_another_encoder(change, pretrainings):
    task, _ = make_task()
    assert not torch.equal(pretrained_scores(task), pretrained_scores(task, **change))
    assert len(pretrainings) == 2


@pytest.mark.parametrize("damage", [lambda data: data[:-50], lambda data: data[:-4] + b"\x01\x02\x03\x04"])
def test_a_damaged_encoder_is_trained_again(damage, pretrainings, encoders):
    task, _ = make_task()
    first = pretrained_scores(task)
    [file] = encoders.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    for _ in range(2):
        assert torch.equal(pretrained_scores(task), first)
    assert len(pretrainings) == 2


def test_an_encoder_that_cannot_be_saved_is_still_used(encoders, capsys):
    encoders.write_text("a file where the folder should be")
    assert pretrained_scores(make_task()[0]).isfinite().all()
    assert "not saved" in capsys.readouterr().err
