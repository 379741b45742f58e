"""Turns each way in which a server or its driver fails into one message that names the cause."""

import logging
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from neo4j import exceptions

from hetlink.errors import HetlinkError, InputError, PrivilegeError, ServerError, ServerMemoryError
from hetlink.server import Connection

OLDEST_SERVER = (5, 26)  # the first with dynamic labels and types, as in `-[:$(type)]->`
NEEDED = "hetlink needs Neo4j {}.{} or newer.".format(*OLDEST_SERVER)

# The driver logs each failure before it raises it. Without any handler, Python would print that to stderr.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


def check_version(connection: Connection, agent: str) -> None:
    """Refuse a server that is too old. `agent` is how it names itself, such as `Neo4j/5.26.30`."""
    version = re.search(r"(\d+)\.(\d+)", agent)
    if version and (int(version[1]), int(version[2])) < OLDEST_SERVER:
        raise ServerError(f"The server at {connection.uri} is {agent}, which is too old. {NEEDED}")


@contextmanager
def explained(connection: Connection) -> Iterator[None]:
    """Raise hetlink's error in place of the driver's, which stays as its cause."""
    try:
        yield
    except exceptions.Neo4jError as error:
        raise _refusal(connection, error) from error
    except exceptions.DriverError as error:
        raise _connection_failure(connection.uri, error) from error


def _refusal(connection: Connection, error: exceptions.Neo4jError) -> ServerError:
    uri, code = connection.uri, error.code or ""
    user = f"user {connection.username!r}" if connection.username else "this user"
    if isinstance(error, exceptions.AuthError):
        advice = " Check NEO4J_PASSWORD." if connection.username else ""
        return ServerError(f"Neo4j at {uri} refused the password of {user}.{advice}")
    if "OutOfMemory" in code or "MemoryLimit" in code:
        return ServerMemoryError(f"Neo4j at {uri} has too small a heap for this step.")
    if "Forbidden" in code or "ReadOnly" in code:
        return PrivilegeError(f"Neo4j does not let {user} do this: {error.message}")
    if "TransactionTimedOut" in code:
        return ServerError(f"Neo4j at {uri} ended the statement at its time limit, db.transaction.timeout.")
    return ServerError(f"Neo4j refused the statement: {error.message}")


def _connection_failure(uri: str, error: exceptions.DriverError) -> HetlinkError:
    causes = list(_causes(error))
    scheme, _, address = uri.partition("://")
    plain_scheme = scheme.partition("+")[0]
    if any(isinstance(cause, exceptions.UnsupportedServerProduct) for cause in causes):
        return ServerError(f"The server at {uri} speaks too old a version of Bolt, or is not Neo4j. {NEEDED}")
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return ServerError(
                f"The certificate of the server at {uri} is not trusted: {cause.verify_message}. "
                f"If it is self-signed and you trust this server, connect to {plain_scheme}+ssc://{address}"
            )
    if any(isinstance(cause, ssl.SSLError) for cause in causes):
        return ServerError(f"The server at {uri} accepts no encrypted connection. Try {plain_scheme}://{address}")
    if isinstance(error, exceptions.ConfigurationError):
        return InputError(f"NEO4J_URI is not an address such as bolt://localhost:7687: {error}")
    if isinstance(error, exceptions.ServiceUnavailable | exceptions.SessionExpired):
        return ServerError(f"Cannot reach Neo4j at {uri}. Is the server running?")
    return ServerError(f"The connection to Neo4j at {uri} failed: {error}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and all that led to it. The driver groups the failures of a host's several addresses."""
    if error is not None:
        yield error
        for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
            yield from _causes(member)
        yield from _causes(error.__cause__ or error.__context__)
