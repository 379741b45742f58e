"""Weights that methods keep between runs, such as pre-trained encoders. They can always be made again."""

import hashlib
from contextlib import suppress
from pathlib import Path

import torch

from hetlink import folders
from hetlink.embed.state_dicts import StateDict
from hetlink.errors import InputError
from hetlink.formats.container import read_file, write_file
from hetlink.progress import notice


class DiskCache:
    """A task's `cache`, with a file for each name. One that is damaged counts as absent."""

    def get(self, name: str) -> StateDict | None:
        with suppress(InputError, OSError):
            weights, checksum = read_file(_path(name), "encoder", lambda tree: (tree["weights"], tree["checksum"]))
            if checksum == _checksum(weights):
                notice("Reusing the encoder that was pre-trained on these very edges.")
                return weights
        return None

    def __setitem__(self, name: str, weights: StateDict) -> None:
        try:
            write_file(_path(name), "encoder", {"weights": weights, "checksum": _checksum(weights)})
        except InputError as error:
            notice(f"The pre-trained encoder was not saved: {error}")


def _path(name: str) -> Path:
    return folders.home() / "encoders" / f"{name}.safetensors"


def _checksum(weights: StateDict) -> str:
    digest = hashlib.sha256()
    for name, tensor in weights.items():
        digest.update(name.encode())
        digest.update(tensor.detach().cpu().flatten().contiguous().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
