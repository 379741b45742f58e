"""The learner: a few small neural networks over log features, whose logits are averaged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import torch
from torch import Tensor
from torch.nn.functional import softplus

from hetlink.embed.ensemble import forward_pass
from hetlink.embed.ensemble.examples import Examples

WIDTH = 32  # hidden units of a member
BATCH = 1024
SHORTEST_EPOCH = 40  # steps. A small relation's batches are repeated, or the lasso would outrun the learning
LEARNING_RATE, WEIGHT_DECAY = 0.01, 0.3
SPARSITY = 12.0  # how hard all the weights of an input are drawn to zero together
LISTWISE = 2.0  # the weight of the ranking loss beside the logistic loss
KNEE = 0.5


def gains_for(examples: Examples) -> Tensor:
    """Factors [features, 1] that bring the bend of `compress` to well below the usual value of an edge."""
    usual = _geometric_means(examples.values[:, examples.is_edge])
    for feature in usual.isnan().nonzero()[:, 0]:  # no edge has it, which tells much about a pair that does
        usual[feature] = _geometric_means(examples.values[feature, None])[0]
    return (1 / (KNEE * usual)).nan_to_num(0)


def _geometric_means(values: Tensor) -> Tensor:
    """Of the positive values of each row."""
    return values.where(values > 1e-12, torch.nan).log().nanmean(1, keepdim=True).exp()


def compress(values: Tensor, gains: Tensor) -> Tensor:
    """Linear near zero and logarithmic above. Only regressions go below zero, and how far matters little."""
    return (values * gains).add_(1).clamp_(min=forward_pass.FLOOR).log_()


@dataclass(frozen=True)
class Network:
    """The members as one wide hidden layer, whose weights are split by what they read."""

    gains: Tensor
    pair_weights: Tensor  # [hidden units, features]
    source_weights: Tensor
    target_weights: Tensor
    bias: Tensor
    out_weights: Tensor
    out_bias: float

    def node_terms(self, source_degrees: Tensor, target_degrees: Tensor) -> tuple[Tensor, Tensor]:
        """What each source and each target adds to the hidden units."""
        return self.source_weights @ source_degrees + self.bias, self.target_weights @ target_degrees

    def logits(self, values: Tensor, far_terms: Tensor, near_terms: Tensor) -> Tensor:
        """[far nodes, LANES] from a chunk's values [features, far nodes, LANES] and both ends' node terms."""
        arrays = values.flatten(1), self.gains[:, 0], self.pair_weights, self.out_weights, far_terms, near_terms
        logits = forward_pass.logits(*(array.contiguous().numpy() for array in arrays))
        return torch.from_numpy(logits).view(values.shape[1:]) + self.out_bias

    def contributions(self, node_terms: Tensor, inputs: Tensor) -> Tensor:
        """Each feature's part in the logit's rise over a pair with no features: exact integrated gradients."""
        rise = self.pair_weights @ inputs
        active_share = ((node_terms + rise).relu() - node_terms.relu()) / rise
        slopes = self.out_weights[:, None] * active_share.nan_to_num(0).clamp(0, 1)
        return inputs * (self.pair_weights.T @ slopes)


def train(example_sets: Sequence[Examples], members: int, epochs: int, generator: torch.Generator) -> Network:
    """Each set of examples trains its share of the members, and at least one."""
    gains, share = gains_for(example_sets[0]), max(members // len(example_sets), 1)
    networks = [_train(examples, gains, share, epochs, generator) for examples in example_sets]
    layers = ("pair_weights", "source_weights", "target_weights", "bias", "out_weights")
    pair, source, target, bias, out = (torch.cat([getattr(network, layer) for network in networks]) for layer in layers)
    return Network(gains, pair, source, target, bias, out / len(networks), fmean(n.out_bias for n in networks))


@torch.enable_grad()
def _train(examples: Examples, gains: Tensor, members: int, epochs: int, generator: torch.Generator) -> Network:
    parts = [compress(examples.values, gains), examples.source_degrees, examples.target_degrees]
    inputs = torch.cat(parts)
    centre, spread = inputs.mean(1, keepdim=True), inputs.std(1, keepdim=True, correction=0).clamp(min=0.3)
    inputs.sub_(centre).div_(spread)
    first = torch.randn(members * WIDTH, len(inputs), generator=generator) / math.sqrt(3 * len(inputs))
    out = torch.randn(members, 1, WIDTH, generator=generator) / math.sqrt(3 * WIDTH)
    bias = torch.zeros(members * WIDTH, 1)
    pairs = (examples.weights * examples.list_weights).sum()
    out_bias = torch.full((members, 1), math.log((examples.is_edge.sum() + 1) / (pairs + 1)))
    cold_offsets = torch.full((members, 2), 2.0)  # a node made cold has more edges to find than a cold one
    optimizer = torch.optim.AdamW(
        [
            {"params": [w.requires_grad_() for w in (first, out)], "weight_decay": WEIGHT_DECAY},
            {"params": [w.requires_grad_() for w in (bias, out_bias, cold_offsets)], "weight_decay": 0},
        ],
        fused=True,
    )
    batches = [(inputs[:, rows], rows, lists) for rows, lists in _batches(examples.lists, generator)]
    batches *= math.ceil(SHORTEST_EPOCH / len(batches))
    order = torch.cat([torch.randperm(len(batches), generator=generator) for _ in range(epochs)]).tolist()
    for step, batch in enumerate(order):
        rate = LEARNING_RATE * min((step + 1) / 20, 1 - step / len(order))
        for group in optimizer.param_groups:
            group["lr"] = rate
        columns, rows, lists = batches[batch]
        hidden = torch.addmm(bias, first, columns).relu_().view(members, WIDTH, -1)
        logits = (out @ hidden)[:, 0] + out_bias + cold_offsets @ examples.made_cold[:, rows]
        optimizer.zero_grad()
        _loss(logits, examples, rows, lists).backward()
        optimizer.step()
        with torch.no_grad():  # the proximal step of a group lasso
            sizes = first.square().mean(0).sqrt().clamp(min=1e-12)
            first *= (1 - rate * SPARSITY / len(batches) / sizes).clamp(min=0)
    first = first.detach() / spread.T
    pair, source, target = (weights.contiguous() for weights in first.split(list(map(len, parts)), dim=1))
    bias = bias.detach() - first @ centre
    return Network(gains, pair, source, target, bias, out.detach().flatten() / members, out_bias.mean().item())


def _batches(lists: Tensor, generator: torch.Generator) -> list[tuple[Tensor, Tensor]]:
    """Random batches of whole lists: their rows, and the list of each, counted from 0."""
    names, lists = lists.unique(return_inverse=True)
    lists, rows = torch.randperm(len(names), generator=generator)[lists].sort(stable=True)
    sizes = (torch.searchsorted(lists, lists) // BATCH).unique(return_counts=True)[1].tolist()
    return [(r, n - n[0]) for r, n in zip(rows.split(sizes), lists.split(sizes), strict=True)]


def _loss(logits: Tensor, examples: Examples, rows: Tensor, lists: Tensor) -> Tensor:
    """A logistic loss, which makes sources comparable, and a softmax of each edge against its list."""
    is_edge, weights = examples.is_edge[rows], examples.weights[rows] * examples.importance[rows]
    logistic = softplus(logits * (1 - 2 * is_edge.float())) @ (weights * examples.list_weights[rows])
    odds = logits.clamp(max=30).exp() * (weights * ~is_edge)
    rivals = torch.full((len(logits), int(lists[-1]) + 1), 1e-20).index_add(1, lists, odds)
    listwise = softplus(rivals.log()[:, lists[is_edge]] - logits[:, is_edge]) @ weights[is_edge]
    return (logistic.sum() + LISTWISE * listwise.sum()) / BATCH
