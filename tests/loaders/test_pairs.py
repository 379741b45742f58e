import pandas as pd
import pytest

from hetlink.errors import InputError
from hetlink.loaders import denied_pairs, read_names, read_pairs
from tests.loaders.graphs import write


def test_pairs_keep_their_order_their_repeats_and_their_other_columns(tmp_path):
    pairs = read_pairs(write(tmp_path, "p.csv", "\ufeffTarget;Source;label\r\nNA;007;0\r\n\r\nb;a;1\r\nNA;007;0\r\n"))
    assert pairs.to_dict("list") == {"source": ["007", "a", "007"], "target": ["NA", "b", "NA"], "label": [*"010"]}
    assert denied_pairs(pairs).tolist() == [True, False, True]
    with pytest.raises(InputError, match="line 2: the target"):
        read_pairs(write(tmp_path, "p.csv", "source,target\na,\n"))


@pytest.mark.parametrize("header", ["", "drug,disease\n", "head,tail\n", "# my list\n"])
def test_pairs_need_no_header(tmp_path, header):
    pairs = read_pairs(write(tmp_path, "p.csv", header + "aspirin,flu\nmetformin,type 2 diabetes\n"))
    assert pairs.to_numpy().tolist() == [["aspirin", "flu"], ["metformin", "type 2 diabetes"]]


def test_pairs_from_a_workbook_a_frame_and_triples(tmp_path):
    frame = pd.DataFrame({"source": [7, 8], "target": ["b", "c"]})
    frame.to_excel(tmp_path / "p.xlsx", index=False)
    for source in (frame, tmp_path / "p.xlsx", write(tmp_path, "test.txt", "7\tr\tb\n8\tr\tc\n")):
        assert read_pairs(source)[["source", "target"]].to_numpy().tolist() == [["7", "b"], ["8", "c"]]


@pytest.mark.parametrize(
    "text", ["1,2-pill\n\nred wine\n", 'Drug\n"1,2-pill"\nred wine', 'id,note\n"1,2-pill",x\nred wine,y\n']
)
def test_names(tmp_path, text):
    assert read_names(write(tmp_path, "names.txt", text)) == ["1,2-pill", "red wine"]
