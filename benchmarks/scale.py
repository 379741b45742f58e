"""Every step on a generated graph of Hetionet's size, and on one with ten times its nodes and edges."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import hetlink
from benchmarks.timing import Results, Row, command
from hetlink.cypher.catalog import graph_record
from hetlink.loaders import read_graph

SIZES = {"warm-up": 1, "small": 1, "large": 10}  # a new server is slow at first, which would flatter the ratios
CROSSING_SHARE = 0.2


def measure(results: Results) -> None:
    with hetlink.connect() as db:
        rows = {}
        for graph, factor in SIZES.items():
            steps = _steps(graph, results.keep(f"{graph}: files", partial(_generate, factor, results.folder / graph)))
            rows[graph] = {
                name: results.keep(f"{graph}: {name}", partial(command, *step)) for name, step in steps.items()
            }
            if factor == 1 and graph_record(db, graph):
                hetlink.drop(db, graph)
    results.rows = {step: _ratios(small, rows["large"][step]) for step, small in rows["small"].items()}


def _steps(graph: str, files: list[str]) -> dict[str, list[object]]:
    export, model = (Path(files[1]).with_name(name) for name in ("treats.export", "ensemble.model"))
    return {
        "load": ["load", graph, *files],
        "split `expresses`": ["split", graph, "--relation", "EXPRESSES_AeG", "--no-write"],
        "export": ["export", graph, "--relation", "TREATS_CtD", "--out", export],
        "`complex`, 6 epochs": ["train", export, "--method", "complex", "--set", "epochs=6"],
        "`ensemble`": ["train", export, "--save-model", model],
        "write-back": ["write-back", model],
    }


def _ratios(small: Row, large: Row) -> Row:
    return {key: f"{small[key]:.3g} → {large[key]:.3g} ({large[key] / small[key]:.1f}×)" for key in small}


def _generate(factor: int, folder: Path) -> list[str]:
    """Copies of Hetionet, with a share of the edges ending in a random copy. Returns the arguments that load them."""
    tables, random = read_graph("hetionet"), np.random.default_rng(0)
    size, edges, copies = len(tables.nodes), tables.edges, np.arange(factor)[:, None]
    # An edge shifts by the same amount in every copy, so that each node keeps its degree.
    shifts = random.integers(factor, size=len(edges)) * (random.random(len(edges)) < CROSSING_SHARE)
    types = [relation.type for relation in tables.relations]
    nodes = {"id": np.arange(factor * size), "kind": np.tile(tables.nodes["kind"].to_numpy(), factor)}
    columns = {
        "source": (edges["source"].to_numpy() + size * copies).ravel(),
        "relation": pd.Categorical.from_codes(np.tile(edges["relation"], factor), types),
        "target": (edges["target"].to_numpy() + size * ((copies + shifts) % factor)).ravel(),
    }
    folder.mkdir(exist_ok=True)
    pd.DataFrame(nodes).to_csv(folder / "nodes.csv", index=False)
    pd.DataFrame(columns).to_csv(folder / "edges.csv", index=False)
    symmetric = ",".join(relation.type for relation in tables.relations if relation.symmetric)
    return ["--nodes", str(folder / "nodes.csv"), "--edges", str(folder / "edges.csv"), "--symmetric", symmetric]
