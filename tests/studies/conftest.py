import os
import re
import signal
from pathlib import Path

import pytest
import torch

import hetlink
from hetlink.embed import registry
from tests.planted import GROUPS


@pytest.fixture
def fits(monkeypatch):
    """Registers the method `oracle`, which embeds each node at its planted group, and lists its fits."""
    monkeypatch.setattr(registry, "METHODS", dict(registry.METHODS))
    calls = []

    def fit(task, *, seed, noise=0.1, breaks_without="", dies_without=""):
        """It fails while the file `breaks_without` is absent, and its process is killed once for `dies_without`."""
        calls.append((tuple(relation[1] for relation in task.train), seed, noise))
        if breaks_without and not Path(breaks_without).exists():
            raise ValueError("=broken <b>here</b>")
        if dies_without and not Path(dies_without).exists():
            Path(dies_without).write_text(os.environ.get("CUDA_VISIBLE_DEVICES") or "no GPU")
            os.kill(os.getpid(), signal.SIGKILL)
        random, vectors = torch.Generator().manual_seed(seed), {}
        for kind, nodes in task.graph.node_items():
            exact = torch.eye(GROUPS)[[int(re.sub(r"\D", "", name)) % GROUPS for name in nodes.identifier]]
            vectors[kind] = exact + noise * torch.randn(exact.shape, generator=random)
        scorers = {r: hetlink.VectorScorer(vectors[r[0]], vectors[r[2]], "dot") for r in task.train}
        return hetlink.Model(scorers, vectors)

    hetlink.register_method("oracle", fit, embeds=True)
    return calls
