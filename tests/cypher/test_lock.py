"""The write lock on a server with a time limit, when it is taken away, and for a user with few privileges."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import hetlink
from hetlink.cypher.database import Transaction
from hetlink.cypher.lock import check_writable, write_lock
from hetlink.errors import ServerError
from hetlink.server import LocalServer, config

LIMIT_SECONDS = 2
ENDLESS = "UNWIND range(1, 2000000000) AS i WITH i WHERE i < 0 RETURN i"


@pytest.fixture(scope="module")
def impatient_server(tmp_path_factory):
    """A server that ends each transaction after LIMIT_SECONDS."""
    write = config.write

    def write_with_limit(file, ports):
        write(file, ports)
        limits = f"db.transaction.timeout={LIMIT_SECONDS}s\ndb.transaction.monitor.check.interval=100ms\n"
        file.write_text(file.read_text() + limits)

    server = LocalServer(tmp_path_factory.mktemp("impatient"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HETLINK_HEAP", "256m")
        patch.setattr(config, "write", write_with_limit)
        connection = server.start()
    yield connection
    server.stop()


def test_the_lock_and_long_writes_outlast_the_servers_time_limit_and_a_query_does_not(impatient_server):
    events = []

    def rival():
        with hetlink.Database(impatient_server) as other, write_lock(other, "GRAPH"):
            events.append("rival")

    with hetlink.Database(impatient_server) as db, ThreadPoolExecutor() as pool:
        with write_lock(db, "graph"), db.transaction() as transaction:
            waiting = pool.submit(rival)
            transaction.run("CREATE (:Slow)")
            with pytest.raises(ServerError, match="db.transaction.timeout"):
                hetlink.query(db, ENDLESS)
            time.sleep(1)
            events.append("holder")
        waiting.result()
        assert events == ["holder", "rival"]
        assert db.read("MATCH (n) RETURN labels(n) AS labels") == [{"labels": ["Slow"]}]


def end_other_transactions(db):
    running = db.read("SHOW TRANSACTIONS YIELD transactionId, currentQuery")
    others = [row["transactionId"] for row in running if "SHOW" not in (row["currentQuery"] or "")]
    db.read("TERMINATE TRANSACTIONS $ids", ids=others)


def test_nothing_is_committed_once_the_lock_is_lost(db):
    with pytest.raises(ServerError, match="lock on the graph 'mine' was lost"), write_lock(db, "mine"):
        db.write("CREATE (:Before)")
        end_other_transactions(db)
        with pytest.raises(ServerError, match="was lost"):
            db.write("CREATE (:After)")
    assert db.read("MATCH (n) RETURN labels(n) AS labels") == [{"labels": ["Before"]}]
    with write_lock(db, "mine"):
        db.write("CREATE (:Again)")


def test_the_schema_is_changed_once_and_the_check_leaves_nothing(db, monkeypatch):
    check_writable(db, ["PREDICTED_new"])
    assert db.read("SHOW CONSTRAINTS YIELD name") == [{"name": "hetlink_id"}]
    assert db.read("MATCH (n) RETURN n") == db.read("CALL db.relationshipTypes()") == []

    # Community has no roles, so this watches what is sent.
    sent, run = [], Transaction.run
    monkeypatch.setattr(Transaction, "run", lambda self, text, **values: sent.append(text) or run(self, text, **values))
    check_writable(db)
    with write_lock(db, "mine"):
        pass
    assert sent
    assert not any("CREATE CONSTRAINT" in text for text in sent)
