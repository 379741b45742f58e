import socket
import tempfile
from dataclasses import replace

import pandas as pd
import pytest

import hetlink
from hetlink.embed import registry


@pytest.fixture
def cluster(monkeypatch):
    """The address of a node with two workers and a nominal GPU. It is on loopback and cannot sign in to Neo4j."""
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, this keeps Ray on loopback
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or workers starve on a busy machine
    utilities = pytest.importorskip("ray.cluster_utils")
    monkeypatch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
    # Even with the dashboard and usage reports off, this process would query cloud providers' metadata addresses.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda node, **_: setattr(node, "_webui_url", None))
    node = {"num_cpus": 2, "num_gpus": 1, "include_dashboard": False, "node_ip_address": "127.0.0.1"}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # tmp_path is too long for a socket
        monkeypatch.setenv("RAY_TMPDIR", folder)
        with monkeypatch.context() as environment:
            environment.setenv("NEO4J_PASSWORD", "wrong")
            cluster = utilities.Cluster(initialize_head=True, head_node_args=node)
        yield cluster.address
        cluster.shutdown()


def test_a_cluster_gives_a_serial_runs_results_though_a_worker_is_killed(planted, fits, cluster, tmp_path):
    killed, oracle = tmp_path / "killed", registry.find_method("oracle")
    oracle.abilities = replace(oracle.abilities, gpu=False)
    grid = {
        "relations": "treats",
        "methods": ["oracle", "transe"],
        "seeds": [0, 1],
        "hyperparameters": {"dies_without": str(killed), "epochs": 2, "width": 8},
    }
    spread = hetlink.benchmark(planted, "planted", out=tmp_path / "spread", ray=cluster, **grid)
    assert killed.exists() and not fits
    assert killed.read_text() == "no GPU"
    assert spread["status"].tolist() == ["ok"] * 4

    serial = hetlink.benchmark(planted, "planted", out=tmp_path / "serial", **grid)
    pd.testing.assert_frame_equal(*(rows.drop(columns=["train_seconds", "seconds"]) for rows in (spread, serial)))


def test_an_address_where_nothing_listens_is_refused(db, tmp_path):
    pytest.importorskip("ray")
    with socket.socket() as unused, pytest.raises(hetlink.HetlinkError, match="Cannot join the Ray cluster"):
        unused.bind(("127.0.0.1", 0))
        hetlink.benchmark(db, "planted", out=tmp_path, methods="degree", ray=f"127.0.0.1:{unused.getsockname()[1]}")
