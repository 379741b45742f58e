"""The Neo4j that hetlink works in: the user's own, or a local one that is fetched and started on demand."""

import os

from hetlink.errors import InputError
from hetlink.server.address import USERNAME, Connection
from hetlink.server.local import LocalServer

__all__ = ["Connection", "LocalServer", "USERNAME", "checked_uri", "connection"]


def connection() -> Connection:
    """The server that NEO4J_URI names, or else the local one, which is started if need be."""
    uri = os.environ.get("NEO4J_URI")
    if not uri:
        return LocalServer().start()
    return Connection(
        checked_uri(uri),
        os.environ.get("NEO4J_USERNAME") or USERNAME,
        os.environ.get("NEO4J_PASSWORD", ""),
        os.environ.get("NEO4J_DATABASE") or None,
    )


def checked_uri(uri: str) -> str:
    """Messages quote the address, so it must hold no password."""
    if "@" in uri:
        raise InputError("Neo4j's address must not hold a user or password. Set NEO4J_USERNAME and NEO4J_PASSWORD.")
    return uri
