"""Pre-trained encoders on disk, each named by a hash of exactly the graph that it saw.

A task's graph lacks its held-out edges, so an encoder that saw any of them has another name.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from torch import Tensor
from torch_geometric.data import HeteroData

from hetlink import archive, folders
from hetlink.errors import InputError
from hetlink.progress import notice

Weights = dict[str, Tensor]

FORMAT = 1  # raise it with any change to the encoder or to how it is pre-trained


def cached(graph: HeteroData, settings: Mapping[str, int], train: Callable[[], Weights]) -> Weights:
    """The weights saved for this graph and these settings. If they are absent or damaged, train and save them."""
    path = folders.home() / "encoders" / f"{_key(graph, settings)}.safetensors"
    with suppress(InputError, OSError):
        saved = archive.load(path, dict, "encoder")
        weights = saved.get("weights", {})
        if saved.get("checksum") == _digest(list(weights), weights.values()):
            notice("Reusing the encoder that was pre-trained on these very edges.")
            return weights
    weights = train()
    try:
        archive.save({"weights": weights, "checksum": _digest(list(weights), weights.values())}, path)
    except (InputError, OSError) as error:
        notice(f"The pre-trained encoder was not saved: {error}")
    return weights


def _key(graph: HeteroData, settings: Mapping[str, int]) -> str:
    relations = [r for r in sorted(graph.edge_types) if graph[r].num_edges]
    sizes = {kind: int(graph[kind].num_nodes) for kind in graph.node_types}
    schema = [(r, bool(graph[r].symmetric), graph[r].num_edges) for r in relations]
    return _digest([FORMAT, dict(settings), sizes, schema], (graph[r].edge_index for r in relations))


def _digest(description: object, tensors: Iterable[Tensor]) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for tensor in tensors:
        digest.update(tensor.numpy().tobytes())
    return digest.hexdigest()
