"""How far `explain`, `doubts` and `shortlist` can be trusted, on Hetionet's treatments. These are rows of accuracy."""

import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import hetlink
from benchmarks.timing import Row
from hetlink.graph.naming import NodeFinder
from hetlink.pipeline.reviewing.live_model import without_edges

GRAPH, TREATS = "hetionet", ("Compound", "TREATS_CtD", "Disease")
FALSE_SHARE, DOUBTED_SHARE = 0.06, 0.15
SEEDS = range(5)
EVERY_NTH_DISEASE = 4


def mechanisms(db: hetlink.Database, data: Path) -> Row:
    """The share of DrugMechDB's pairs whose first path starts at a gene of the curators' path.

    The weights of a path were designed while looking at the first half of the diseases only.
    """
    curated = pd.read_csv(data / "hetionet-extra/mechanisms.tsv", sep="\t")

    def is_hit(compound: str, disease: str, genes: str) -> bool:
        first = hetlink.explain(db, compound, disease, graph=GRAPH, through="Gene", limit=1)
        return len(first) > 0 and f"{first['kinds'][0][1]}::{first['identifiers'][0][1]}" in genes.split("|")

    hits = np.array([is_hit(*row) for row in curated[["compound", "disease", "genes"]].to_numpy()])
    is_first_half = np.array([zlib.crc32(disease.encode()) % 2 == 0 for disease in curated["disease"]])
    halves = {"first half": hits[is_first_half].mean(), "second half": hits[~is_first_half].mean()}
    return {"pairs": len(hits), "all": hits.mean(), **halves}


def doubts(db: hetlink.Database, data: Path) -> Row:
    """The share of false treatments, made by swapping the ends of true ones, among the most doubted edges."""
    ends = "MATCH (c:Hetionet:Compound)-[:TREATS_CtD]->(d) RETURN c.identifier AS c, d.identifier AS d ORDER BY c, d"
    true, found = [(row["c"], row["d"]) for row in db.read(ends)], []
    for seed in SEEDS:
        rng, false = np.random.default_rng(seed), set()
        while len(false) < FALSE_SHARE * len(true):
            (a, x), (b, y) = (true[row] for row in rng.integers(len(true), size=2))
            false |= {(a, y), (b, x)} if {(a, y), (b, x)}.isdisjoint(true) else set()
        db.write(
            "UNWIND $pairs AS pair MATCH (c:Hetionet:Compound {identifier: pair[0]}), "
            "(d:Hetionet:Disease {identifier: pair[1]}) CREATE (c)-[:TREATS_CtD {planted: true}]->(d)",
            pairs=list(map(list, false)),
        )
        try:
            doubted = hetlink.doubts(db, GRAPH, "treats", limit=int(DOUBTED_SHARE * (len(true) + len(false))))
        finally:
            db.write("MATCH ()-[edge:TREATS_CtD {planted: true}]->() DELETE edge")
        found.append(len(false & set(zip(doubted["source"], doubted["target"], strict=True))) / len(false))
    return {"seeds": len(found), "mean": np.mean(found), "least": min(found)}


def reasons(db: hetlink.Database, data: Path) -> Row:
    """The score of each disease's best candidate without its first reason's edges, and without as many others.

    The others are drawn from the same relations, at the same end of the pair.
    """
    run, rng, ratios = hetlink.run(db, GRAPH, "treats"), np.random.default_rng(0), []
    model, graph = run.model, run.model.fitted.graph
    finders = {kind: NodeFinder(graph, kind) for kind in graph.node_types}
    best = run.predictions.query("reverse_rank == 1 and score > 0.01")[::EVERY_NTH_DISEASE]
    for source, target, score in best[["source", "target", "score"]].to_numpy():
        reason = hetlink.explain(db, source, target, graph=GRAPH).query("question == 'reason'").iloc[0]
        relation = next(r for r in graph.edge_types if r[1] == reason["edges"][0][1])
        named = np.array([[finders[relation[i]].find(str(edge[i]))[0] for i in (0, 2)] for edge in reason["edges"]])
        edges, end = graph[relation].edge_index.T, int(reason["edges"][0][2] in (source, target))
        others = rng.permutation(edges[~(edges[:, None] == named).all(axis=2).any(axis=1)])
        others = others[np.argsort(others[:, end] != named[0, end], kind="stable")][: len(named)]
        without_others = without_edges(model, {relation: others.T}).score([(source, target)])
        ratios.append((reason["score_without"] / score, without_others["score"][0] / score))
    named_left, others_left = np.array(ratios).T
    medians = {"score left without named": np.median(named_left), "without others": np.median(others_left)}
    return {"pairs": len(ratios), "named lower it more": np.mean(named_left < others_left), **medians}


def ranges(db: hetlink.Database, data: Path) -> Row:
    """How often the rank of a top-20 candidate, in a run with another seed, lies in its range."""
    first, *others = (hetlink.run(db, GRAPH, "treats", seed=seed, write=False).model for seed in SEEDS)
    ranks = [model.predict("all").set_index(["source", "target"])["reverse_rank"] for model in others]
    treated = sorted(set(first.split.frame(TREATS, "train")["target"]))[::EVERY_NTH_DISEASE]
    rows = pd.concat(hetlink.shortlist(db, disease, model=first).assign(target=disease) for disease in treated)
    again = np.array([of_seed[list(zip(rows["identifier"], rows["target"], strict=True))] for of_seed in ranks])
    is_inside = (rows["rank_low"].to_numpy() <= again) & (again <= rows["rank_high"].to_numpy())
    return {
        "diseases": len(treated),
        "inside": is_inside.mean(),
        "median width": (rows["rank_high"] - rows["rank_low"]).median(),
    }


ROWS: dict[str, Callable[[hetlink.Database, Path], Row]] = {
    row.__name__: row for row in (mechanisms, doubts, reasons, ranges)
}
