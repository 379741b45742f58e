"""The accuracy benchmark's bookkeeping, on a planted graph in place of its data sets."""

from pathlib import Path

import pytest

import hetlink
from benchmarks import ablation, accuracy, protocols, rivals, validation
from benchmarks.timing import Results


def test_a_row_is_the_mean_of_its_seeds_and_is_not_measured_twice(planted, tmp_path, monkeypatch):
    question = accuracy.Question("planted", "treats", accuracy.HEADS, range(2), {"split": "cold-target"})
    monkeypatch.setitem(accuracy.QUESTIONS, "planted", question)
    monkeypatch.setitem(protocols.GRAPHS, "umls", {"edges": Path("absent.csv")})
    accuracy.measure(first := Results(tmp_path / "results.json"), ["planted", "umls"], "degree")
    runs = [
        hetlink.run(planted, "planted", "treats", "degree", split="cold-target", seed=s, write=False) for s in (0, 1)
    ]
    assert first.rows["planted"]["degree baseline"] == pytest.approx(sum(r.metrics["heads"]["mrr"] for r in runs) / 2)
    assert "absent.csv" in first.rows["umls"]["not measured"]

    hetlink.drop(planted, "planted")
    accuracy.measure(again := Results(tmp_path / "results.json"), ["planted"], "degree")
    assert again.rows["planted"] == first.rows["planted"]


def test_the_ablation_and_the_rivals_rank_the_same_validation_edges(planted, tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "SETS", {"planted": ("planted", "treats", {}, 1)})
    monkeypatch.setattr(rivals, "SETS", ["planted"])
    monkeypatch.setattr(rivals, "RIVALS", ["degree"])
    monkeypatch.setattr(rivals, "SHARES", [0])
    ablation.measure(without := Results(tmp_path / "ablation.json"))
    rivals.measure(beside := Results(tmp_path / "rivals.json"))
    families, methods = without.rows["planted"], beside.rows["planted"]
    degree_mrr = families["degree"].split()[0]
    assert methods["degree"] == f"{degree_mrr}; {methods['ensemble']}"
    assert float(families["all"].split()[0]) > 2 * float(degree_mrr) and families["attributes"] == "–"
