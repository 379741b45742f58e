"""The connection to Neo4j."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import neo4j
from neo4j import exceptions

from hetlink import server
from hetlink.errors import InputError, PrivilegeError, ServerError, ServerMemoryError

Row = dict[str, Any]
Execute = Callable[..., list[Row]]  # runs a statement, within a larger transaction or in one of its own


class Transaction:
    """Statements that take effect together or not at all."""

    def __init__(self, transaction: neo4j.Transaction | neo4j.ManagedTransaction) -> None:
        self._transaction = transaction

    def run(self, statement: str, /, **parameters: Any) -> list[Row]:
        return [dict(record) for record in self.result(statement, parameters)]

    def result(self, statement: str, parameters: dict[str, Any]) -> neo4j.Result:
        return self._transaction.run(statement, parameters)

    def roll_back(self) -> None:
        assert isinstance(self._transaction, neo4j.Transaction)
        self._transaction.rollback()


class Database:
    """An open connection. Close it, or use it in a `with` block."""

    def __init__(self, connection: server.Connection) -> None:
        self.connection = connection
        with self._explained():
            self.driver = neo4j.GraphDatabase.driver(
                connection.uri,
                auth=(connection.username, connection.password),
                notifications_min_severity="OFF",
                telemetry_disabled=True,
                connection_timeout=10,
                initial_retry_delay=0.05,
            )
            self.driver.verify_connectivity()
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.driver.close()

    def read(self, statement: str, /, **parameters: Any) -> list[Row]:
        with self.transaction(write=False) as transaction:
            return transaction.run(statement, **parameters)

    def write(self, statement: str, /, **parameters: Any) -> list[Row]:
        with self.transaction() as transaction:
            return transaction.run(statement, **parameters)

    def write_contended(self, statement: str, /, **parameters: Any) -> list[Row]:
        """Write beside other threads: the driver tries again after a deadlock."""

        def attempt(transaction: neo4j.ManagedTransaction) -> list[Row]:
            return Transaction(transaction).run(statement, **parameters)

        with self.session(write=True) as session:
            return session.execute_write(attempt)

    def write_in_batches(self, statement: str, /, **parameters: Any) -> list[Row]:
        """Run a statement that commits as it goes: `CALL { } IN TRANSACTIONS`."""
        with self.session(write=True) as session:
            return [dict(record) for record in session.run(statement, parameters)]

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[Transaction]:
        with self.session(write) as session, session.begin_transaction() as transaction:
            yield Transaction(transaction)

    @contextmanager
    def session(self, write: bool) -> Iterator[neo4j.Session]:
        with (
            self._explained(),
            self.driver.session(
                database=self.connection.database,
                default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
                bookmark_manager=self._bookmarks,
            ) as session,
        ):
            yield session

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn the driver's errors into one message each."""
        uri, user = self.connection.uri, self.connection.username
        try:
            yield
        except exceptions.AuthError as error:
            raise ServerError(f"Neo4j at {uri} refused the password of user {user!r}. Check NEO4J_PASSWORD.") from error
        except exceptions.ConfigurationError as error:
            raise InputError(f"NEO4J_URI is not an address such as bolt://localhost:7687: {error}") from error
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
            raise ServerError(f"Cannot reach Neo4j at {uri}. Is the server running?") from error
        except exceptions.Neo4jError as error:
            if "OutOfMemory" in (error.code or "") or "MemoryLimit" in (error.code or ""):
                raise ServerMemoryError(f"Neo4j at {uri} has too small a heap for this step.") from error
            if "Forbidden" in (error.code or ""):
                raise PrivilegeError(f"Neo4j does not let user {user!r} do this: {error.message}") from error
            raise ServerError(f"Neo4j refused the statement: {error.message}") from error


def connect(
    uri: str | None = None, *, username: str = "neo4j", password: str = "", database: str | None = None
) -> Database:
    """Connect to `uri`, else to the server that NEO4J_URI names, else to the local one, started on demand."""
    return Database(server.Connection(uri, username, password, database, None) if uri else server.connection())
