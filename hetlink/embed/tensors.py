"""Between NumPy's arrays, which the pipeline works in, and the tensors that methods written in PyTorch work in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, cast

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hetlink.embed.interface import EvidenceScorer
from hetlink.evaluate.scorer import Scorer
from hetlink.graph.in_memory import Graph
from hetlink.schema import PathKind

Key = TypeVar("Key")


class TensorScorer(Protocol):
    def block(self, sources: Tensor, targets: Tensor) -> Tensor:
        """The scores of every source against every target: [len(sources), len(targets)]."""
        ...


@dataclass(frozen=True)
class ArrayScorer(Scorer):
    """A scorer of tensors as the pipeline's `Scorer`."""

    scorer: TensorScorer

    @torch.no_grad()
    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return to_array(self.scorer.block(to_tensor(sources), to_tensor(targets)).float())

    def evidence(self, pairs: np.ndarray) -> tuple[list[PathKind], np.ndarray]:
        return cast(EvidenceScorer, self.scorer).evidence(pairs)


def to_tensor(array: np.ndarray) -> Tensor:
    """It shares the array's memory where it can."""
    is_plain = array.flags.c_contiguous and array.flags.writeable and min(array.strides, default=0) >= 0
    return torch.from_numpy(array if is_plain else array.copy())


def to_array(tensor: Tensor) -> np.ndarray:
    """NumPy has no bfloat16, and float32 holds it exactly."""
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)


def to_tensors(arrays: Mapping[Key, np.ndarray]) -> dict[Key, Tensor]:
    return {key: to_tensor(array) for key, array in arrays.items()}


def to_arrays(tensors: Mapping[Key, Tensor]) -> dict[Key, np.ndarray]:
    """A tensor that stands in several places stays one array, which a file then stores once."""
    arrays = {id(tensor): to_array(tensor) for tensor in tensors.values()}
    return {key: arrays[id(tensor)] for key, tensor in tensors.items()}


def hetero_data(graph: Graph) -> HeteroData:
    data = HeteroData()
    for name, value in graph.values.items():
        setattr(data, name, value)
    for key, store in graph.stores.items():
        data[key].update({name: _for_pyg(value) for name, value in store.items()})
    return data


def _for_pyg(value: Any) -> Any:
    """A column from a file becomes a plain list."""
    if isinstance(value, np.ndarray):
        return to_tensor(value)
    return list(value) if isinstance(value, Sequence) and not isinstance(value, str | list) else value
