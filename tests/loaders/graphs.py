"""Writing small files, and reading a graph back as plain values."""

import pyarrow as pa


def write(folder, name, text):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def node_list(graph):
    return list(graph.nodes[["kind", "identifier", "name"]].itertuples(index=False, name=None))


def edge_list(graph):
    identifiers = graph.nodes.identifier.tolist()
    rows = graph.edges[["relation", "source", "target"]].to_numpy()
    return [(identifiers[s], graph.relations[r].type, identifiers[t]) for r, s, t in rows]


def contents(graph):
    return node_list(graph), edge_list(graph), graph.relations


def properties(frame):
    return {name: pa.array(column).to_pylist() for name, column in frame.items()}
