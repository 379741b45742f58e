"""`features`, `weight` and `negatives`, from the database to a saved model and a node that is added later."""

import pandas as pd

import hetlink
from tests.planted import DISEASES, DRUGS, GROUPS, group, planted_edges

RINGS = ["c1ccccc1", "C1CCNCC1", "c1ccsc1", "C1COCCO1", "c1ncncn1", "C1CC1(F)F"]  # one for each group


def test_a_compound_with_only_a_structure_is_scored_by_the_saved_model(db, tmp_path, capsys):
    edges = planted_edges().assign(trust=0.9)
    harms = edges.query("relation == 'treats'").head(20).assign(relation="harms", trust=None)
    harms["source"] = [f"drug{(int(drug[4:]) + 1) % DRUGS}" for drug in harms["source"]]
    structures = ["C" * (drug // GROUPS % 3) + RINGS[drug % GROUPS] for drug in range(DRUGS)]
    structures[7] = "C1CC"
    drugs = pd.DataFrame({"id": [f"drug{drug}" for drug in range(DRUGS)], "kind": "Drug", "structure": structures})
    hetlink.load(db, "planted", edges=pd.concat([edges, harms]))
    hetlink.add(db, "planted", nodes=drugs)
    options = {"features": ["structure"], "weight": "trust", "negatives": "harms", "hyperparameters": {"members": 1}}
    result = hetlink.run(db, "planted", "treats", top_k="all", save_model=tmp_path / "model", **options)
    assert result.predictions.merge(harms, on=["source", "target"]).empty
    assert "cannot be read as smiles, and counts as missing: drug7." in capsys.readouterr().err

    new = pd.DataFrame({"id": ["novel", "unknown"], "kind": "Drug", "structure": ["OCCC" + RINGS[2], None]})
    hetlink.add(db, "planted", nodes=new)
    model = hetlink.open_model(tmp_path / "model").on(db)
    scored = model.score([(drug, f"disease{number}") for drug in new["id"] for number in range(DISEASES)])
    assert set(scored.query("source == 'novel'").nsmallest(DISEASES // GROUPS, "rank")["target"].map(group)) == {2}
    assert scored["uninformed"].tolist() == [False] * DISEASES + [True] * DISEASES
    assert "too little to go on for unknown:" in capsys.readouterr().err
    details = model.settings["details"]
    assert details["attributes"]["Drug.structure"]["such_as"] == ["drug7"]
    assert any(name.startswith("known negatives") for name in details["Drug:treats:Disease"]["used"])


def test_a_method_says_what_it_does_not_learn_from(db, capsys):
    hetlink.load(db, "planted", edges=planted_edges().assign(trust=1))
    hetlink.train(hetlink.split(db, "planted", "treats", features=["name"], weight="trust"), "distmult", epochs=1)
    said = capsys.readouterr().err
    assert "distmult does not learn from --features" in said and "distmult does not learn from --weight" in said
