"""An open Neo4j database, and the ways to run a statement in it."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

import neo4j
from neo4j.exceptions import DriverError, Neo4jError, TransientError

from hetlink.cypher.failures import check_version, explained
from hetlink.errors import ServerError
from hetlink.server import Connection

Row = dict[str, Any]
Execute = Callable[..., list[Row]]  # runs a statement, within a larger transaction or in one of its own

# Takes the place of the server's `db.transaction.timeout`, which would end a write lock or a large write half-way.
NO_TIMEOUT = 0
CONNECT_SECONDS = 10
# After a deadlock: the pauses, in seconds, before each new attempt. They add up to about half a minute.
RETRY_PAUSES = [0.05 * 2**attempt for attempt in range(9)]


class Transaction:
    """Statements that take effect together or not at all."""

    def __init__(self, transaction: neo4j.Transaction) -> None:
        self._transaction = transaction

    def run(self, statement: str, /, **parameters: Any) -> list[Row]:
        return [dict(record) for record in self._transaction.run(statement, parameters)]

    def roll_back(self) -> None:
        self._transaction.rollback()


class Database:
    """An open connection, as `connect` gives it. Close it, or use it in a `with` block."""

    def __init__(self, connection: Connection, *, driver: neo4j.Driver | None = None, auth: Any = None) -> None:
        self.connection = connection
        self._owns_driver = driver is None
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._locks: dict[Transaction, str] = {}  # each transaction that holds a lock, and what it guards
        self._checking_locks = threading.Lock()  # a transaction serves one thread at a time
        with explained(connection):
            self.driver = driver or neo4j.GraphDatabase.driver(
                connection.uri,
                auth=auth or (connection.username, connection.password),
                telemetry_disabled=True,
                connection_timeout=CONNECT_SECONDS,
            )
        try:
            with explained(connection):
                check_version(connection, self.driver.get_server_info().agent)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """A driver that was handed in stays open."""
        if self._owns_driver:
            self.driver.close()

    def read(self, statement: str, /, **parameters: Any) -> list[Row]:
        with self.transaction(write=False) as transaction:
            return transaction.run(statement, **parameters)

    def write(self, statement: str, /, **parameters: Any) -> list[Row]:
        with self.transaction() as transaction:
            return transaction.run(statement, **parameters)

    def write_contended(self, statement: str, /, **parameters: Any) -> list[Row]:
        """Write beside other threads, and try again after a deadlock."""
        for pause in RETRY_PAUSES:
            try:
                return self.write(statement, **parameters)
            except ServerError as error:
                # The server calls a full heap and a read-only database transient too. Those have classes of their own.
                if type(error) is not ServerError or not isinstance(error.__cause__, TransientError):
                    raise
            time.sleep(pause * random.uniform(0.5, 1.5))  # so that two rivals do not meet again
        return self.write(statement, **parameters)

    def write_in_batches(self, statement: str, /, **parameters: Any) -> list[Row]:
        """Run a statement that commits as it goes: `CALL { } IN TRANSACTIONS`."""
        self._check_locks()
        with self.session(write=True) as session:
            return [dict(record) for record in session.run(neo4j.Query(statement, timeout=NO_TIMEOUT), parameters)]

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[Transaction]:
        """Commits when the block ends, unless it raises or a lock that this connection took has been lost."""
        with self.session(write) as session, session.begin_transaction(timeout=NO_TIMEOUT) as transaction:
            yield Transaction(transaction)
            if write:
                self._check_locks()

    @contextmanager
    def holding(self, guarded: str, statement: str, /, **parameters: Any) -> Iterator[None]:
        """Keep the locks that the statement takes, and then undo it. `guarded` names their purpose in an error."""
        with self.session(write=True) as session:
            transaction = session.begin_transaction(timeout=NO_TIMEOUT)
            holder = Transaction(transaction)
            try:
                holder.run(statement, **parameters)
                with self._checking_locks:
                    self._locks[holder] = guarded
                yield
                self._check_locks()
            finally:
                with self._checking_locks:
                    self._locks.pop(holder, None)
                with suppress(Neo4jError, DriverError):  # a lock that is lost needs no release
                    transaction.close()

    @contextmanager
    def session(self, write: bool) -> Iterator[neo4j.Session]:
        """The driver's own session. Its transactions keep the server's time limit."""
        with (
            explained(self.connection),
            self.driver.session(
                database=self.connection.database,
                default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
                bookmark_manager=self._bookmarks,
                notifications_min_severity="OFF",
            ) as session,
        ):
            yield session

    def _check_locks(self) -> None:
        """The server does not tell a client that it has ended an idle transaction, so each one is asked."""
        with self._checking_locks:
            for holder, guarded in self._locks.items():
                try:
                    holder.run("RETURN 1")
                except (Neo4jError, DriverError) as error:
                    raise ServerError(
                        f"The lock on {guarded} was lost: Neo4j ended its transaction, or the connection broke. "
                        "hetlink stopped writing, since another client may hold it now. Repeat the command."
                    ) from error
