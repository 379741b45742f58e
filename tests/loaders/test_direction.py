import pytest

from hetlink.errors import InputError
from hetlink.loaders import read_graph
from tests.loaders.graphs import contents, edge_list, write


@pytest.fixture
def load(tmp_path):
    def read(pairs, relation="r", **options):
        """Each pair is two letters. A capital is a Protein and a small letter a Gene."""
        kind = {True: "Protein", False: "Gene"}
        rows = [f"{a},{kind[a.isupper()]},{relation},{b},{kind[b.isupper()]}\n" for a, b in pairs.split()]
        text = "source,source_kind,relation,target,target_kind\n" + "".join(rows)
        return read_graph("mine", edges=write(tmp_path, "edges.csv", text), **options)

    return read


def pairs_of(graph):
    return " ".join(source + target for source, _, target in edge_list(graph))


def test_a_relation_mostly_listed_both_ways_is_symmetric(load, capsys):
    graph = load("ba ab cd dc fe gg")  # 4 of 5, and a self-loop
    assert graph.relations[0].symmetric
    assert pairs_of(graph) == "ab cd fe gg"
    assert "Gene:r:Gene is taken as symmetric: 80%" in capsys.readouterr().err


@pytest.mark.parametrize("pairs", ["ab ba cd", "aa bb cc dd ef", "ab ab ab ab ba ba ba ba cd", "aa"])
def test_loops_duplicates_and_a_few_mutual_pairs_leave_a_relation_directed(load, pairs):
    graph = load(pairs)
    assert not graph.relations[0].symmetric
    assert pairs_of(graph).split() == sorted(set(pairs.split()))


def test_the_user_has_the_last_word(load):
    assert pairs_of(load("ab ba", directed=["R"])) == "ab ba"
    assert pairs_of(load("aB Ba", directed=["r"])) == "aB Ba"
    assert not load("ab", "protein_protein", directed=["protein_protein"]).relations[0].symmetric
    assert pairs_of(load("ab ba cd ef", symmetric=["r"])) == "ab cd ef"
    assert pairs_of(load("aB Dc", symmetric=["r"])) == "aB cD"
    with pytest.raises(InputError, match="cannot be both"):
        load("ab", symmetric=["r"], directed=["r"])
    with pytest.raises(InputError, match="Unknown relation 'x'"):
        load("ab", symmetric=["x"])


def test_a_type_restated_between_two_kinds_is_folded(load):
    assert pairs_of(load("aB Ba")) == "aB"
    assert contents(load("aB Ba")) == contents(load("Ba aB"))
    assert pairs_of(load("aB Ba cD Dc Fe")) == "Ba Dc Fe"  # the commoner direction wins


def test_a_few_mutual_pairs_between_two_kinds_turn_no_edge(load):
    assert pairs_of(load("aB aD cD eF gB Ba Fc He Hg")) == "aB aD cD eF gB Ba Fc He Hg"


def test_a_hierarchy_listed_both_ways_says_that_it_is_lost(load, capsys):
    assert not load("ab ba cb bc", "is_a").relations[0].hierarchy
    assert "its hierarchy is lost" in capsys.readouterr().err


def test_two_directions_with_no_pair_in_common_are_different_facts(load):
    assert pairs_of(load("aB Dc")) == "aB Dc"


@pytest.mark.parametrize("name", ["is_a", "IS_A", "rdfs:subClassOf", "biolink:subclass_of"])
def test_hierarchies_lie_within_a_kind(load, name):
    assert [r.hierarchy for r in load("ab aB", name).relations] == [True, False]
    assert not load("ab", "analysis_a").relations[0].hierarchy
