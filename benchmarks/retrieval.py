"""How much of each node's exact top 20 a run retrieves, on nodes that played no part in planning the retrieval."""

import time
from functools import partial

import numpy as np
import pandas as pd

import hetlink
from benchmarks import protocols
from benchmarks.timing import Results, Row
from hetlink.evaluate.retrieval import TIE
from hetlink.evaluate.scorer import Reversed, sweep
from hetlink.evaluate.top import Top, top_pairs
from hetlink.graph.folds import Seen
from hetlink.pipeline.options import AUTO_DEPTH

RELATIONS = (("hpo", "associates"), ("gene-graph", "gene_of"), ("hetionet", "GpBP"), ("hetionet", "GiG"))
CHECKED_NODES = 1000  # at each end


def measure(results: Results) -> None:
    with hetlink.connect() as db:
        for graph, relation in RELATIONS:
            results.record(f"{graph}: {relation}", partial(_row, db, graph, relation))


def _row(db: hetlink.Database, graph: str, relation: str) -> Row:
    return recalls(hetlink.split(db, protocols.load(db, protocols.data_folder(), graph), relation))


def recalls(split: hetlink.Split) -> Row:
    (relation,), model = split.edges, hetlink.train(split).final()
    scorer, candidates = model.scorer(relation), split.candidates(relation, Seen.ALL)
    start = time.process_time()
    pairs, recall = top_pairs(scorer, candidates, AUTO_DEPTH)
    took = time.process_time() - start
    if candidates.symmetric:
        turned = pairs.rename(
            columns={"source": "target", "target": "source", "rank": "reverse_rank", "reverse_rank": "rank"}
        )
        pairs = pd.concat([pairs, turned])
    figures = {
        "pairs": f"{np.prod(candidates.shape):,}",
        "CPU s": took,
        "its own measure": f"{recall:.2%}" if recall else "all pairs were scored",
    }
    for end, rank, asked, of_end in (
        ("source", "rank", scorer, candidates),
        ("target", "reverse_rank", Reversed(scorer), candidates.reversed()),
    ):
        nodes = np.sort(np.random.default_rng(1).permutation(of_end.shape[0])[:CHECKED_NODES])
        sweep(asked, nodes, of_end.shape[1], exact := Top(AUTO_DEPTH, of_end))
        least = exact.pairs().groupby("source")["score"].min()
        listed = pairs[pairs[end].isin(nodes) & (pairs[rank] <= AUTO_DEPTH).fillna(False)]
        found = (listed["score"] >= listed[end].map(least) - TIE).sum()
        figures[f"recall of {end}s"] = f"{found / len(exact.pairs()):.2%}"
    return figures
