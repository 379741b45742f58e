from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from hetlink.errors import InputError
from hetlink.loaders import read_graph
from tests.loaders.graphs import edge_list, node_list, properties, write


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12", "", "-3"], [12, None, -3]),
        (["1", "2.5", "1e3", "NA"], [1.0, 2.5, 1000.0, None]),
        (["0,5", "12"], [0.5, 12.0]),
        (["007", "12"], ["007", "12"]),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["NA", "x", ""], ["NA", "x", None]),
        (["TRUE", "false"], [True, False]),
        (["2020-01-31", ""], [date(2020, 1, 31), None]),
        (["31/01/2020", "01/02/2020"], [date(2020, 1, 31), date(2020, 2, 1)]),
        (["03/01/2020", "01/02/2020"], ["03/01/2020", "01/02/2020"]),
        (["2020-01-31T10:00+02:00", ""], [datetime(2020, 1, 31, 8, tzinfo=UTC), None]),
        (["[0.5, 1]", "[2, 3]"], [[0.5, 1.0], [2.0, 3.0]]),
        (["[Na+]", "[K+]"], ["[Na+]", "[K+]"]),
    ],
)
def test_a_column_takes_the_type_that_all_its_cells_have(load, cells, values):
    graph = load("source;target;extra\n" + "".join(f"a;b{row};{cell}\n" for row, cell in enumerate(cells)))
    found = properties(graph.edge_properties)["extra"]
    assert [(type(value), value) for value in found] == [(type(value), value) for value in values]


def test_a_column_of_numbers_that_stays_text_says_why(load, capsys):
    load("source,target,dose\na,b,2\na,c,3\na,d,about 4\n")
    assert "'dose' is kept as text, as 'about 4' is not a plain number" in capsys.readouterr().err


def test_no_column_overwrites_the_identifier_or_the_name(load):
    graph = load(
        "source,target\na,b\n",
        "code,identifier,name,title,Synonyms\na,1,x,A,s\nb,2,y,B,\n",
        columns={"id": "code", "name": "title"},
    )
    assert node_list(graph) == [("Node", "a", "A"), ("Node", "b", "B")]
    expected = {"other_identifier": [1, 2], "other_name": ["x", "y"], "synonyms": ["s", None]}
    assert properties(graph.node_properties) == expected


def test_rows_of_one_edge_give_the_earliest_facts_in_any_order(load, capsys):
    rows = ["a,b,2021,0.9,late,p", "b,a,2019,0.2,y,", "a,b,2019,0.4,z,", "c,d,,,,"]
    for order in (rows, rows[::-1]):
        graph = load("source,target,first_seen,weight,note,paper\n" + "\n".join(order), symmetric="RELATED_TO")
        assert edge_list(graph) == [("a", "RELATED_TO", "b"), ("c", "RELATED_TO", "d")]
        found = {name: values[0] for name, values in properties(graph.edge_properties).items()}
        assert found == {"first_seen": 2019, "weight": 0.4, "note": "y", "paper": "p"}
        assert "disagree on 'first_seen' for 1, 'note' for 1, 'weight' for 1." in capsys.readouterr().err


def test_frames_keep_their_types(tmp_path):
    nodes = pd.DataFrame(
        {"id": [1, 2, 3], "vector": [np.ones(2, "float32"), None, np.zeros(2, "float32")], "code": ["1", "2", None]}
    )
    edges = pd.DataFrame(
        {"source": [1, 2], "target": [2.0, 3.0], "seen": pd.to_datetime(["2020-01-31", None]), "dose": [1, 2]}
    )
    more = write(tmp_path, "more.csv", "source,target,dose\n3,3,0.5\n")
    graph = read_graph("mine", nodes=nodes.set_index("id"), edges=[edges, more])
    assert [edge[::2] for edge in edge_list(graph)] == [("1", "2"), ("2", "3"), ("3", "3")]
    assert properties(graph.node_properties) == {"code": ["1", "2", None], "vector": [[1, 1], None, [0, 0]]}
    assert properties(graph.edge_properties) == {"dose": [1, 2, 0.5], "seen": [datetime(2020, 1, 31), None, None]}


@pytest.fixture
def load_folds(tmp_path):
    def read(train, validation, test, **options):
        texts = {"train": train, "validation": validation, "test": test}
        lines = {fold: "".join(f"{a}\tr\t{b}\n" for a, b in text.split()) for fold, text in texts.items()}
        return read_graph("mine", folds={f: write(tmp_path, f"{f}.txt", text) for f, text in lines.items()}, **options)

    return read


def test_three_files_are_one_graph_with_folds(load_folds):
    graph = load_folds("ab bc", "cd", "ad")
    assert [edge[::2] for edge in edge_list(graph)] == [("a", "b"), ("a", "d"), ("b", "c"), ("c", "d")]
    assert properties(graph.edge_properties) == {"fold": ["train", "test", "train", "validation"]}


def test_an_edge_under_two_folds_is_refused(load_folds):
    with pytest.raises(InputError, match="'a' r 'b' is listed under the folds 'test' and 'train'"):
        load_folds("ab bc", "cd", "ab")
    graph = load_folds("ab bc", "cd", "ab cd", skip_bad_rows=True)
    assert properties(graph.edge_properties) == {"fold": ["train", "train", "validation"]}


def test_given_folds_are_not_changed_by_a_guess_of_symmetry(load_folds):
    assert len(load_folds("ab cd dc", "ef", "ba fe").edges) == 6
    with pytest.raises(InputError, match="under the folds"):
        load_folds("ab cd dc", "ef", "ba fe", symmetric="r")
