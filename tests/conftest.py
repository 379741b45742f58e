"""A real Neo4j for the tests, and a wall between them and the developer's own data."""

import os
from contextlib import closing, contextmanager

import pytest

import hetlink
from hetlink.server import Connection, LocalServer
from tests.planted import load_edges, planted_edges

IMAGE = "neo4j:5.26-community"


def pytest_configure(config):
    if config.getoption("numprocesses"):
        if os.environ.get("HETLINK_TEST_NEO4J_URI"):
            raise pytest.UsageError("With -n, the processes would erase each other's graphs at HETLINK_TEST_NEO4J_URI.")
        os.environ.update(OMP_WAIT_POLICY="PASSIVE", GOMP_SPINCOUNT="0")  # the processes share the cores


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Hide the developer's server and home, since tests delete graphs."""
    with pytest.MonkeyPatch.context() as environment:
        for name in [name for name in os.environ if name.startswith("NEO4J_")]:
            environment.delenv(name)
        home = tmp_path_factory.mktemp("home")
        environment.setenv("HETLINK_HOME", str(home))
        yield environment
    LocalServer(home).stop()  # In case a test started it on demand.


@pytest.fixture(scope="session")
def neo4j_server(isolated_environment, tmp_path_factory):
    """The Connection of a server that tests may wipe. Commands run by tests use it too."""
    with disposable_server(tmp_path_factory) as server:
        isolated_environment.setenv("NEO4J_URI", server.uri)
        isolated_environment.setenv("NEO4J_USERNAME", server.username)
        isolated_environment.setenv("NEO4J_PASSWORD", server.password)
        yield server


@pytest.fixture
def db(neo4j_server):
    """An empty database."""
    with hetlink.connect() as db:
        db.write("MATCH (n) DETACH DELETE n")
        for listing, noun in (("SHOW CONSTRAINTS", "CONSTRAINT"), ("SHOW VECTOR INDEXES", "INDEX")):
            for row in db.read(f"{listing} YIELD name"):
                db.write(f"DROP {noun} `{row['name']}`")
        yield db


@pytest.fixture
def planted(db, tmp_path):
    """The database, holding the graph `planted`."""
    load_edges(db, tmp_path, "planted", planted_edges(), symmetric=["interacts"])
    return db


@contextmanager
def disposable_server(tmp_path_factory):
    if uri := os.environ.get("HETLINK_TEST_NEO4J_URI"):
        yield Connection(uri, "neo4j", os.environ.get("HETLINK_TEST_NEO4J_PASSWORD", ""))
    elif docker_answers():
        from testcontainers.community.neo4j import Neo4jContainer

        with Neo4jContainer(IMAGE, password=os.urandom(16).hex()) as container:
            yield Connection(container.get_connection_url(), container.username, container.password)
    else:
        server = LocalServer(tmp_path_factory.mktemp("server"))
        try:
            yield server.start()
        finally:
            server.stop()


def docker_answers():
    import docker

    try:
        with closing(docker.from_env(timeout=5)) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False
