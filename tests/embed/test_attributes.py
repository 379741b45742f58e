import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from hetlink.embed.attributes import NodeAttributes
from hetlink.embed.attributes.detection import detect_type
from hetlink.embed.state_dicts import flatten, unflatten
from hetlink.errors import InputError
from tests.embed.graphs import graph_of

ASPIRIN, SALICYLIC_ACID, CAFFEINE = "CC(=O)Oc1ccccc1C(=O)O", "O=C(O)c1ccccc1O", "Cn1cnc2c1c(=O)n(C)c(=O)n2C"
PROTEIN = "MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQAPILSRVGDGTQDNLSGAEKAVQ"


def graph_with(values):
    graph = graph_of({"Node": len(values)}, {})
    graph["Node"].attributes = {"x": values}
    graph["Node"].identifier = [f"n{place}" for place in range(len(values))]
    return graph


def cosines(values, declared=None, attributes=None):
    graph = graph_with(values)
    rows = (attributes or NodeAttributes.of(graph, {"x": declared})).rows(graph, "Node", "x")
    return (rows @ rows.T).toarray() if sparse.issparse(rows) else rows @ rows.T


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([ASPIRIN, CAFFEINE, "[Na+].[Cl-]", "see label"], "smiles"),
        ([PROTEIN, f">sp|P1 a protein\n{PROTEIN[:30]}\n{PROTEIN[30:]}", "acgt" * 9], "sequence"),
        (["BRCA1", "TP53", "CNP", "INS"], "text"),
        (["Abnormality of body height", "Multicystic kidney dysplasia"], "text"),
        (["kinase", "kinase", "ion channel", "ion channel"], "category"),
        ([["a", "b"], ["a"], ["b"]], "category"),
        ([True, False, True, True], "category"),
        ([[0.1, 2], [3, 4]], "vector"),
        (["[0.1, 2]", "3;4", "1e-3 5"], "vector"),
        ([180.2, 46], "vector"),
    ],
)
def test_a_type_is_told_from_the_values(values, expected):
    assert detect_type(values) == expected


@pytest.mark.parametrize(
    ("declared", "values"),
    [
        ("text", ["Dilated cardiomyopathy", "cardiomyopathies, dilated", "Renal cyst"]),
        ("smiles", [ASPIRIN, SALICYLIC_ACID, CAFFEINE]),
        ("sequence", [PROTEIN, PROTEIN[10:].lower() + "*", PROTEIN[::-1]]),
        ("sequence", ["ACGTTGCAAGGCTTAACC", "GTTGCAAGGCTTAA", "CCAATTCGGAACGTTGCA"]),
        ("category", [["a", "b"], "a", "c"]),
        ("category", [1, 1.0, 2]),
        ("vector", [[5, 5, 5, 6, 5], "5,5,5,6.1,5", [6, 5, 5, 5, 5]]),
        ("vector", [1, 2, 900, 3, 4, 5, 6, 7, 8]),
    ],
)
def test_like_values_have_like_rows_and_a_gap_has_none(declared, values):
    found = cosines([*values, None, " "], declared)
    np.testing.assert_allclose(found.diagonal(), [1] * len(values) + [0, 0], atol=1e-5)
    assert found[0, 1] > 0.4 and found[0, 2] < 0.25


def test_a_structure_is_the_same_however_it_is_written():
    assert cosines([ASPIRIN, "OC(=O)C1=CC=CC=C1OC(C)=O", CAFFEINE])[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("declared", "values"),
    [
        ("smiles", [ASPIRIN, "C1CC", None, 7, CAFFEINE]),
        ("sequence", [PROTEIN, "MK7", None, [1], PROTEIN]),
        ("vector", [[1, 2], [1, 2, 3], None, [1, float("nan")], [3, 4]]),
    ],
)
def test_unreadable_values_are_counted_and_named_once(declared, values, capsys):
    attributes = NodeAttributes.of(graph_with(values), {"x": declared})
    for _ in range(2):
        np.testing.assert_allclose(cosines(values, attributes=attributes).diagonal(), [1, 0, 0, 0, 1], atol=1e-5)
    assert attributes.report == {"Node.x": {"type": declared, "read": 2, "unreadable": 2, "such_as": ["n1", "n3"]}}
    assert capsys.readouterr().err.count("2 Node nodes have a value of 'x' that cannot be read") == 1


plain = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(plain | st.lists(plain, max_size=6), max_size=5),
    st.sampled_from([None, "text", "smiles", "sequence", "vector", "category"]),
)
def test_any_values_give_a_finite_matrix(values, declared):
    graph = graph_with(values)
    matrix = torch.from_numpy(NodeAttributes.of(graph, {"x": declared}).matrix(graph, "Node"))
    assert len(matrix) == len(values) and matrix.isfinite().all() and matrix.dtype == torch.float32


def test_the_dense_matrix_keeps_the_cosines():
    graph = graph_with([ASPIRIN, SALICYLIC_ACID, CAFFEINE, None])
    matrix = torch.from_numpy(NodeAttributes.of(graph, {"x": None}).matrix(graph, "Node"))
    np.testing.assert_allclose(matrix @ matrix.T, cosines(graph["Node"].attributes["x"]), atol=0.15)


def test_a_missing_extra_or_property_is_named(monkeypatch):
    attributes = NodeAttributes.of(graph_with([ASPIRIN]), {"x": None})
    with pytest.raises(InputError, match="property 'x' of Node nodes, which the graph lacks"):
        attributes.rows(graph_of({"Node": 1}, {}), "Node", "x")
    with pytest.raises(InputError, match="no text to encode"):
        NodeAttributes.of(graph_with([ASPIRIN]), {"x": None}, text_encoder="any")
    monkeypatch.setitem(sys.modules, "rdkit.Chem.rdFingerprintGenerator", None)
    with pytest.raises(InputError, match=r"hetlink\[chem\]"):
        cosines([ASPIRIN])


def test_a_sentence_encoder_from_a_folder_is_needed_again_only_for_a_new_text(tmp_path):
    """The encoder is a real one with three words, of which two mean the same."""
    library = pytest.importorskip("sentence_transformers")
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models

    tokenizer = Tokenizer(models.WordLevel({"renal": 0, "kidney": 1, "heart": 2}, unk_token="heart"))
    layer = StaticEmbedding(tokenizer, embedding_weights=torch.eye(8)[[0, 0, 1]])
    library.SentenceTransformer(modules=[layer], device="cpu").save(str(tmp_path), create_model_card=False)
    texts = ["renal", "kidney", "heart"]
    attributes = NodeAttributes.of(graph_with(texts), {"x": "text"}, text_encoder=str(tmp_path))
    np.testing.assert_allclose(cosines(texts, attributes=attributes)[0], [1, 1, -1], atol=1e-3)

    opened = NodeAttributes.from_state(unflatten(flatten(attributes.state())), str(tmp_path / "gone" / "away"))
    np.testing.assert_array_equal(cosines(texts, attributes=opened), cosines(texts, attributes=attributes))
    with pytest.raises(InputError, match="Cannot load the text_encoder"):
        cosines([*texts, "lung"], attributes=opened)
