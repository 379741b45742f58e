"""What is particular to the graph networks. test_methods.py holds what they share with every method."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch

from hetlink.embed.gnn import corruption, pretraining, rgcn
from hetlink.embed.gnn.compgcn import CompGCN
from hetlink.embed.gnn.message_graph import MessageGraph
from hetlink.embed.gnn.rgcn import RGCN
from hetlink.embed.gnn.sage import PretrainedSage, Sage
from hetlink.errors import InputError, TrainingError
from hetlink.formats.weight_cache import DiskCache
from hetlink.graph.edges import mirrored
from tests.embed.graphs import (
    BINDS,
    DISEASE,
    DRUG,
    GENE,
    GROUPS,
    INTERACTS,
    SIZES,
    TREATS,
    all_scores,
    graph_of,
    in_arrays,
    make_task,
    rank_share,
    with_validation_edges,
)

QUICK = {"width": 8, "epochs": 1}


def pair_set(pairs):
    return set(map(tuple, pairs.T.tolist()))


@pytest.mark.parametrize("network", [RGCN, CompGCN, Sage, PretrainedSage])
def test_no_message_passes_along_an_edge_that_is_being_scored(network, monkeypatch):
    task, _ = make_task([TREATS, INTERACTS])
    carried, checked = {}, set()  # by the node counts of sender and receiver, which tell this graph's relations apart
    neighbourhood, sage_loss, rgcn_loss = (
        MessageGraph.neighbourhood,
        corruption.Negatives.loss,
        rgcn.RankingLoss.__call__,
    )

    def note_messages(self, *arguments):
        found = neighbourhood(self, *arguments)
        carried.clear()
        for (sender, _, receiver), edges in found.edge_index_dict.items():
            carried[len(found.degree_dict[sender]), len(found.degree_dict[receiver])] = pair_set(edges)
        return found

    def check(counts, edges):
        assert carried[counts] and carried[counts].isdisjoint(pair_set(edges))
        assert carried[counts[::-1]].isdisjoint(pair_set(edges.flip(0)))
        checked.add(counts)

    def check_sage(self, logits_of, edges, *rest):
        check(self._shape, edges)
        return sage_loss(self, logits_of, edges, *rest)

    def check_rgcn(self, edges, vectors, *rest):
        check((len(vectors[self.source]), len(vectors[self.target])), edges)
        return rgcn_loss(self, edges, vectors, *rest)

    monkeypatch.setattr(MessageGraph, "neighbourhood", note_messages)
    monkeypatch.setattr(corruption.Negatives, "loss", check_sage)
    monkeypatch.setattr(rgcn.RankingLoss, "__call__", check_rgcn)
    network(**QUICK, **({"pretraining_epochs": 3} if network is PretrainedSage else {})).fit(task)
    assert {task.candidates(relation).shape for relation in task.train} <= checked


def test_negatives_are_all_the_pairs_that_are_no_edge_in_either_direction():
    edges = torch.tensor([[0, 1, 2], [1, 2, 3]])
    graph = graph_of({GENE: 4}, {INTERACTS: edges}, [INTERACTS])
    negatives = corruption.Negatives(graph, INTERACTS, edges, np.random.default_rng(0))
    expected = {(0, 2), (0, 3), (1, 3), (2, 0), (3, 0), (3, 1)}
    assert pair_set(negatives.uniform(500)) == expected
    assert pair_set(negatives.corrupted(mirrored(edges), 100, 0.5)) == expected


@pytest.mark.parametrize("network", [RGCN, CompGCN, Sage])
def test_two_layers_recover_a_planted_structure(network):
    task, test = make_task()
    assert rank_share(network(width=32, layers=2, epochs=10).fit(task), task, test) < 0.1


@pytest.mark.parametrize("composition", ["subtraction", "correlation"])
def test_the_other_compositions_recover_a_planted_structure(composition):
    task, test = make_task()
    assert rank_share(CompGCN(width=32, epochs=10, composition=composition).fit(task), task, test) < 0.1


@cache
def planted(network):
    task, _ = make_task()
    return network(width=32, epochs=10).fit(task), task.graph


def with_binds(graph, drug, group):
    grown, genes = graph.clone(), torch.arange(group, SIZES[GENE], GROUPS)
    grown[DRUG].num_nodes = max(graph[DRUG].num_nodes, drug + 1)
    added = torch.stack([torch.full_like(genes, drug), genes])
    grown[BINDS].edge_index = torch.cat([graph[BINDS].edge_index, added], dim=1)
    return grown


@pytest.mark.parametrize("network", [RGCN, CompGCN, Sage])
@pytest.mark.parametrize("drug", [SIZES[DRUG], SIZES[DRUG] + 5], ids=["had no edges", "new"])
def test_a_drug_is_placed_by_the_edges_that_it_gains_after_training(network, drug):
    """It gains no `treats` edge: the genes that it binds say which diseases it treats."""
    method, graph = planted(network)
    diseases, right = torch.arange(SIZES[DISEASE]), []
    for group in range(GROUPS):
        scores = method.scorer(with_binds(graph, drug, group), TREATS).block(torch.tensor([drug]), diseases)[0]
        right.append(scores.topk(SIZES[DISEASE] // GROUPS).indices % GROUPS == group)
    assert torch.cat(right).float().mean() > 0.8


@pytest.mark.parametrize("network", [RGCN, CompGCN, Sage])
def test_new_nodes_without_edges_change_no_other_vector(network):
    method, graph = planted(network)
    grown = graph.clone()
    for kind in SIZES:
        grown[kind].num_nodes += 2
    before, after = method.embeddings(graph), method.embeddings(grown)
    torch.testing.assert_close({kind: vectors[:-2] for kind, vectors in after.items()}, before)


def test_a_relation_that_training_lacked_is_named_and_lost_nodes_are_refused(capsys):
    method, graph = planted(RGCN)
    changed = graph.clone()
    changed["Pathway"].num_nodes = 1
    changed[DRUG, "inhibits", "Pathway"].update({"edge_index": torch.tensor([[0], [0]]), "symmetric": False})
    torch.testing.assert_close(method.embeddings(changed), method.embeddings(graph))
    assert "inhibits" in capsys.readouterr().err
    changed[GENE].num_nodes -= 1
    with pytest.raises(InputError, match=f"lacks some of the {GENE} nodes"):
        method.scorer(changed, TREATS)


@pytest.mark.parametrize("network", [RGCN, CompGCN, Sage])
def test_names_change_no_score(network):
    task, _ = make_task()
    kinds = dict(zip(SIZES, "zyx", strict=True))
    names = {r: (kinds[r[0]], f"rev_{9 - index}", kinds[r[2]]) for index, r in enumerate(task.graph.edge_types)}
    sizes = {kinds[kind]: task.graph[kind].num_nodes for kind in kinds}
    graph = graph_of(sizes, {names[r]: task.graph[r].edge_index for r in names}, [names[INTERACTS]])
    train, validation = ({names[TREATS]: edges[TREATS]} for edges in (task.train, task.validation))
    renamed = replace(task, graph=graph, train=train, validation=validation)
    scores = all_scores(network(**QUICK).fit(renamed), renamed, names[TREATS])
    assert torch.equal(scores, all_scores(network(**QUICK).fit(task), task))


@pytest.mark.parametrize("network", [RGCN, CompGCN, Sage, PretrainedSage])
def test_a_graph_without_any_edge_still_has_vectors(network):
    task, _ = make_task(free=True)
    sizes = {kind: task.graph[kind].num_nodes for kind in (DRUG, DISEASE)}
    graph = graph_of(sizes, {TREATS: [[], []]})
    embeddings = network(**QUICK).fit(replace(task, graph=graph)).embeddings(graph)
    assert {kind: vectors.shape for kind, vectors in embeddings.items()} == {kind: (n, 8) for kind, n in sizes.items()}


@pytest.mark.parametrize("network", [RGCN, Sage])
def test_divergence_is_an_error(network):
    with pytest.raises(TrainingError, match="diverged"):
        network(**QUICK, learning_rate=1e20).fit(make_task()[0])


@pytest.mark.parametrize(
    "wrong", [{"layers": 0}, {"dropout": 1.0}, {"dropout": -0.1}, {"pretraining_epochs": 0}, {"composition": "sum"}]
)
def test_a_bad_hyperparameter_is_named(wrong):
    with pytest.raises(InputError, match=f"{next(iter(wrong))} must be"):
        (CompGCN if "composition" in wrong else PretrainedSage)(**wrong)


@pytest.fixture
def encoders(tmp_path, monkeypatch):
    monkeypatch.setenv("HETLINK_HOME", str(tmp_path))
    return tmp_path / "encoders"


@pytest.fixture
def pretrainings(monkeypatch, encoders):
    """An entry for each time that an encoder has been pre-trained."""
    calls, pretrain = [], pretraining._pretrain
    monkeypatch.setattr(pretraining, "_pretrain", lambda *arguments: calls.append(arguments) or pretrain(*arguments))
    return calls


def pretrained_scores(task, **changes):
    method = PretrainedSage(**(QUICK | {"pretraining_epochs": 2} | changes))
    return all_scores(method.on_arrays().fit(replace(in_arrays(task), cache=DiskCache())), task)


def test_a_method_writes_nothing_to_disk_itself(encoders):
    task, _ = make_task()
    PretrainedSage(**QUICK, pretraining_epochs=2).fit(task)
    assert (len(task.cache), list(encoders.parent.iterdir())) == (1, [])


def test_a_refit_starts_from_the_same_encoder_but_a_second_fit_does_not(pretrainings):
    task, _ = make_task()
    method = PretrainedSage(**QUICK, pretraining_epochs=2).fit(task)
    method.refit(with_validation_edges(task))
    assert len(pretrainings) == len(task.cache) == 1
    method.fit(with_validation_edges(task))
    assert len(pretrainings) == 2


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
