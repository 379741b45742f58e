"""Exports and models as safetensors files: tensors, and JSON that says how they fit together.

Opening one builds only the data classes of the modules listed here, so it never runs code from the file.
"""

import dataclasses
import json
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch_geometric.data import HeteroData

from hetlink.errors import InputError
from hetlink.folders import replacing

FORMAT = 1  # class names and field names are part of it
MODULES = (
    "hetlink.schema",
    "hetlink.graph.folds",
    "hetlink.pipeline.predictor",
    "hetlink.evaluate.calibration",
    "hetlink.embed.gnn.decoder",
    "hetlink.embed.degree",
    "hetlink.embed.scorers",
    "hetlink.embed.ensemble",
)

Stored = TypeVar("Stored")


class UnsavableError(InputError):
    """A value, such as a user's own scorer class, that could not be opened again without running code."""


def save(value: object, path: str | Path) -> Path:
    """Write the file whole or not at all."""
    path, tensors = Path(path), dict[int, torch.Tensor]()
    metadata = {"hetlink_format": str(FORMAT), "content": json.dumps(_encode(value, tensors))}
    path.parent.mkdir(parents=True, exist_ok=True)
    copies = (tensor.detach().cpu().clone(memory_format=torch.contiguous_format) for tensor in tensors.values())
    try:
        with replacing(path) as partial:
            save_file({str(index): tensor for index, tensor in enumerate(copies)}, partial, metadata)
    except SafetensorError as error:
        raise InputError(f"Cannot write {path}: {error}") from error
    return path


def load(path: str | Path, expected: type[Stored], noun: str) -> Stored:
    if not Path(path).is_file():
        raise InputError(f"{path} does not exist, or is not a file.")
    try:
        with safe_open(path, framework="pt") as file:
            if int(file.metadata()["hetlink_format"]) > FORMAT:
                raise InputError(f"{path} was written by a newer hetlink. Upgrade hetlink to open it.")
            value = _decode(json.loads(file.metadata()["content"]), file)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a hetlink {noun}, or it is damaged.") from error
    if not isinstance(value, expected):
        raise InputError(f"{path} is a hetlink file, but not a {noun}.")
    return value


def _encode(value: Any, tensors: dict[int, torch.Tensor]) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, torch.Tensor):
        tensors[id(value)] = value
        return {"tensor": list(tensors).index(id(value))}
    if isinstance(value, list):
        return [_encode(item, tensors) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), tensors)}
    if isinstance(value, dict):
        return {"dict": _encode([list(item) for item in value.items()], tensors)}
    if isinstance(value, HeteroData):
        return {"graph": _encode(value.to_dict(), tensors)}
    name = type(value).__name__
    if not dataclasses.is_dataclass(value) or _classes().get(name) is not type(value):
        raise UnsavableError(f"A {name} cannot be saved. Build the scorer from hetlink.embed.scorers instead.")
    return {
        "class": name,
        "fields": {f.name: _encode(getattr(value, f.name), tensors) for f in dataclasses.fields(value)},
    }


def _decode(value: Any, file: Any) -> Any:
    match value:
        case list():
            return [_decode(item, file) for item in value]
        case {"tensor": index}:
            return file.get_tensor(str(index))
        case {"tuple": items}:
            return tuple(_decode(items, file))
        case {"dict": items}:
            return dict(_decode(items, file))
        case {"graph": stores}:
            return HeteroData.from_dict(_decode(stores, file))
        case {"class": name, "fields": dict(fields)}:
            return _classes()[name](**{key: _decode(item, file) for key, item in fields.items()})
    return value


@cache
def _classes() -> dict[str, type]:
    for name in MODULES:
        import_module(name)
    modules = [module for name, module in list(sys.modules.items()) if name.startswith(MODULES)]
    members = (member for module in modules for member in vars(module).values())
    return {
        member.__name__: member
        for member in members
        if isinstance(member, type) and dataclasses.is_dataclass(member) and member.__module__.startswith(MODULES)
    }
