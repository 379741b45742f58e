"""The learner's arithmetic against PyTorch's."""

import numpy as np
import torch
from torch.nn.functional import softplus

from hetlink.embed.ensemble.gradients import BATCH, LISTWISE, Batch, Weights, gradients
from hetlink.embed.ensemble.learner import Moments

MEMBERS, UNITS, INPUTS, LISTS, LENGTH = 2, 4, 5, 6, 7


def test_the_gradients_equal_autograds():
    rng, count = np.random.default_rng(0), LISTS * LENGTH
    shapes = (MEMBERS * UNITS, INPUTS), (MEMBERS * UNITS, 1), (MEMBERS, 1, UNITS), (MEMBERS, 3)
    weights = Weights(*(rng.normal(size=shape) / 2 for shape in shapes))
    batch = Batch(
        inputs=rng.normal(size=(count, INPUTS)),
        offset_flags=np.vstack([np.ones(count), rng.random((2, count)) < 0.3]),
        is_edge=rng.random(count) < 0.2,
        weights=rng.uniform(1, 9, count) / BATCH,
        list_weights=rng.uniform(1, 3, LISTS).repeat(LENGTH),
        starts=np.arange(LISTS) * LENGTH,
        lists=np.arange(LISTS).repeat(LENGTH),
    )
    hidden, bias, out, offsets = tensors = [torch.tensor(array, requires_grad=True) for array in weights]
    inputs, flags, is_edge, pair_weights, list_weights, _, lists = map(torch.from_numpy, batch)
    logits = (out @ (hidden @ inputs.T + bias).relu().view(MEMBERS, UNITS, -1))[:, 0] + offsets @ flags
    logistic = softplus(torch.where(is_edge, -logits, logits)) @ (pair_weights * list_weights)
    rivals = (logits.exp() * pair_weights * BATCH * ~is_edge).view(MEMBERS, LISTS, LENGTH).sum(2)[:, lists]
    listwise = (1 + rivals / logits.exp()).log() @ (pair_weights * is_edge)
    (logistic + LISTWISE * listwise).sum().backward()
    for ours, theirs in zip(gradients(weights, batch), tensors, strict=True):
        np.testing.assert_allclose(ours, theirs.grad, atol=1e-10)


def test_the_steps_equal_adams():
    ours, theirs, moments = np.zeros(3), torch.zeros(3, dtype=torch.double), Moments(np.zeros(3), np.zeros(3))
    adam = torch.optim.Adam([theirs], lr=0.1)
    for step, gradient in enumerate(np.random.default_rng(0).normal(size=(9, 3)), start=1):
        ours -= 0.1 * moments.adam_step(gradient, step)
        theirs.grad = torch.from_numpy(gradient)
        adam.step()
    np.testing.assert_allclose(ours, theirs)
