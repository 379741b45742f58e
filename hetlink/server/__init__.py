"""The Neo4j that hetlink works in: the user's own, or a local one that is fetched and started on demand."""

import os

from hetlink.errors import InputError
from hetlink.server.address import USERNAME, Connection
from hetlink.server.local import LocalServer

__all__ = ["Connection", "LocalServer", "connection"]


def connection() -> Connection:
    """The server that NEO4J_URI names, or else the local one, which is started if need be."""
    uri = os.environ.get("NEO4J_URI")
    if not uri:
        return LocalServer().start()
    if "@" in uri:  # Messages quote the address, so it must hold no password.
        raise InputError("NEO4J_URI must not hold a user or password. Set NEO4J_USERNAME and NEO4J_PASSWORD.")
    return Connection(
        uri,
        os.environ.get("NEO4J_USERNAME") or USERNAME,
        os.environ.get("NEO4J_PASSWORD", ""),
        os.environ.get("NEO4J_DATABASE") or None,
    )
