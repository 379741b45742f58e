"""Accuracy on the questions that users ask: later edges, untreated diseases, new nodes and published splits.

The data sets are read from the folder that HETLINK_DATA names, as docs/results.md lays it out.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import hetlink
from benchmarks import protocols, reviews
from benchmarks.protocols import Protocol
from benchmarks.timing import Results, Row
from hetlink.embed.registry import find_method
from hetlink.pipeline.options import DEFAULT_METHOD

SMALL, LARGE = range(5), range(2)  # seeds, for a relation under 5,000 edges and for a larger one


@dataclass(frozen=True)
class Question:
    graph: str  # a key of `protocols.GRAPHS`
    relation: str
    figure: tuple[str, ...]  # the keys that lead to it in the metrics
    seeds: range
    split: dict[str, Any] = field(default_factory=dict)  # keywords of `hetlink.split`
    protocol: Protocol = protocols.on_test_edges


def _calibration(graph: str, relation: str, seeds: range, split: dict[str, Any]) -> Question:
    return Question(graph, relation, ("calibration_error",), seeds, split, protocols.as_written)


FILTERED, HEADS = ("filtered", "mrr"), ("heads", "mrr")
GIVEN = {"split": "given"}
LATER = {"split": "time", "by": "year", "test_from": 2025, "features": ["name", "definition"]}
BY_STRUCTURE = {"split": "new-source", "features": ["smiles"]}

QUESTIONS = {
    "ogbl-ddi": Question("ogbl-ddi", "interacts", ("pooled_hits@20",), LARGE, GIVEN, protocols.against_ogb_negatives),
    "umls": Question("umls", "all", ("both_ends", "mrr"), SMALL, GIVEN),
    "later-genes": Question("hpo-time", "gene_of", FILTERED, LARGE, LATER),
    "later-phenotypes": Question("hpo-time", "has_phenotype", FILTERED, LARGE, LATER),
    "later-functions": Question("hetionet", "GpMF", FILTERED, LARGE, protocol=protocols.against_later_functions),
    "later-functions-by-name": Question(
        "hetionet", "GpMF", FILTERED, LARGE, {"features": ["name"]}, protocols.against_later_functions
    ),
    "untreated-diseases": Question("hetionet", "treats", HEADS, SMALL, {"split": "cold-target"}),
    "new-compound-binds": Question("hetionet-structures", "binds", FILTERED, LARGE, BY_STRUCTURE),
    "new-compound-treats": Question("hetionet-structures", "treats", FILTERED, SMALL, BY_STRUCTURE),
    "calibration-random": _calibration("hetionet", "treats", SMALL, {}),
    "calibration-given": _calibration("umls", "affects", SMALL, GIVEN),
    "calibration-time": _calibration("hpo-time", "gene_of", LARGE, LATER),
    "calibration-cold-source": _calibration("hetionet", "treats", SMALL, {"split": "cold-source"}),
    "calibration-cold-target": _calibration("hetionet", "treats", SMALL, {"split": "cold-target"}),
    "calibration-new-source": _calibration("hetionet-structures", "treats", SMALL, BY_STRUCTURE),
}
HARNESS = "harness"
ROWS = [HARNESS, *QUESTIONS, *reviews.ROWS]

# What the Open Graph Benchmark's protocol gives for the count of common neighbours on ogbl-ddi.
COMMON_NEIGHBOURS = {"test": 0.1773, "validation": 0.0947}


def measure(
    results: Results, rows: Sequence[str] = ROWS, method: str = DEFAULT_METHOD, most_seeds: int | None = None
) -> None:
    """Each seed's result is kept as soon as it is known. A row that fails says why, and is tried again next time."""
    data = protocols.data_folder()
    with hetlink.connect() as db:
        if HARNESS in rows:
            _check_harness(results, db, data)
        for name in filter(QUESTIONS.__contains__, rows):
            question = replace(QUESTIONS[name], seeds=QUESTIONS[name].seeds[:most_seeds])
            try:
                run = partial(_one_seed, db, data, question, method)
                seeds = [results.keep(f"{name}, {method}, seed {seed}", partial(run, seed)) for seed in question.seeds]
            except (hetlink.HetlinkError, FileNotFoundError) as error:
                results.rows[name] = {"not measured": str(error)}
            else:
                results.rows[name] = _row(question, method, seeds)
        for name in filter(reviews.ROWS.__contains__, rows):
            try:
                protocols.load(db, data, reviews.GRAPH)
                results.record(name, partial(reviews.ROWS[name], db, data))
            except (hetlink.HetlinkError, FileNotFoundError) as error:
                results.rows[name] = {"not measured": str(error)}


def _check_harness(results: Results, db: hetlink.Database, data: Path) -> None:
    found = results.keep(HARNESS, lambda: protocols.common_neighbour_hits(db, data))
    if {fold: round(hits, 4) for fold, hits in found.items()} != COMMON_NEIGHBOURS:
        results.forget(HARNESS)
        raise SystemExit(f"The harness is wrong: common neighbours give {found}, not {COMMON_NEIGHBOURS}.")
    results.rows["common neighbours on ogbl-ddi"] = {fold: f"{hits:.4f}" for fold, hits in found.items()}


def _one_seed(db: hetlink.Database, data: Path, question: Question, method: str, seed: int) -> Row:
    options = dict(question.split)
    if not find_method(method).abilities.attributes:
        options.pop("features", None)
    graph, start = protocols.load(db, data, question.graph), time.process_time()
    split = hetlink.split(db, graph, question.relation, seed=seed, **options)
    metrics, baseline = question.protocol(split, method, data)
    return {
        "value": _figure(metrics, question.figure),
        "interval": _figure(metrics["intervals"], question.figure),
        "degree": _figure(baseline, question.figure),
        "novel": metrics["novel"].get(question.figure[0], {}).get("mrr"),
        "novel share": metrics["novel"]["edges"] / metrics["test_edges"],
        "expected / found": metrics["expected_edges"] / metrics["test_edges"],
        "test edges": metrics["test_edges"],
        "features": options.get("features", []),
        "CPU s": time.process_time() - start,
    }


def _figure(metrics: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        metrics = metrics[key]
    return metrics


def _row(question: Question, method: str, seeds: list[Row]) -> Row:
    def average(name: str) -> float | str:
        values = [seed[name] for seed in seeds if seed[name] is not None]
        return mean(values) if values else ""

    spread = f" ± {stdev(seed['value'] for seed in seeds):.3f}" if len(seeds) > 1 else ""
    low, high = (mean(seed["interval"][end] for seed in seeds) for end in (0, 1))
    return {
        "figure": " ".join(question.figure),
        "features": ", ".join(seeds[0]["features"]),
        "seeds": len(seeds),
        method: f"{average('value'):.3f}{spread}",
        "a seed's 95% interval": f"{low:.3f} to {high:.3f}",
        "degree baseline": average("degree"),
        **{name: average(name) for name in ("novel", "novel share", "expected / found")},
        "test edges": round(mean(seed["test edges"] for seed in seeds)),
        "CPU s": round(mean(seed["CPU s"] for seed in seeds)),
    }
