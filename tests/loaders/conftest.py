import pytest

from hetlink.loaders import read_graph
from tests.loaders.graphs import write


@pytest.fixture
def load(tmp_path):
    def read(edges, nodes=None, suffix=".csv", **options):
        node_file = write(tmp_path, f"nodes{suffix}", nodes) if nodes is not None else None
        return read_graph("mine", edges=write(tmp_path, f"edges{suffix}", edges), nodes=node_file, **options)

    return read
