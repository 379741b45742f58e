"""Each score function against its published formula, and the trainer that they share."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.signal import correlate2d

from hetlink.embed import stopping
from hetlink.embed.kge.complex import ComplEx
from hetlink.embed.kge.conve import ConvE
from hetlink.embed.kge.distmult import DistMult
from hetlink.embed.kge.hole import HolE
from hetlink.embed.kge.optimisation import SMALLEST_BATCH
from hetlink.embed.kge.poincare import Poincare
from hetlink.embed.kge.rescal import RESCAL
from hetlink.embed.kge.rotate import RotatE
from hetlink.embed.kge.simple import SimplE
from hetlink.embed.kge.transe import TransE
from hetlink.embed.kge.transh import TransH
from hetlink.embed.kge.transr import TransR
from hetlink.embed.similarity import all_pairs, listed_pairs
from hetlink.embed.softmax import CandidateSampler, EdgeGroups, softmax_loss
from hetlink.embed.task import Task
from hetlink.errors import InputError, TrainingError
from tests.embed.graphs import DISEASE, DRUG, TREATS, all_scores, graph_of, make_task, rank_share


def as_complex(vector):
    return vector[::2] + 1j * vector[1::2]


def ball_distance(s, t):
    return torch.acosh(1 + 2 * (s - t).square().sum(-1) / (1 - s.square().sum(-1)) / (1 - t.square().sum(-1)))


def on_hyperplane(x, normal):
    return x - (normal @ x) * normal / (normal @ normal)


def circular_correlation(s, t):
    return torch.stack([sum(s[i] * t[(i + k) % len(s)] for i in range(len(s))) for k in range(len(s))])


FORMULAS = {
    "transh": (
        TransH(width=6),
        lambda s, r, t: -(on_hyperplane(s, r[0]) + on_hyperplane(r[1], r[0]) - on_hyperplane(t, r[0])).norm(),
    ),
    "transr": (TransR(width=6), lambda s, r, t: -(s @ (m := torch.eye(6) + r[:6] / 6) + r[6] - t @ m).norm()),
    "hole": (HolE(width=6), lambda s, r, t: r @ circular_correlation(s, t)),
    "transe-l1": (TransE(width=6, norm=1), lambda s, r, t: -(s + r - t).abs().sum()),
    "transe-l2": (TransE(width=6), lambda s, r, t: -(s + r - t).norm()),
    "rotate": (RotatE(width=6), lambda s, r, t: -(as_complex(s) * (1j * r).exp() - as_complex(t)).norm()),
    "rescal": (RESCAL(width=6), lambda s, r, t: s @ r @ t),
    "distmult": (DistMult(width=6), lambda s, r, t: (s * r * t).sum()),
    "complex": (ComplEx(width=6), lambda s, r, t: (as_complex(s) * as_complex(r) * as_complex(t).conj()).sum().real),
    "simple": (SimplE(width=6), lambda s, r, t: (s[:3] * r[:3] * t[3:] + t[:3] * r[3:] * s[3:]).sum() / 2),
    "poincare": (Poincare(width=6), lambda s, r, t: -ball_distance(s, t)),
}
SIMILARITIES = {
    "dot": lambda a, b: (a * b).sum(-1),
    "l1": lambda a, b: -(a - b).abs().sum(-1),
    "l2": lambda a, b: -(a - b).norm(dim=-1),
    "poincare": lambda a, b: -ball_distance(a, b),
}


def uniform(seed, *shape):
    """Vectors of width 6 or less lie in the unit ball."""
    return torch.from_numpy(np.random.default_rng(seed).uniform(-0.4, 0.4, shape)).float()


@pytest.mark.parametrize("name", FORMULAS)
def test_score_equals_the_formula_from_both_ends(name):
    model, formula = FORMULAS[name]
    sources, targets = uniform(0, 4, 6), uniform(1, 5, 6)
    relation = 5 * uniform(2, *model.initial_relation(np.random.default_rng(0)).shape)
    expected = torch.tensor([[formula(s, relation, t) for t in targets] for s in sources])
    sides = [(model.source_side(sources, relation), model.target_side(targets, relation))]
    if (inverted := model.inverse(targets, relation)) is not None:
        sides.append((sources, inverted))
    for left, right in sides:
        torch.testing.assert_close(all_pairs(model.similarity, left, right), expected, atol=1e-5, rtol=1e-4)


def test_conve_equals_the_formula():
    model = ConvE(width=12, channels=2)
    shared = [3 * uniform(seed, *w.shape) for seed, w in enumerate(model.initial_shared(np.random.default_rng(0)))]
    filters, filter_bias, projection, projection_bias = (weights.numpy() for weights in shared)
    sources, relation, targets = uniform(5, 4, 12), uniform(6, 12), uniform(7, 5, 12)
    expected = []
    for source in sources:
        image = np.vstack([source.reshape(3, 4), relation.reshape(3, 4)])
        maps = [
            correlate2d(image, kernel[0], "valid") + bias for kernel, bias in zip(filters, filter_bias, strict=True)
        ]
        expected.append(targets.numpy() @ np.maximum(projection @ np.maximum(maps, 0).ravel() + projection_bias, 0))
    sides = model.source_side(sources, relation, *shared), model.target_side(targets, relation, *shared)
    assert np.abs(expected).max() > 0.1
    np.testing.assert_allclose(all_pairs(model.similarity, *sides), expected, atol=1e-5)


@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_similarities_have_the_formula_s_gradients(similarity):
    left, right = uniform(0, 4, 6).requires_grad_(), uniform(1, 5, 6).requires_grad_()
    rows, columns = torch.cartesian_prod(torch.arange(4), torch.arange(5)).T

    def with_gradients(scores):
        return scores, *torch.autograd.grad(scores @ uniform(2, 20), (left, right))

    expected = with_gradients(SIMILARITIES[similarity](left[rows], right[columns]))
    for scores in (all_pairs(similarity, left, right), listed_pairs(similarity, left, right, rows, columns)):
        torch.testing.assert_close(with_gradients(scores.flatten()), expected)


@pytest.mark.parametrize("same_kind", [False, True])
def test_loss_over_all_candidates_is_cross_entropy(same_kind):
    vectors = (3 * uniform(0, 6, 4)).requires_grad_()
    edges = torch.tensor([[0, 0, 0, 2, 5, 5], [1, 3, 4, 1, 0, 2]])
    groups, sampler = EdgeGroups.of(edges), CandidateSampler(edges[1], 6, size=6)
    queries, rng = vectors[groups.sources] + 0.5, np.random.default_rng(0)
    loss = softmax_loss(groups, queries, vectors.__getitem__, sampler, rng, similarity="l1", same_kind=same_kind)
    logits = -torch.cdist(vectors + 0.5, vectors, p=1) - 1e4 * same_kind * torch.eye(6)
    expected = torch.nn.functional.cross_entropy(logits[edges[0]], edges[1])
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, vectors), torch.autograd.grad(expected, vectors))


def test_a_sample_stands_for_every_node_once():
    rng = np.random.default_rng(0)
    sampler = CandidateSampler(torch.tensor([0] * 50 + [1] * 5 + [2]), 30, size=10)
    totals = torch.zeros(30)
    for _ in range(4000):
        nodes, log_weights = sampler.draw(rng)
        assert len(nodes.unique()) == len(nodes) <= 10
        totals[nodes] += log_weights.exp()
    assert totals.numpy() / 4000 == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("hyperparameters", [{"norm": 1}, {"batch_size": 100}])
def test_other_settings_recover_the_planted_structure(hyperparameters):
    task, test = make_task()
    assert rank_share(TransE(width=32, epochs=6, **hyperparameters).fit(task), task, test) < 0.1


def test_sampled_candidates_and_parts_recover_a_larger_structure():
    rng = np.random.default_rng(0)
    sources = np.repeat(np.arange(2000), 6)
    edges = np.unique([sources, rng.integers(50, size=len(sources)) * 40 + sources % 40], axis=1)
    train, test = torch.from_numpy(rng.permutation(edges, axis=1)).tensor_split([10_000], dim=1)
    task = Task(graph_of({DRUG: 2000, DISEASE: 2000}, {TREATS: train}), {TREATS: train}, {})
    assert rank_share(ComplEx(width=32, epochs=20).fit(task), task, {TREATS: test}) < 0.1


@pytest.mark.parametrize("name", [name for name in FORMULAS if name != "poincare"])
def test_a_large_relation_starts_from_its_degrees_and_a_small_one_does_not(name):
    def correlation(edge_count):
        """Of the targets' untrained scores with their log-degrees."""
        rng = np.random.default_rng(0)
        edges = torch.from_numpy(np.stack([rng.integers(300, size=edge_count), rng.geometric(0.05, edge_count) % 100]))
        task = Task(graph_of({DRUG: 300, DISEASE: 100}, {TREATS: edges}), {TREATS: edges}, {})
        settings = FORMULAS[name][0].config.hyperparameters() | {"width": 32, "epochs": 1, "learning_rate": 1e-9}
        scores = all_scores(type(FORMULAS[name][0])(**settings).fit(task), task)
        return np.corrcoef(scores.mean(0), edges[1].bincount(minlength=100).log1p())[0, 1]

    assert correlation(SMALLEST_BATCH + 1) > 0.9
    assert abs(correlation(SMALLEST_BATCH)) < 0.35


def test_a_distance_within_one_kind_starts_at_random():
    resembles = (DISEASE, "resembles", DISEASE)
    edges = torch.from_numpy(np.random.default_rng(0).geometric(0.05, (2, SMALLEST_BATCH + 1)) % 100)
    task = Task(graph_of({DISEASE: 100}, {resembles: edges}), {resembles: edges}, {})
    vectors = TransE(width=32, epochs=1, learning_rate=1e-9).fit(task).embeddings(task.graph)[DISEASE]
    assert vectors.norm(dim=1).max() < 2 * TransE.initial_norm


def test_transe_scores_the_free_setting_by_plain_distance():
    task, _ = make_task(free=True)
    model = TransE(width=8, epochs=2).fit(task)
    distances = torch.cdist(*map(model.embeddings(task.graph).get, (DRUG, DISEASE)))
    torch.testing.assert_close(all_scores(model, task), -distances, atol=1e-4, rtol=1e-4)


def test_poincare_stays_in_the_ball_and_puts_a_tree_s_root_nearer_the_centre_than_its_leaves():
    children, is_a = np.arange(1, 121), (DISEASE, "is a", DISEASE)
    graph = graph_of({DISEASE: 121}, {is_a: np.stack([children, (children - 1) // 3])})
    norms = Poincare(width=8).fit(Task(graph, {}, {})).embeddings(graph)[DISEASE].norm(dim=1)
    assert norms.max() < 1
    assert norms[0] < norms[40:].min()


def test_training_keeps_the_best_epoch_and_refits_for_as_long(monkeypatch):
    task, _ = make_task()
    qualities = iter([0.1, 0.3, 0.2, 0.3, 0.1, 0.1, 0.9])
    monkeypatch.setattr(stopping, "relation_mrr", lambda *_: next(qualities))
    model, unvalidated = DistMult(width=8, epochs=100).fit(task), replace(task, validation={})
    assert list(qualities) == [0.9]
    assert model.details == {"epochs": 4}
    after_four = all_scores(DistMult(width=8, epochs=4).fit(unvalidated), task)
    assert torch.equal(all_scores(model, task), after_four)
    assert torch.equal(all_scores(model.refit(unvalidated), task), after_four)


def test_without_validation_edges_all_epochs_run():
    task, _ = make_task()
    assert DistMult(width=8, epochs=3).fit(replace(task, validation={})).details == {"epochs": 3}


def test_divergence_is_an_error():
    with pytest.raises(TrainingError, match="diverged"):
        ComplEx(width=8, learning_rate=1e20).fit(make_task()[0])


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        (ComplEx, "width", 7),
        (ConvE, "width", 13),
        (TransE, "norm", 3),
        (RESCAL, "negatives", 0),
        (SimplE, "regularisation", -1),
    ],
)
def test_a_bad_hyperparameter_is_named(method, name, value):
    with pytest.raises(InputError, match=name):
        method(**{name: value})
