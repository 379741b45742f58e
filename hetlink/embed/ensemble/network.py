"""The learner: a few small neural networks over log features, whose logits are averaged."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import softplus

from hetlink.embed.ensemble.examples import Examples

WIDTH, SECOND_WIDTH = 32, 16
BATCH = 1024
LEARNING_RATE, WEIGHT_DECAY = 0.01, 0.3
LISTWISE = 2.0  # the weight of the ranking loss beside the logistic loss
KNEE = 0.1


def gains_for(examples: Examples) -> Tensor:
    """Factors [features, 1] that bring the bend of `compress` to well below the usual value of an edge."""
    values = examples.values[:, examples.is_edge]
    usual = values.where(values > 1e-12, torch.nan).log().nanmean(1, keepdim=True).exp()
    return (1 / (KNEE * usual)).nan_to_num(0)


def compress(values: Tensor, gains: Tensor) -> Tensor:
    """Linear near zero and logarithmic above. Only regressions go below zero, and how far matters little."""
    return (values * gains).add_(1).clamp_(min=0.3).log_()


def compress_traits(traits: Tensor, gains: Tensor) -> Tensor:
    return torch.cat([compress(traits[: len(gains)], 10 * gains), traits[len(gains) :]])


@dataclass(frozen=True)
class Network:
    """The members' layers, side by side. The first is split by what it reads."""

    gains: Tensor
    pair_weights: Tensor  # [members * WIDTH, features]
    source_weights: Tensor
    target_weights: Tensor
    bias: Tensor
    second_weights: Tensor  # [members, SECOND_WIDTH, WIDTH]
    second_bias: Tensor
    out_weights: Tensor  # [members, 1, SECOND_WIDTH]
    out_bias: Tensor

    def node_terms(self, source_traits: Tensor, target_traits: Tensor) -> tuple[Tensor, Tensor]:
        """What each source and each target adds to the first layer."""
        return (
            self.source_weights @ compress_traits(source_traits, self.gains) + self.bias,
            self.target_weights @ compress_traits(target_traits, self.gains),
        )

    def logits(self, first_layer: Tensor) -> Tensor:
        upper = self.second_weights, self.second_bias, self.out_weights, self.out_bias
        return _upper_layers(first_layer, *upper).mean(0)


def _upper_layers(
    first: Tensor, second: Tensor, second_bias: Tensor, out: Tensor, out_bias: Tensor
) -> Tensor:
    """Each member's logits: [members, n]."""
    hidden = torch.baddbmm(second_bias, second, first.relu_().view(len(second), WIDTH, -1)).relu_()
    return torch.baddbmm(out_bias, out, hidden)[:, 0]


@torch.enable_grad()
def train(examples: Examples, members: int, epochs: int, generator: torch.Generator) -> Network:
    gains = gains_for(examples)
    traits = (compress_traits(end, gains) for end in (examples.source_traits, examples.target_traits))
    inputs = torch.cat([compress(examples.values, gains), *traits])
    centre, spread = inputs.mean(1, keepdim=True), inputs.std(1, keepdim=True, correction=0).clamp(min=0.3)
    inputs.sub_(centre).div_(spread)

    def layer(*shape: int) -> Tensor:
        return torch.randn(shape, generator=generator) / math.sqrt(3 * shape[-1])

    first, second = layer(members * WIDTH, len(inputs)), layer(members, SECOND_WIDTH, WIDTH)
    out = layer(members, 1, SECOND_WIDTH)
    bias, second_bias = torch.zeros(members * WIDTH, 1), torch.zeros(members, SECOND_WIDTH, 1)
    pairs = (examples.weights * examples.list_weights).sum()
    out_bias = torch.full((members, 1, 1), math.log((examples.is_edge.sum() + 1) / (pairs + 1)))
    cold_offsets = torch.full((members, 2), 2.0)  # a node made cold has more edges to find than a cold one
    groups = [
        {"params": [first, second, out], "weight_decay": WEIGHT_DECAY},
        {"params": [bias, second_bias, out_bias, cold_offsets], "weight_decay": 0},
    ]
    weights = [weight.requires_grad_() for group in groups for weight in group["params"]]
    optimizer = torch.optim.AdamW(groups, fused=True)
    batches = [(inputs[:, rows], rows, lists) for rows, lists in _batches(examples.lists, generator)]
    order = torch.cat([torch.randperm(len(batches), generator=generator) for _ in range(epochs)]).tolist()
    for step, batch in enumerate(order):
        for group in optimizer.param_groups:
            group["lr"] = LEARNING_RATE * min((step + 1) / 20, 1 - step / len(order))
        columns, rows, lists = batches[batch]
        logits = _upper_layers(torch.addmm(bias, first, columns), second, second_bias, out, out_bias)
        optimizer.zero_grad()
        _loss(logits + cold_offsets @ examples.made_cold[:, rows], examples, rows, lists).backward()
        optimizer.step()
    first, second, out, bias, second_bias, out_bias, _ = (weight.detach() for weight in weights)
    first = first / spread.T
    sizes = [len(gains), len(examples.source_traits), len(examples.target_traits)]
    pair, source, target = (part.contiguous() for part in first.split(sizes, dim=1))
    return Network(gains, pair, source, target, bias - first @ centre, second, second_bias, out, out_bias)


def _batches(lists: Tensor, generator: torch.Generator) -> list[tuple[Tensor, Tensor]]:
    """Random batches of whole lists: their rows, and the list of each, counted from 0."""
    names, lists = lists.unique(return_inverse=True)
    lists, rows = torch.randperm(len(names), generator=generator)[lists].sort(stable=True)
    sizes = (torch.searchsorted(lists, lists) // BATCH).unique(return_counts=True)[1].tolist()
    return [(r, n - n[0]) for r, n in zip(rows.split(sizes), lists.split(sizes), strict=True)]


def _loss(logits: Tensor, examples: Examples, rows: Tensor, lists: Tensor) -> Tensor:
    """The logistic loss makes sources comparable. The softmax ranks each edge against its list's non-edges."""
    is_edge, weights = examples.is_edge[rows], examples.weights[rows]
    logistic = softplus(logits * (1 - 2 * is_edge.float())) @ (weights * examples.list_weights[rows])
    odds = logits.clamp(max=30).exp() * (weights * ~is_edge)
    rivals = torch.full((len(logits), int(lists[-1]) + 1), 1e-20).index_add(1, lists, odds)
    listwise = softplus(rivals.log()[:, lists[is_edge]] - logits[:, is_edge])
    return (logistic.sum() + LISTWISE * listwise.sum()) / BATCH
