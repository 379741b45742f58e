"""Small graphs with a known structure, and ways to put them in Neo4j."""

import itertools
import subprocess
import sys

import numpy as np
import pandas as pd

import hetlink

GROUPS, DRUGS, DISEASES, GENES = 6, 60, 30, 48
COLUMNS = ["source", "source_kind", "relation", "target", "target_kind"]


def planted_edges(seed=0):
    """Node `i` of each kind is in group `i % GROUPS`, and edges join only nodes of one group."""
    random = np.random.default_rng(seed)
    sizes = {"Drug": DRUGS, "Disease": DISEASES, "Gene": GENES}
    relations = [
        ("Drug", "treats", "Disease", 0.6),
        ("Drug", "binds", "Gene", 0.6),
        ("Disease", "associates", "Gene", 0.6),
        ("Gene", "interacts", "Gene", 0.6),
    ]
    rows = [
        (f"{source.lower()}{i}", source, relation, f"{target.lower()}{j}", target)
        for source, relation, target, density in relations
        for i, j in itertools.product(range(sizes[source]), range(sizes[target]))
        if i % GROUPS == j % GROUPS and (source != target or i < j) and random.random() < density
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def group(identifier):
    return int(identifier.lstrip("abcdefghijklmnopqrstuvwxyz")) % GROUPS


def write_graph(folder, rows):
    """Write the edges, and a node table that names each node in capitals. Returns `load`'s file arguments."""
    edges = pd.DataFrame(rows, columns=COLUMNS)
    ends = [edges[[end, f"{end}_kind"]].set_axis(["id", "kind"], axis=1) for end in ("source", "target")]
    nodes = pd.concat(ends).drop_duplicates()
    nodes.assign(name=nodes["id"].str.upper()).to_csv(folder / "nodes.csv", index=False)
    edges.to_csv(folder / "edges.csv", index=False)
    return {"nodes": folder / "nodes.csv", "edges": folder / "edges.csv"}


def load_edges(db, folder, name, rows, **options):
    return hetlink.load(db, name, **write_graph(folder, rows), **options)


def snapshot(db):
    """Every node, relationship, index and constraint of the database, in a form that compares."""
    statements = [
        "MATCH (n) RETURN elementId(n) AS id, labels(n) AS labels, properties(n) AS properties",
        "MATCH (a)-[r]->(b) RETURN elementId(r) AS id, type(r), elementId(a), elementId(b), properties(r)",
        "SHOW INDEXES YIELD name AS id",
    ]
    return [sorted(db.read(text), key=lambda row: row["id"]) for text in statements]


def command(*arguments):
    return [sys.executable, "-m", "hetlink", *map(str, arguments)]


def cli(*arguments, **options):
    """Run hetlink in a process of its own."""
    return subprocess.run(command(*arguments), capture_output=True, text=True, check=False, **options)
