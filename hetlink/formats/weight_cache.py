"""Weights that methods keep between runs, such as pre-trained encoders. They can always be made again."""

import hashlib
from contextlib import suppress
from pathlib import Path

from hetlink import folders
from hetlink.embed.flat_arrays import Arrays
from hetlink.errors import InputError
from hetlink.formats.container import read_file, write_file
from hetlink.progress import notice


class DiskCache:
    """A task's `cache`, with a file for each name. One that is damaged counts as absent."""

    def get(self, name: str) -> Arrays | None:
        with suppress(InputError, OSError):
            weights, checksum = read_file(_path(name), "encoder", lambda tree: (tree["weights"], tree["checksum"]))
            if checksum == _checksum(weights):
                notice("Reusing the encoder that was pre-trained on these very edges.")
                return weights
        return None

    def __setitem__(self, name: str, weights: Arrays) -> None:
        try:
            write_file(_path(name), "encoder", {"weights": weights, "checksum": _checksum(weights)})
        except InputError as error:
            notice(f"The pre-trained encoder was not saved: {error}")


def _path(name: str) -> Path:
    return folders.home() / "encoders" / f"{name}.safetensors"


def _checksum(weights: Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in weights.items():
        digest.update(name.encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
