"""Writes the files of today's formats for `test_formats.py`. Run it once, when a release raises their version.

python -m tests.formats.write_version tests/formats/3
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import hetlink
from hetlink.embed.registry import METHODS, default_hyperparameters
from hetlink.formats import container
from tests.planted import load_edges, planted_edges

NODES_OF_A_KIND = 20
SMALL = {"width": 6, "epochs": 2, "pretraining_epochs": 2, "members": 1, "features": 12}
DUMP = """
MATCH (n) WITH collect(n) AS nodes
RETURN [n IN nodes | {id: elementId(n), labels: labels(n), properties: properties(n)}] AS nodes,
  COLLECT {
    MATCH (a)-[r]->(b) RETURN {source: elementId(a), target: elementId(b), type: type(r), properties: properties(r)}
  } AS edges
"""


def write_version(db, folder, scratch):
    container.LEAST_PACKED = 20  # so that these small files hold both forms of an array
    edges = planted_edges()
    numbers = edges[["source", "target"]].replace(r"\D", "", regex=True).astype(int)
    load_edges(db, scratch, "small", edges[numbers.max(axis=1) < NODES_OF_A_KIND], symmetric=["interacts"])
    split = hetlink.split(db, "small", "treats")
    split.save(folder / "split.export")

    scores = []
    for name, method, mode in [*((m, m, "end-to-end") for m in METHODS), ("features", "complex", "features")]:
        settings = {key: value for key, value in SMALL.items() if key in default_hyperparameters(method)}
        model = hetlink.train(split, method, mode=mode, **settings).refit()
        model.save(folder / f"{name}.model")
        scores.append(model.predict(top_k=1).head(5)[["source", "target", "score", "prior"]].assign(model=name))
    pd.concat(scores).to_csv(folder / "scores.csv", index=False)

    hetlink.write_back(db, hetlink.open_model(folder / "ensemble.model"), top_k=1)
    (stored,) = db.read(DUMP)
    positions = {node.pop("id"): position for position, node in enumerate(stored["nodes"])}
    for edge in stored["edges"]:
        edge.update(source=positions[edge["source"]], target=positions[edge["target"]])
    (folder / "database.json").write_text(json.dumps(stored, default=str))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    with TemporaryDirectory() as home:
        os.environ.pop("NEO4J_URI", None)  # an empty server of its own
        os.environ["HETLINK_HOME"] = home
        try:
            with hetlink.connect() as db:
                write_version(db, folder, Path(home))
        finally:
            hetlink.LocalServer().stop()
