"""A folder of finished results. Several processes may fill it at once, and any of them may be killed."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock

from hetlink.errors import InputError
from hetlink.folders import replacing

FORMAT = 1

Record = dict[str, Any]


class ResultStore:
    """Holds one JSON record for each key. A key is any JSON value, and names all that determines its record."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            (folder / "locks").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot keep results in {folder.parent}: {error.strerror}.") from error

    def get(self, key: Any) -> Record:
        """Empty if there is none."""
        return _read(self._folder / f"{digest(key)}.json")

    def put(self, key: Any, record: Record) -> None:
        """The record's `ranks`, arrays by name, are too large for JSON and go to a file beside it."""
        record, name = dict(record), digest(key)
        if ranks := record.pop("ranks", None):
            with replacing(self._folder / f"{name}.npz") as path, path.open("wb") as file:
                np.savez_compressed(file, **{digest(of): array for of, array in ranks.items()})
        with replacing(self._folder / f"{name}.json") as path:
            path.write_text(json.dumps({"format": FORMAT, "key": key} | record, default=repr), encoding="utf-8")

    def ranks(self, key_digest: str, name: str) -> np.ndarray | None:
        """One of a record's `ranks`. None if its file is missing or damaged."""
        with (
            suppress(OSError, ValueError, KeyError, EOFError, BadZipFile),
            np.load(self._folder / f"{key_digest}.npz") as file,
        ):
            return file[digest(name)]
        return None

    def records(self) -> list[Record]:
        return [record for path in sorted(self._folder.glob("[0-9a-f]*.json")) if (record := _read(path))]

    def lock(self, key: Any) -> FileLock:
        """The system frees it if its process dies."""
        return FileLock(self._folder / "locks" / digest(key))


def digest(key: Any) -> str:
    return hashlib.sha256(json.dumps(key, sort_keys=True, default=repr).encode()).hexdigest()[:24]


def _read(path: Path) -> Record:
    try:
        record = json.loads(path.read_bytes())
        is_newer = record["format"] > FORMAT
    except (FileNotFoundError, ValueError, KeyError, TypeError):  # a damaged record is computed again
        return {}
    if is_newer:
        raise InputError(f"{path} was written by a newer hetlink. Upgrade hetlink, or use another folder.")
    return record
