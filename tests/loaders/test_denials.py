import pytest

from hetlink.errors import InputError
from hetlink.schema import Relation
from tests.loaders.graphs import edge_list, node_list, properties

STATED_AND_DENIED = [("c", "NOT_treats", "d"), ("a", "treats", "b")]


def two_rows(header, stated, denied):
    return f"source,relation,target,{header}\na,treats,b,{stated}\nc,treats,d,{denied}\n"


@pytest.mark.parametrize(
    "column",
    [
        ("label", "1", "0"),
        ("Label", "1", "-1"),
        ("label", "1", ""),
        ("label", "yes", "no"),
        ("label", "positive", "negative"),
        ("is_edge", "True", "False"),
        ("weight", "1", "0"),
        ("negated", "0.0", "1.0"),
        ("negated", "N", "Y"),
        ("negated", "", "NOT"),
        ("negative", "False", "True"),
        ("qualifier", "enables", "NOT|enables"),
        ("qualifier", "", "NOT."),
        ("anything", "", "Not"),
    ],
    ids=str,
)
def test_a_denial_is_a_known_negative(load, column):
    graph = load(two_rows(*column))
    assert edge_list(graph) == STATED_AND_DENIED
    assert graph.relations[0] == Relation("Node", "NOT_treats", "Node", "NOT_treats", denies="treats")


@pytest.mark.parametrize("header", ["y", "class", "in_trial"])
def test_a_column_of_unknown_meaning_raises_a_question_whose_answers_work(load, header):
    text = two_rows(header, 1, 0)
    with pytest.raises(InputError, match=f"--column label={header} .* --column negated={header} .* --column label= "):
        load(text)
    assert edge_list(load(text, columns={"label": header})) == STATED_AND_DENIED
    assert edge_list(load(text, columns={"negated": header})) == [("a", "NOT_treats", "b"), ("c", "treats", "d")]
    assert properties(load(text, columns={"label": ""}).edge_properties) == {header: [1, 0]}


def test_a_word_beside_its_negation_raises_the_question_too(load):
    text = two_rows("Association", "associated", "not associated")
    with pytest.raises(InputError, match="--column negated=Association"):
        load(text)
    assert edge_list(load(text, columns={"negated": "Association"})) == STATED_AND_DENIED


def test_a_label_that_is_neither_is_a_bad_row(load):
    with pytest.raises(InputError, match="line 4: the label 'maybe' marks neither"):
        load(two_rows("label", 1, 0) + "e,treats,f,maybe\n")


def test_a_pair_that_is_stated_and_denied_is_an_edge(load):
    graph = load("source,relation,target\na,r,b\nb,NOT_r,a\nc,NOT|r,a\na,NOT r,c\n", symmetric="r")
    assert edge_list(graph) == [("a", "NOT_r", "c"), ("a", "r", "b")]
    assert graph.relations[0].symmetric
    assert graph.left_out["the row denies an edge that another row states"] == 1


def test_the_file_of_a_split_reads_back(load):
    graph = load(
        "source,source_name,target,target_name,source_kind,relation,target_kind,fold,negative\n"
        "1,'=1+1,1,flu,Drug,treats,Disease,train,False\n1,'=1+1,2,rash,Drug,treats,Disease,test,True\n"
    )
    assert edge_list(graph) == [("1", "NOT_treats", "2"), ("1", "treats", "1")]
    assert node_list(graph)[-1] == ("Drug", "1", "=1+1")
    assert properties(graph.edge_properties) == {"fold": ["test", "train"]}
