"""Where hetlink keeps its files, and how it writes them."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def home() -> Path:
    """The local database and saved models."""
    return Path(os.environ.get("HETLINK_HOME") or platformdirs.user_data_dir("hetlink")).expanduser().resolve()


def cache() -> Path:
    """Downloads, shared between homes."""
    return platformdirs.user_cache_path("hetlink")


def data() -> Path | None:
    """The folder of built-in graphs that is read in place of a download, if one is set."""
    folder = os.environ.get("HETLINK_DATA")
    return Path(folder).expanduser() if folder else None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` once it is whole."""
    partial = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def graph_copy_path(graph: str) -> Path:
    """Where `shortlist` and `explain` keep the graph that they last read."""
    return home() / "graphs" / f"{hashlib.sha256(graph.encode()).hexdigest()[:16]}.safetensors"
