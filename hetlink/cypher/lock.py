"""The lock that lets one client at a time write to a graph, and the constraint that it rests on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from hetlink.cypher.database import Database
from hetlink.cypher.templates import statement
from hetlink.errors import PrivilegeError

CONSTRAINT = "hetlink_id"


@contextmanager
def write_lock(db: Database, graph_name: str) -> Iterator[None]:
    """Wait until no other client writes to the graph. The server frees the lock of a client that dies.

    If the server takes the lock away, the block's next write is refused, and so is its end.
    """
    ensure_constraint(db)
    with db.holding(f"the graph {graph_name!r}", statement("lock"), id=f"lock:{graph_name.casefold()}"):
        yield


def check_writable(db: Database, new_types: Sequence[str] = ()) -> None:
    """Fail now, rather than after training, if this user may not write or may not create these relationship types."""
    ensure_constraint(db)
    with db.transaction() as transaction:
        transaction.run(statement("try_writing"), types=list(new_types))
        transaction.roll_back()


def ensure_constraint(db: Database) -> None:
    """Create the constraint only if it is missing, since even `IF NOT EXISTS` needs the privilege."""
    if db.read(statement("find_constraint"), name=CONSTRAINT):
        return
    create = statement("create_constraint")
    try:
        db.write_contended(create)
    except PrivilegeError as error:
        raise PrivilegeError(
            f"{error} Before hetlink first writes to a database, a user with the role architect or admin "
            f"must run this once: {create.strip()}"
        ) from error


def drop_constraint(db: Database) -> None:
    """Leave no trace once the last graph is gone. A user who may not drop the constraint leaves it."""
    with suppress(PrivilegeError):
        db.write(statement("drop_constraint"))
