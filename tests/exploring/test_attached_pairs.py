"""`explain` on an attached graph, whose runs have no model on this machine."""

import json

import pytest

import hetlink
from hetlink.errors import InputError
from tests.exploring.clinic import BINDS


def test_a_pair_gets_its_mechanisms_and_its_stored_score(clinic, capsys):
    found = hetlink.explain(clinic, "migraine", "007")
    assert found["path"][0] == f"Aspirin -{BINDS}-> Hub <-associates- migraine"  # which its known drug binds too
    assert list(found["identifiers"][:2]) == [["007", 3, "x1"], ["007", 7157, "x1"]]
    assert (set(found["score"]), set(found["method"])) == ({0.8}, {"ensemble"})
    [reason] = found.query("question == 'reason'")["summary"][:1]
    assert reason == f"Aspirin shares 1 gene ({BINDS}) with Seven, which treats migraine."
    assert "are not tested" in capsys.readouterr().err


def test_through_takes_a_number_and_a_pair_without_paths_says_so(clinic, invoke):
    assert {2 in path for path in hetlink.explain(clinic, "007", "x1", through=2)["identifiers"]} == {True}
    result = invoke("explain", "lonely", "gout", "--format", "json")
    assert json.loads(result.stdout) == []
    assert "no known path" in result.stderr


def test_a_shortlist_asks_for_the_model(clinic):
    with pytest.raises(InputError, match="The model of run ensemble is not in .* --model"):
        hetlink.shortlist(clinic, "x1")
