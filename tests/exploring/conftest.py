"""These tests only read, so those of one module share a database, and the server's plans with it."""

from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

import hetlink
from hetlink.cli import app
from tests.exploring import clinic as clinic_graph
from tests.planted import load_edges, planted_edges


@pytest.fixture(scope="module")
def shared_db(neo4j_server):
    with hetlink.connect() as db:
        db.write("MATCH (n) DETACH DELETE n")
        yield db


@pytest.fixture(scope="module")
def clinic(shared_db):
    clinic_graph.build(shared_db)
    return shared_db


@pytest.fixture(scope="module")
def trained(shared_db, tmp_path_factory):
    """The planted graph with real runs of `treats`, beside a copy of it that has none."""
    for name in ("planted", "copy"):
        load_edges(shared_db, tmp_path_factory.mktemp(name), name, planted_edges(), symmetric=["interacts"])
    embedded = hetlink.run(shared_db, "planted", "treats", "distmult", top_k=3, seed=1, write_embeddings=True)
    ensemble = hetlink.run(shared_db, "planted", "treats", "ensemble", top_k=3)
    return SimpleNamespace(db=shared_db, embedded=embedded, ensemble=ensemble)


@pytest.fixture
def invoke():
    """Run a command in this process. Its errors are raised."""
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
