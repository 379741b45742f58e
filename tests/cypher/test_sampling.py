import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import hetlink
from hetlink.cypher.sampling import draw_folds, draw_negatives, hash_constants, identifier_hash
from hetlink.errors import HetlinkError, InputError
from hetlink.pipeline.drawing import Splitter
from tests.planted import load_edges, planted_edges, snapshot


def as_set(pairs):
    return set(map(tuple, pairs.T.tolist()))


def genes(pairs, relation="interacts"):
    return [(f"g{a}", "Gene", relation, f"g{b}", "Gene") for a, b in pairs]


def stored(db, graph, type_):
    splitter = Splitter(db, graph)
    return splitter.stored, next(r for r in splitter.origin.relations if r.type == type_)


@pytest.mark.parametrize("relation", ["treats", "interacts"])
def test_folds_have_exact_shares_and_negatives_are_typed_unknown_and_disjoint(planted, relation):
    before = snapshot(planted)
    pairs = hetlink.split(planted, "planted", relation, seed=3).to_frame()
    edges = planted_edges().query("relation == @relation")
    count = len(edges)
    validation, test = int(count * 0.1 + 0.5), int(count * 0.2 + 0.5)
    for negative in (False, True):
        sizes = pairs[pairs["negative"] == negative]["fold"].value_counts().to_dict()
        assert sizes == {"train": count - validation - test, "validation": validation, "test": test}
    unordered = pairs[["source", "target"]].apply(frozenset, axis=1)
    assert unordered.is_unique and (unordered.map(len) == 2).all()
    assert set(unordered[~pairs["negative"]]) == set(edges[["source", "target"]].apply(frozenset, axis=1))
    for end in ("source", "target"):
        assert pairs[end].str.startswith(edges[f"{end}_kind"].iloc[0].lower()).all()
    assert snapshot(planted) == before


def test_a_seed_gives_the_same_split_whatever_the_load_order(planted, tmp_path):
    load_edges(planted, tmp_path, "shuffled", planted_edges().sample(frac=1, random_state=0))
    one, same, other = (
        hetlink.split(planted, graph, "treats", seed=seed).to_frame()
        for graph, seed in (("planted", 1), ("shuffled", 1), ("planted", 2))
    )
    assert one.equals(same) and not one.equals(other)


def test_the_split_is_the_documented_hash_on_any_server(planted):
    graph, relation = stored(planted, "planted", "treats")
    constants, edges = hash_constants(5, "split"), graph.edges(relation)

    def turn(edge):
        ends = (
            graph.nodes(kind).identifiers[end] for kind, end in zip(("Drug", "Disease"), edges[:, edge], strict=True)
        )
        low, high = sorted(map(identifier_hash, ends))
        value = (low * constants[0] + high * constants[1] + constants[2]) % (2**31 - 1)
        for constant in constants[3:]:
            value = (value * value + constant) % (2**31 - 1)
        return value

    train, validation, test = (fold.tolist() for fold in draw_folds(graph, relation, 5, 0.1, 0.2))
    assert test + validation + train == sorted(range(edges.shape[1]), key=turn)


def held_out(split):
    return set(map(tuple, split.to_frame().query("fold == 'test' and not negative")[["source", "target"]].to_numpy()))


@pytest.mark.parametrize("kind", ["random", "cold-source"])
def test_a_few_more_nodes_move_only_a_few_edges_between_folds(planted, kind):
    before = held_out(hetlink.split(planted, "planted", "treats", split=kind))
    planted.write("CREATE (:Planted:Drug {identifier: 'a drug'})-[:treats]->(:Planted:Disease {identifier: 'an ill'})")
    after = held_out(hetlink.split(planted, "planted", "treats", split=kind))
    moved = before ^ after
    assert len({source for source, _ in moved}) <= 2 and len(before) > 30


def test_renaming_kinds_and_relations_changes_no_fold_and_no_score(planted, tmp_path):
    names = {"treats": "a", "binds": "z", "associates": "y", "interacts": "b", "Drug": "Z", "Gene": "A"}
    load_edges(planted, tmp_path, "renamed", planted_edges().replace(names), symmetric=["b"])
    one, other = hetlink.split(planted, "planted", "treats"), hetlink.split(planted, "renamed", "a")
    assert one.to_frame()[["source", "target", "fold"]].equals(other.to_frame()[["source", "target", "fold"]])
    first, second = (hetlink.train(split, "complex", epochs=2).evaluate().metrics for split in (one, other))
    assert first["filtered"] == second["filtered"]


def test_held_out_negatives_are_the_same_without_those_of_training(planted):
    splitter = Splitter(planted, "planted", "treats")
    (full,), (short,) = (splitter.split("treats", training_negatives=wanted).negatives.values() for wanted in (1, 0))
    assert np.array_equal(full.test, short.test) and np.array_equal(full.validation, short.validation)
    assert full.train.size and not short.train.size


def test_no_edge_or_negative_is_favoured(db, tmp_path):
    edges = [(f"a{i}", "A", "r", f"b{j}", "B") for i in range(7) for j in range(6) if (i + j) % 3 == 0]
    load_edges(db, tmp_path, "small", edges)
    graph, relation = stored(db, "small", "r")
    tested, drawn, shuffled = Counter(), Counter(), Counter()
    for seed in range(150):
        tested.update(draw_folds(graph, relation, seed, 0.1, 0.3)[2].tolist())
        drawn.update(as_set(draw_negatives(graph, [relation], 6, seed)))
        shuffled.update(as_set(draw_negatives(graph, [relation], 20, seed)[:, :6]))
    for counts, size in ((tested, 14), (drawn, 28), (shuffled, 28)):
        assert len(counts) == size
        assert chisquare(list(counts.values())).pvalue > 0.01


def test_negatives_on_a_path_are_unordered_pairs(db, tmp_path):
    load_edges(db, tmp_path, "path", genes([(0, 1), (1, 0), (1, 2), (2, 1), (2, 3), (3, 2)]))
    graph, relation = stored(db, "path", "interacts")
    assert sorted(draw_negatives(graph, [relation], 10, seed=0).T.tolist()) == [[0, 2], [0, 3], [1, 3]]


@pytest.mark.parametrize("setting", ["partial", "free"])
def test_no_held_out_edge_is_exported_in_any_direction(planted, setting):
    split = hetlink.split(planted, "planted", "interacts", setting=setting)
    ((relation, folds),) = split.edges.items()
    exported = split.task().graph[relation].edge_index
    assert as_set(exported) == (as_set(folds.train) if setting == "partial" else set())
    assert not (as_set(exported) | as_set(exported[::-1])) & (as_set(folds.test) | as_set(folds.validation))
    split.arrays[relation].edge_index = np.concatenate([exported, folds.test[:, :1][::-1]], axis=1)
    with pytest.raises(HetlinkError, match="Held-out interacts edges are in the training data"):
        hetlink.train(split, "degree")


def test_an_empty_fold_is_an_error_that_says_why(db, tmp_path):
    load_edges(db, tmp_path, "tiny", genes([(0, 1), (2, 3), (4, 5)]))
    with pytest.raises(InputError, match="validation fold would be empty: interacts has only 3 edges"):
        hetlink.split(db, "tiny", "interacts")


def test_a_nearly_complete_relation_says_how_many_negatives_exist(db, tmp_path):
    pairs = list(itertools.combinations(range(12), 2))
    load_edges(db, tmp_path, "full", genes(pairs[2:]), symmetric=["interacts"])
    with pytest.raises(InputError, match="only 2 negatives exist"):
        hetlink.split(db, "full", "interacts")


def test_a_sparse_graph_splits_and_every_test_edge_is_ranked(db, tmp_path):
    load_edges(db, tmp_path, "sparse", genes((2 * i, 2 * i + 1) for i in range(100)))
    metrics = hetlink.run(db, "sparse", "interacts", "degree", write=False).metrics
    assert metrics["test_edges"] == metrics["cold_edges"] == 20
    assert metrics["filtered"]["mean_rank"] == 80 + (119 + 1) / 2  # behind 80 known targets, tied with 119


def test_cypher_can_read_the_held_out_edges(planted):
    split = hetlink.split(planted, "planted", "treats", seed=4)
    hetlink.write_split(planted, split)
    (row,) = planted.read("MATCH (s:Split {seed: 4}) RETURN s.test_sources AS source, s.test_targets AS target")
    assert row == split.to_frame().query("fold == 'test' and not negative")[["source", "target"]].to_dict("list")
