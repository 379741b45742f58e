"""The modules of the graph networks, against PyG's own layers and the papers' formulas."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_geometric.data import HeteroData
from torch_geometric.nn import GATConv, HeteroConv, RGCNConv, SAGEConv
from torch_geometric.transforms import ToSparseTensor, ToUndirected

from hetlink.embed.gnn.compgcn import COMPOSITIONS, CompGCNEncoder
from hetlink.embed.gnn.decoder import FeedForwardDecoder
from hetlink.embed.gnn.encoder import RelationalConv, RelationalEncoder
from hetlink.embed.gnn.link_predictor import LinkPredictor, seeded_torch
from hetlink.embed.gnn.message_graph import GraphShape, MessageGraph
from hetlink.embed.gnn.node_inputs import NodeInputs
from tests.embed.graphs import graph_of

WIDTH = 4
SIZES = {"a": 7, "b": 4, "alone": 2}
FORWARD, BACKWARD, DIRECTED, SYMMETRIC = ("a", "r", "b"), ("b", "s", "a"), ("a", "t", "a"), ("a", "u", "a")


@pytest.fixture(autouse=True)
def seeded():
    with seeded_torch(0):
        yield


def message_graph(sizes, edges, symmetric=()):
    graph = graph_of(sizes, edges, symmetric)
    return MessageGraph(GraphShape.of(graph), graph)


def random_input(seed):
    """PyG's metadata, `x_dict` and `edge_index_dict` for a graph with relations of every sort."""
    rng, edges = np.random.default_rng(seed), {}
    for relation in (FORWARD, DIRECTED, SYMMETRIC, BACKWARD):
        is_edge = rng.random((SIZES[relation[0]], SIZES[relation[2]])) < 0.3
        is_edge[0, 1] = True
        pairs = np.stack(np.nonzero(np.triu(is_edge, 1) if relation == SYMMETRIC else is_edge))
        edges[relation] = torch.tensor(rng.permutation(pairs, axis=1))
    graph = message_graph(SIZES, edges, [SYMMETRIC])
    hidden = {r: torch.tensor(rng.random(pairs.shape[1]) < 0.3).nonzero()[:, 0] for r, pairs in edges.items()}
    x_dict = {
        graph.shape.node_types[kind]: torch.tensor(rng.normal(size=(count, WIDTH))).float().requires_grad_()
        for kind, count in SIZES.items()
    }
    return graph.shape.metadata, x_dict, graph.neighbourhood(SIZES, hidden).edge_index_dict


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_a_layer_and_its_gradients_equal_rgcnconv(seed):
    metadata, x_dict, edge_index_dict = random_input(seed)
    layer = RelationalConv(metadata, WIDTH)
    weights = [layer.convs[edge_type].lin_l.weight for edge_type in edge_index_dict]
    starts = dict(zip(x_dict, np.cumsum([0, *SIZES.values()]).tolist(), strict=False))
    shifted = [pairs + torch.tensor([[starts[s]], [starts[r]]]) for (s, _, r), pairs in edge_index_dict.items()]
    edge_type = torch.repeat_interleave(torch.tensor([pairs.shape[1] for pairs in shifted]))
    peer = RGCNConv(WIDTH, WIDTH, len(weights), bias=False)
    peer.weight.data, peer.root.data = torch.stack(weights).detach().mT, torch.eye(WIDTH)

    ours = torch.cat(list(layer(x_dict, edge_index_dict).values()))
    theirs = peer(torch.cat(list(x_dict.values())), torch.cat(shifted, dim=1), edge_type)
    torch.testing.assert_close(ours, theirs)
    our_slopes = list(torch.autograd.grad(ours.sin().sum(), [*x_dict.values(), *weights]))
    *their_slopes, their_weight_slopes = torch.autograd.grad(theirs.sin().sum(), [*x_dict.values(), peer.weight])
    torch.testing.assert_close(our_slopes, [*their_slopes, *their_weight_slopes.mT])


@torch.no_grad()
def test_a_layer_equals_a_heteroconv_of_sageconvs():
    metadata, x_dict, edge_index_dict = random_input(0)
    layer, peer = RelationalConv(metadata, WIDTH), HeteroConv({t: SAGEConv(WIDTH, WIDTH) for t in metadata[1]})
    for root in layer.roots.values():
        root.weight.zero_()
    for edge_type, conv in peer.convs.items():
        layer.convs[edge_type].lin_l.weight.copy_(conv.lin_l.weight)
        layer.roots[edge_type[2]].weight.add_(conv.lin_r.weight)
        layer.roots[edge_type[2]].bias.add_(conv.lin_l.bias)
    ours, theirs = layer(x_dict, edge_index_dict), peer(x_dict, edge_index_dict)
    torch.testing.assert_close({node_type: ours[node_type] for node_type in theirs}, theirs)


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("build", [RelationalEncoder, lambda *sizes: CompGCNEncoder(*sizes, "subtraction")])
def test_an_encoder_takes_any_heterodata_as_edge_lists_or_sparse_matrices(build):
    data = HeteroData()
    data["author"].x, data["paper"].x = torch.randn(3, WIDTH), torch.randn(6, WIDTH)
    data["author", "writes", "paper"].edge_index = torch.tensor([[0, 0, 1, 2], [1, 4, 4, 5]])
    data = ToUndirected()(data)
    encoder = build(data.metadata(), WIDTH, 2)
    by_kernel = encoder(data.x_dict, data.edge_index_dict)
    sparse = ToSparseTensor(layout=torch.sparse_csr)(data.clone())
    torch.testing.assert_close(encoder(data.x_dict, sparse.adj_t_dict), by_kernel)
    in_double = encoder.double()({name: x.double() for name, x in data.x_dict.items()}, data.edge_index_dict)
    torch.testing.assert_close(in_double, by_kernel, check_dtype=False, atol=1e-5, rtol=0)


def test_another_pyg_layer_can_take_the_place_of_a_mean():
    metadata, x_dict, edge_index_dict = random_input(0)
    layer, (sender, _, receiver), edge_type = RelationalConv(metadata, WIDTH), metadata[1][0], metadata[1][0]
    layer.convs[edge_type] = attention = GATConv(WIDTH, WIDTH, add_self_loops=False)
    expected = x_dict[receiver] + attention((x_dict[sender], x_dict[receiver]), edge_index_dict[edge_type])
    torch.testing.assert_close(layer(x_dict, {edge_type: edge_index_dict[edge_type]})[receiver], expected)


@pytest.mark.parametrize("edge", [(3, 0), (0, 3), (-1, 0), (0, -1)])
def test_an_edge_of_an_absent_node_is_an_error(edge):
    layer = RelationalConv((["a"], [DIRECTED]), WIDTH)
    with pytest.raises(IndexError, match="x lacks"):
        layer({"a": torch.ones(3, WIDTH)}, {DIRECTED: torch.tensor(edge)[:, None]})


def by_the_paper(composition, x, z):
    if composition == "multiplication":
        return x * z
    z = z / WIDTH**0.5
    return x - z if composition == "subtraction" else torch.stack([x @ z.roll(-shift) for shift in range(WIDTH)])


@pytest.mark.parametrize("composition", COMPOSITIONS)
@torch.no_grad()
def test_compgcn_equals_its_formula_edge_by_edge(composition):
    metadata, x_dict, edge_index_dict = random_input(1)
    encoder = CompGCNEncoder(metadata, WIDTH, 2, composition)
    for weights in encoder.parameters():
        weights.normal_(std=0.5)
    expected, relations = x_dict, encoder.relation_vectors
    for conv in encoder.convs:
        sums = {
            node_type: conv.loop(torch.stack([by_the_paper(composition, x, conv.loop_vector) for x in vectors]))
            for node_type, vectors in expected.items()
        }
        for (sender, name, receiver), z in zip(metadata[1], relations, strict=True):
            senders, receivers = edge_index_dict[sender, name, receiver]
            weight = conv.inverse if name.startswith("rev_") else conv.original
            for j, i in zip(senders, receivers, strict=True):
                sums[receiver][i] += weight(by_the_paper(composition, expected[sender][j], z)) / (receivers == i).sum()
        expected = {node_type: total.tanh() for node_type, total in sums.items()}
        relations = conv.relation_update(relations)
    torch.testing.assert_close(encoder(x_dict, edge_index_dict), expected)
    torch.testing.assert_close(encoder.relations_after(2), relations)


def test_hidden_edges_pass_no_message_and_degrees_keep_the_whole_graphs_scale():
    graph = message_graph(SIZES, {FORWARD: [[0, 0, 5, 6], [1, 3, 3, 3]], SYMMETRIC: [[0, 1], [1, 2]]}, [SYMMETRIC])
    whole = graph.neighbourhood(SIZES, {}).degree_dict
    assert whole["kind0"].T.tolist() == [[2, 0, 0, 0, 0, 1, 1], [1, 2, 1, 0, 0, 0, 0]]
    assert whole["kind1"].T.tolist() == [[0, 1, 0, 3]]

    part = graph.neighbourhood(SIZES, {FORWARD: torch.tensor([0, 3]), SYMMETRIC: torch.tensor([0])})
    assert part.degree_dict["kind0"].T.tolist() == [[2, 0, 0, 0, 0, 2, 0], [0, 2, 2, 0, 0, 0, 0]]
    assert part.degree_dict["kind1"].T.tolist() == [[0, 0, 0, 4]]
    assert {edge_type: edges.tolist() for edge_type, edges in part.edge_index_dict.items()} == {
        ("kind0", "relation0", "kind1"): [[0, 5], [3, 3]],
        ("kind1", "rev_relation0", "kind0"): [[3, 3], [0, 5]],
        ("kind0", "relation1", "kind0"): [[1, 2], [2, 1]],
    }


@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("build", [RelationalEncoder, lambda *sizes: CompGCNEncoder(*sizes, "multiplication")])
def test_one_kinds_vectors_do_not_depend_on_which_others_are_asked_for(build, layers):
    chain = {("a", "r", "b"): [[0, 1], [0, 1]], ("b", "r", "c"): [[0, 1], [1, 1]], ("c", "r", "d"): [[1], [0]]}
    graph = message_graph(dict.fromkeys("abcd", 2), chain)
    inputs = NodeInputs(graph.shape, WIDTH, 1.0, np.random.default_rng(0))
    model = LinkPredictor(inputs, build(graph.shape.metadata, WIDTH, layers), [], hops=layers)
    assert model.receiving_kinds(graph, ["a"]) == set("abcd"[:layers])
    assert torch.equal(model(graph, ["a"])["a"], model(graph, list("abcd"))["a"])


def test_the_decoder_and_its_scorers_equal_the_formula():
    rng = np.random.default_rng(0)
    decoder = FeedForwardDecoder(WIDTH, 2, rng).requires_grad_(False)
    decoder.network.hidden_bias += 0.3
    decoder.network.output_bias += torch.tensor([1.0, -2.0])
    sources, targets = (torch.tensor(rng.normal(size=(n, WIDTH))).float() for n in (5, 3))
    pairs = torch.tensor([[4, 1, 4, 0], [2, 2, 0, 1]])
    u, v = sources[pairs[0]], targets[pairs[1]]
    hidden = (torch.cat([u, v], dim=1) @ decoder.network.hidden_weight.T + decoder.network.hidden_bias).relu()
    expected = hidden @ decoder.network.output_weight.T + decoder.network.output_bias
    expected += (u * v) @ decoder.product_weight.T
    torch.testing.assert_close(decoder(sources, targets, pairs), expected)
    blocks = [decoder.scorer(sources, targets, output).block(torch.arange(5), torch.arange(3)) for output in (0, 1)]
    torch.testing.assert_close(torch.stack(blocks, dim=-1)[tuple(pairs)], expected)
