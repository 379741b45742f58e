"""What a release stored must still open. Each numbered folder was written once, by that version of the formats.

`scores.csv` holds what each model gave then, and `database.json` every node and relationship after one run.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hetlink

VERSIONS = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_models_give_the_scores_that_they_gave(folder):
    for model, expected in pd.read_csv(folder / "scores.csv").groupby("model"):
        scored = hetlink.open_model(folder / f"{model}.model").score(expected)
        np.testing.assert_allclose(scored[["score", "prior"]], expected[["score", "prior"]], rtol=1e-3)


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_database_and_its_export_still_agree(folder, db):
    stored = json.loads((folder / "database.json").read_text())
    db.write(
        "UNWIND $nodes AS node CREATE (n:$(node.labels)) SET n = node.properties, n.created = datetime(n.created) "
        "WITH collect(n) AS nodes UNWIND $edges AS edge WITH edge, nodes[edge.source] AS a, nodes[edge.target] AS b "
        "CREATE (a)-[r:$(edge.type)]->(b) SET r = edge.properties",
        **stored,
    )
    export = hetlink.open_export(folder / "split.export")
    assert hetlink.export(db, "small").fingerprint == export.origin.fingerprint
    (run,) = hetlink.runs(db).to_dict("records")
    assert not run["stale"]
    assert (
        hetlink.run_details(db, run["id"])["baseline"]["filtered"]
        == hetlink.train(export, "degree").evaluate().metrics["filtered"]
    )
    assert len(hetlink.query(db, "held-out")) == len(export.to_frame().query("fold == 'test' and not negative"))
    best = hetlink.query(db, "above-prior").iloc[0]
    assert hetlink.explain(db, best["source"], best["target"])["evidence"].notna().all()
    hetlink.write_back(db, hetlink.open_model(folder / "ensemble.model"), top_k=1)
    assert hetlink.runs(db)[["status", "predictions"]].to_numpy().tolist() == [
        ["replaced", 0],
        ["finished", run["predictions"]],
    ]
