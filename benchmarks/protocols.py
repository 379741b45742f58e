"""The accuracy benchmark's data sets, and the ways in which a method is measured on them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import hetlink
from hetlink.evaluate.calibration import Calibration
from hetlink.evaluate.metrics import Metrics, summarise
from hetlink.evaluate.outcome import Question, measure
from hetlink.evaluate.scorer import Scorer
from hetlink.graph.edges import adjacency_matrix, mirrored
from hetlink.graph.folds import Seen
from hetlink.graph.matching import as_pair_frame, match_pairs
from hetlink.loaders import read_pairs

Protocol = Callable[[hetlink.Split, str, Path], tuple[Metrics, Metrics]]  # gives the method's and the baseline's

# The keywords of `hetlink.load` for each graph. Files are relative to the data folder.
GRAPHS: dict[str, dict[str, Any]] = {
    "ogbl-ddi": {"edges": Path("ogbl-ddi/edges.tsv.gz"), "symmetric": ["interacts"]},
    "umls": {"train": Path("umls/train.txt"), "validation": Path("umls/valid.txt"), "test": Path("umls/test.txt")},
    "hpo-time": {"nodes": Path("hpo-time/nodes.tsv.gz"), "edges": Path("hpo-time/edges.tsv.gz")},
    "gene-graph": {"nodes": Path("gene-graph/nodes.tsv.gz"), "edges": Path("gene-graph/edges.tsv.gz")},
    "hetionet": {},
    "hpo": {},
}
WITH_STRUCTURES = "hetionet-structures"


def data_folder() -> Path:
    return Path(os.environ.get("HETLINK_DATA") or ".")


def load(db: hetlink.Database, data: Path, name: str) -> str:
    """Load a graph unless it is there, and give its name in the database."""
    if name == WITH_STRUCTURES:
        table = pd.read_csv(data / "hetionet-extra/attributes.tsv.gz", sep="\t", dtype=str)
        hetlink.add(db, load(db, data, "hetionet"), nodes=table.dropna(subset="smiles")[["id", "kind", "smiles"]])
        return "hetionet"
    if name not in set(hetlink.graphs(db).query("state == 'loaded'")["graph"]):
        hetlink.load(db, name, **load_options(data, name))
    return name


def load_options(data: Path, name: str) -> dict[str, Any]:
    return {key: data / value if isinstance(value, Path) else value for key, value in GRAPHS[name].items()}


def on_test_edges(split: hetlink.Split, method: str, data: Path) -> tuple[Metrics, Metrics]:
    evaluation = hetlink.train(split, method).evaluate(exact=True)
    return evaluation.metrics, evaluation.baseline


def as_written(split: hetlink.Split, method: str, data: Path) -> tuple[Metrics, Metrics]:
    """The model that a run would write, had the test edges never been in the graph."""
    trained = hetlink.train(split, method)
    return trained.rehearse(), trained.baseline.rehearse()


def against_later_functions(split: hetlink.Split, method: str, data: Path) -> tuple[Metrics, Metrics]:
    """The model that a run would write, against annotations that came six years after Hetionet."""
    evaluation = hetlink.evaluate(hetlink.train(split, method).final(), data / "hetionet-extra/functions-2022.tsv")
    return evaluation.metrics, evaluation.baseline


def against_ogb_negatives(split: hetlink.Split, method: str, data: Path) -> tuple[Metrics, Metrics]:
    ((relation, negatives),) = split.negatives.items()
    theirs = _ogb_negatives(split, data, "test")
    trained = hetlink.train(replace(split, negatives={relation: replace(negatives, test=theirs)}), method)
    metrics, baseline = (
        summarise(t.outcomes(relation, ["all"]), pooled_hits=True) for t in (trained, trained.baseline)
    )
    return metrics, baseline


def common_neighbour_hits(db: hetlink.Database, data: Path) -> dict[str, float]:
    """`pooled_hits@20` of a method with no settings, whose figures are published, by the code that measures ours."""
    split = hetlink.split(db, load(db, data, "ogbl-ddi"), "interacts", split="given")
    ((relation, folds),) = split.edges.items()
    hits = {}
    for fold, edges, seen in (("test", folds.test, Seen.VALIDATION), ("validation", folds.validation, Seen.TRAINING)):
        known = mirrored(split.task(seen).graph[relation].edge_index)
        scorer = CommonNeighbours(adjacency_matrix(known, split.shape(relation)).toarray().astype(np.float32))
        question = Question(edges, _ogb_negatives(split, data, fold))
        outcomes = measure(scorer, Calibration(), [split.candidates(relation, seen)], question)
        hits[fold] = summarise(outcomes, pooled_hits=True)["pooled_hits@20"]
    return hits


@dataclass(frozen=True)
class CommonNeighbours(Scorer):
    adjacency: np.ndarray

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self.adjacency[sources] @ self.adjacency[targets].T


def _ogb_negatives(split: hetlink.Split, data: Path, fold: str) -> np.ndarray:
    (relation,) = split.edges
    listed = as_pair_frame(read_pairs(data / f"ogbl-ddi/{fold}-negatives.tsv.gz"))
    matches = match_pairs(split.arrays, [split.origin.relation(relation)], listed)
    if matches.problems:
        raise hetlink.HetlinkError(matches.messages()[0])
    return matches.pairs[relation].to_numpy().T.copy()
