"""Each kind of split, on a planted graph where a leak would show."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
import torch

import hetlink
from hetlink.embed.registry import METHODS
from hetlink.errors import InputError
from hetlink.graph.dates import period_of
from hetlink.graph.folds import Seen
from tests.planted import COLUMNS, load_edges, planted_edges

TREATS = ("Drug", "treats", "Disease")
SIZE = 40  # drugs, and diseases


def noise(seed=0):
    """Random treatments, which nothing predicts."""
    pairs = np.argwhere(np.random.default_rng(seed).random((SIZE, SIZE)) < 0.2)
    return pd.DataFrame([(f"c{i}", "Drug", "treats", f"d{j}", "Disease") for i, j in pairs], columns=COLUMNS)


def restated(edges):
    """The same pairs again, the other way round."""
    swapped = {"source": "target", "target": "source", "source_kind": "target_kind", "target_kind": "source_kind"}
    return edges.rename(columns=swapped).assign(relation="treated_by")


def load(db, folder, *parts, **options):
    pd.concat(parts).to_csv(folder / "edges.csv", index=False)
    hetlink.load(db, "g", edges=folder / "edges.csv", **options)


def named(graph, relation, edges=None):
    sources, targets = graph[relation[0]].identifier, graph[relation[2]].identifier
    edges = graph[relation].edge_index if edges is None else edges
    return {(sources[source], targets[target]) for source, target in edges.T.tolist()}


def pairs_of(frame):
    return set(zip(frame["source"], frame["target"], strict=True))


def all_edges(graph):
    return {(relation[1], *pair) for relation in graph.edge_types for pair in named(graph, relation)}


@pytest.fixture(autouse=True)
def cheat():
    """A method that answers with any edge that it can see between two nodes."""

    def fit(task, *, seed):
        seen = torch.zeros(task.candidates(TREATS).shape)
        for relation, store in task.graph.edge_items():
            if {relation[0], relation[2]} == {"Drug", "Disease"}:
                seen[tuple(store.edge_index if relation[0] == "Drug" else store.edge_index.flip(0))] = 1
        return hetlink.Model({TREATS: hetlink.VectorScorer(seen, torch.eye(seen.shape[1]))})

    hetlink.register_method("cheat", fit)
    yield
    del METHODS["cheat"]


def cheats_best_rank(split):
    return hetlink.train(split, "cheat").evaluate().metrics["filtered"]["hits@1"]


@pytest.mark.parametrize("kind", ["random", "cold-source", "cold-target", "new-source", "new-target"])
@pytest.mark.parametrize("share", [1, 0.3])
def test_no_other_relation_gives_a_drawn_pair_away_and_all_edges_return_at_the_end(db, tmp_path, kind, share):
    load(db, tmp_path, edges := noise(), restated(edges.sample(frac=share, random_state=0)))
    split = hetlink.split(db, "g", "treats", split=kind)
    assert cheats_best_rank(split) == 0
    test = named(split.graph, TREATS, split.edges[TREATS].test)
    assert not {(b, a) for _, a, b in all_edges(split.task(Seen.VALIDATION).graph)} & test
    assert all_edges(split.task(Seen.ALL).graph) == all_edges(hetlink.export(db, "g"))
    opened = hetlink.open_export(split.save(tmp_path / "export"))
    assert opened.kind == kind
    assert all(all_edges(opened.task(seen).graph) == all_edges(split.task(seen).graph) for seen in Seen)


def test_two_predicted_relations_do_not_give_each_other_away(db, tmp_path):
    load(db, tmp_path, edges := noise(), restated(edges.iloc[::3]))
    split = hetlink.split(db, "g", ["treats", "treated_by"])
    for seen, folds in ((Seen.TRAINING, ["validation", "test"]), (Seen.VALIDATION, ["test"])):
        held_out = {frozenset(pair) for r in split.edges for fold in folds for pair in pairs_of(split.frame(r, fold))}
        task = split.task(seen)
        visible = {pair for r in split.edges for pair in named(task.graph, r) | named(task.graph, r, task.train[r])}
        assert not held_out & set(map(frozenset, visible))


@pytest.mark.parametrize("kind", ["random", "cold-source"])
def test_the_reverse_of_a_held_out_directed_edge_is_hidden(db, tmp_path, kind):
    edges = noise().replace({"Disease": "Drug"}).assign(target=lambda e: e["target"].str.replace("d", "c"))
    load(db, tmp_path, edges, restated(edges.iloc[::2]).assign(relation="treats"), directed=["treats"])
    split, relation = hetlink.split(db, "g", "treats", split=kind), ("Drug", "treats", "Drug")
    test = named(split.graph, relation, split.edges[relation].test)
    assert not {(b, a) for a, b in named(split.task(Seen.VALIDATION).graph, relation)} & test


@pytest.mark.parametrize(("relation", "end"), [("treats", "source"), ("treats", "target"), ("interacts", "source")])
@pytest.mark.parametrize("prefix", ["cold", "new"])
def test_a_cold_node_loses_the_relation_and_a_new_one_every_edge(planted, relation, end, prefix):
    split = hetlink.split(planted, "planted", relation, split=f"{prefix}-{end}")
    edges = planted_edges().query("relation == @relation")
    ends = ["source", "target"] if relation == "interacts" else [end]
    seen = all_edges(split.task(Seen.VALIDATION).graph)
    linked = set(edges[ends].stack())
    cold = linked - {node for type_, *pair in seen if type_ == relation for node in pair}
    assert round(0.2 * len(linked)) <= len(cold) <= round(0.2 * len(linked)) + 2  # and any whose partners all are
    test = split.to_frame().query("fold == 'test' and not negative")
    assert set(map(frozenset, pairs_of(test))) == set(
        map(frozenset, pairs_of(edges[edges[ends].isin(cold).any(axis=1)]))
    )
    alone = cold - {node for _, *pair in seen for node in pair}
    assert len(alone) == (round(0.2 * len(linked)) if prefix == "new" else 0)


def test_a_method_that_needs_a_nodes_edges_refuses_new_nodes(planted):
    with pytest.raises(InputError, match="complex learns a node's vector from its edges"):
        hetlink.run(planted, "planted", "treats", "complex", split="new-source")


def test_a_time_split_cuts_every_relation_and_validates_on_the_latest_date(db, tmp_path, capsys):
    edges = noise()
    edges["year"] = np.random.default_rng(0).choice([2018, 2019, 2020, 2021], len(edges), p=[0.4, 0.3, 0.1, 0.2])
    later = noise(1).assign(relation="studied_for", year=2022)
    undated = restated(edges).iloc[::2].assign(year=None)
    load(db, tmp_path, edges, restated(edges).iloc[1::2], later, undated)
    split = hetlink.split(db, "g", "treats", split="time", by="year", test_from=2021)
    for fold, years in (("train", [2018, 2019]), ("validation", [2020]), ("test", [2021])):
        assert pairs_of(split.frame(TREATS, fold)) == pairs_of(edges[edges["year"].isin(years)])
    for seen, year in ((Seen.TRAINING, 2019), (Seen.VALIDATION, 2020)):
        graph, known = split.task(seen).graph, edges[edges["year"] <= year]
        assert all_edges(graph) == {
            (e.relation, e.source, e.target) for e in pd.concat([known, restated(known)]).itertuples()
        }
        assert max(graph[TREATS].attributes["year"]) == year
    assert cheats_best_rank(split) == 0
    assert (
        split.details["undated"] == len(undated)
        and f"{len(undated)} edges (treated_by) have no" in capsys.readouterr().err
    )


@pytest.mark.parametrize(
    "form", ["toString(day)", "day", "datetime({date: day, hour: 9})", "day.year * 10000 + day.month * 100 + day.day"]
)
def test_dates_come_in_any_form_on_an_attached_graph(db, form):
    db.write(
        "UNWIND range(0, 59) AS i WITH i, date('2020-01-01') + duration({days: i}) AS day "
        "MERGE (a:Drug {identifier: i}) MERGE (b:Disease {identifier: i % 7}) "
        f"CREATE (a)-[:treats {{since: {form}}}]->(b)"
    )
    db.write("MATCH (a:Drug {identifier: 0}), (b:Disease {identifier: 1}) CREATE (a)-[:treats {since: 2020}]->(b)")
    hetlink.attach(db, "g", labels=["Drug", "Disease"], types=["treats"])
    split = hetlink.split(
        db, "g", "treats", split="time", by="since", test_from=date(2020, 2, 20), validation_from="2020-02"
    )
    assert sorted(split.frame(TREATS, "test")["source"]) == list(range(50, 60))
    assert sorted(split.frame(TREATS, "validation")["source"]) == list(range(31, 50))
    assert split.details["unclear_date"] == 1 and (0, 1) not in named(split.task(Seen.VALIDATION).graph, TREATS)


@pytest.mark.parametrize(
    ("value", "first", "last"),
    [(2020, "2020-01-01", "2020-12-31"), (2020.0, "2020-01-01", "2020-12-31"), ("2020-02", "2020-02-01", "2020-02-29")],
)
def test_a_year_or_a_month_is_a_period(value, first, last):
    assert [date.fromordinal(day).isoformat() for day in period_of(value)] == [first, last]


@pytest.mark.parametrize("named_validation", [True, False])
def test_a_given_split_hides_its_folds_in_every_relation_and_nothing_else(db, tmp_path, named_validation):
    edges, names = noise(), ["train", None, "Test", "valid" if named_validation else "train"]
    edges["fold"] = [names[i % 4] for i in range(len(edges))]
    other = restated(edges).assign(fold=["test" if i % 8 == 0 else "train" for i in range(len(edges))])
    load(db, tmp_path, edges, other)
    split = hetlink.split(db, "g", "treats", split="given")
    assert pairs_of(split.frame(TREATS, "test")) == pairs_of(edges.iloc[2::4])
    assert split.details["without_fold"] == len(edges.iloc[1::4]) and split.edges[TREATS].validation.size
    learned = pd.concat([edges[~edges["fold"].isin(["Test", "valid"])], other.query("fold == 'train'")])
    assert all_edges(split.task(Seen.VALIDATION).graph) == {
        (e.relation, e.source, e.target) for e in learned.itertuples()
    }
    assert split.candidates(TREATS, Seen.VALIDATION).known.shape[1] == len(edges) - len(edges.iloc[2::4])
    assert all_edges(split.task(Seen.ALL).graph) == all_edges(hetlink.export(db, "g"))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ("", {"split": "given"}, "No edge of planted has the property 'fold'"),
        ("SET r.fold = 'train'", {"split": "given"}, "test fold would be empty: by 'fold', treats has .* 0 test"),
        ("SET r.fold = 'holdout'", {"split": "given"}, "has 'holdout' as its 'fold'"),
        ("SET r.fold = 'test' CREATE (a)-[:treats {fold: 'train'}]->(b)", {"split": "given"}, "in two folds at once"),
        ("SET r.at = 2020", {"split": "time", "by": "at", "test_from": 2030}, "run from 2020-01-01 to 2020-01-01"),
        ("SET r.at = '03/04/2021'", {"split": "time", "by": "at", "test_from": 2021}, "has '03/04/2021' as its 'at'"),
        ("", {"split": "time", "by": "at"}, "needs --by PROPERTY and --test-from"),
        ("", {"split": "time", "by": "at", "test_from": "May"}, "'May' is not a date"),
        ("", {"test_from": 2020}, "go with --split time"),
        ("", {"split": "cold"}, "Unknown split 'cold'"),
        ("", {"negatives": "binds"}, "cannot hold the known negatives"),
    ],
)
def test_a_split_that_cannot_be_drawn_says_why(planted, change, options, message):
    if change:
        planted.write(f"MATCH (a)-[r:treats]->(b) {change}")
    with pytest.raises(InputError, match=message):
        hetlink.run(planted, "planted", "treats", "degree", **options)


def test_each_kind_of_split_is_stored_for_cypher(planted):
    for kind in ("random", "cold-target"):
        hetlink.write_split(planted, split := hetlink.split(planted, "planted", "treats", split=kind))
        (row,) = planted.read(
            "MATCH (s:Split {kind: $kind}) RETURN s.test_sources AS source, s.test_targets AS target", kind=kind
        )
        assert pairs_of(row) == pairs_of(split.frame(TREATS, "test"))


@pytest.mark.parametrize(("type_", "options"), [("NOT_treats", {}), ("harms", {"negatives": "harms"})])
def test_a_known_negative_is_never_predicted(db, tmp_path, type_, options):
    load_edges(db, tmp_path, "g", noise())
    denied = db.write(
        "MATCH (a:Drug {identifier: 'c0'}), (b:Disease) WHERE NOT (a)-->(b) "
        f"CREATE (a)-[:{type_}]->(b) RETURN count(*) AS n"
    )[0]["n"]
    predictions = hetlink.run(db, "g", "treats", "degree", top_k="all", **options).predictions
    assert "c0" not in set(predictions["source"]) and len(predictions) == SIZE * SIZE - len(noise()) - denied
