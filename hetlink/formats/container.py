"""A hetlink file: a safetensors file that holds nested dicts of tensors and plain values. Opening it runs no code.

Its header has only the version and what it contains, because safetensors limits a header to 100 MB. The tensor
`index` is JSON that gives, for the path of each value, the number of its tensor. For a large array of integers it
gives the shape too, and the tensor holds the array as a Parquet table.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from hetlink.embed.flat_arrays import Arrays, bytes_array, flatten, unflatten
from hetlink.errors import InputError
from hetlink.folders import replacing
from hetlink.formats import version1
from hetlink.formats.parquet_columns import pack_integers, unpack_integers

FORMAT = 3
LEAST_PACKED = 1000  # integers. A Parquet table's own description takes the room of 50
# What reading raises when bytes or keys are not as they were written.
DAMAGE = (SafetensorError, pa.ArrowException, LookupError, TypeError, ValueError, AttributeError)

Tree = dict[Any, Any]
Content = TypeVar("Content")


def write_file(path: str | Path, noun: str, tree: Mapping[str, Any]) -> Path:
    """Write the file whole or not at all. `noun` says what it is, such as `model`."""
    path, state = Path(path), flatten(tree)
    distinct = {id(array): array for array in state.values()}  # one that stands in several places is stored once
    tensors: Arrays = {}
    entries: dict[int, Any] = {}
    for number, (identity, array) in enumerate(distinct.items()):
        if array.dtype == np.int64 and array.size >= LEAST_PACKED:
            tensors[str(number)], entries[identity] = pack_integers(array), [str(number), array.shape]
        else:
            tensors[str(number)], entries[identity] = np.asarray(array, order="C"), str(number)
    tensors["index"] = bytes_array(json.dumps({name: entries[id(array)] for name, array in state.items()}).encode())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            save_file(tensors, partial, {"hetlink_format": str(FORMAT), "contains": noun})
    except (SafetensorError, OSError) as error:
        raise InputError(f"Cannot write {path}: {error}") from error
    return path


def read_file(path: str | Path, noun: str, build: Callable[[Tree], Content]) -> Content:
    """What `build` makes of the file's tree, which is in today's format whatever the file's version."""
    if not Path(path).is_file():
        raise InputError(f"{path} does not exist, or is not a file.")
    try:
        contains, tree = _read_tree(path)
        if contains != noun:
            raise InputError(f"{path} is not a hetlink {noun}: it is a hetlink {contains}.")
        return build(tree)
    except DAMAGE as error:
        raise InputError(f"{path} is not a hetlink {noun}, or it is damaged.") from error


def _read_tree(path: str | Path) -> tuple[str, Tree]:
    with safe_open(path, framework="numpy") as file:
        header = file.metadata()
        version = int(header["hetlink_format"])
        if version > FORMAT:
            raise InputError(f"{path} was written by a newer hetlink. Upgrade hetlink to open it.")
        names = file.keys()
        has_bfloat16 = any(file.get_slice(name).get_dtype() == "BF16" for name in names)
        tensors = _read_with_torch(path) if has_bfloat16 else {name: file.get_tensor(name) for name in names}
    if version == 1:
        return version1.migrate(header["content"], tensors)
    index = json.loads(tensors["index"].tobytes())
    shapes = {entry[0]: entry[1] for entry in index.values() if isinstance(entry, list)}
    tensors |= {number: unpack_integers(tensors[number], shape) for number, shape in shapes.items()}
    numbers = {name: entry[0] if isinstance(entry, list) else entry for name, entry in index.items()}
    return header["contains"], unflatten({name: tensors[number] for name, number in numbers.items()})


def _read_with_torch(path: str | Path) -> Arrays:
    """Up to format 2, a user's method could store bfloat16, which NumPy lacks."""
    from safetensors.torch import load_file

    from hetlink.embed.tensors import to_arrays

    return to_arrays(load_file(path))
