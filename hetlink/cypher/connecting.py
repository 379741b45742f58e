"""Opens the database that a script or a command names."""

from typing import Any

import neo4j

from hetlink import server
from hetlink.cypher.database import Database
from hetlink.errors import InputError


def connect(
    uri: str | neo4j.Driver | None = None,
    *,
    auth: Any = None,
    username: str | None = None,
    password: str | None = None,
    database: str | None = None,
) -> Database:
    """Connect to Neo4j.

    Args:
        uri: An address such as `bolt://localhost:7687`, or an open `neo4j.Driver`, which hetlink never closes.
            By default, the server that NEO4J_URI names, or else the local one, which is started if need be.
        auth: Whatever `neo4j.GraphDatabase.driver` takes, such as `(username, password)` or `neo4j.bearer_auth(token)`.
        username, password: Another way to give `auth`. The user is `neo4j` by default.
        database: The database's name, if it is not the server's default.

    Example:
        >>> with hetlink.connect("neo4j+s://lab.example", auth=("ada", password)) as db:
        ...     print(hetlink.graphs(db))
    """
    has_password = username is not None or password is not None
    if isinstance(uri, neo4j.Driver):
        if auth is not None or has_password:
            raise InputError("A driver has its own credentials. Give it without auth, username or password.")
        return Database(server.Connection("your driver's address", "", "", database), driver=uri)
    if not isinstance(uri, str | None):
        raise InputError(f"connect takes an address or a neo4j.Driver, not {type(uri).__name__}.")
    if auth is not None and has_password:
        raise InputError("Give either auth, or username and password.")

    default = server.Connection(server.checked_uri(uri), server.USERNAME, "") if uri else server.connection()
    if isinstance(auth, tuple | list) and len(auth) == 2:
        (username, password), auth = auth, None
    connection = server.Connection(
        default.uri,
        "" if auth else username or default.username,
        default.password if password is None else password,
        database or default.database,
        default.browser_url,
    )
    return Database(connection, auth=auth)
