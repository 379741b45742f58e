"""Each step through the CLI and the Python API, on generated graphs and on real ones."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd

import hetlink
from benchmarks import protocols
from benchmarks.generated import write_groups
from benchmarks.timing import Results, Row, command, seconds
from hetlink.cypher.catalog import graph_record
from hetlink.pipeline.writing import new_run_id, store

Call = Callable[[], object]

GRAPHS = {
    "small": "eases",
    "hetionet": "treats",
    "generated": "eases",
    "ogbl-ddi": "interacts",
    "gene-graph": "gene_of",
}
GENERATED = {"small": 280, "generated": 8000}  # nodes of each kind
SAVED_QUERIES = [
    ("candidates", {"node": "epilepsy syndrome"}),
    ("candidates", {"node": "TP53"}),
    ("evidence", {"source": "Escitalopram", "target": "alcohol dependence"}),
    ("evidence", {"source": "Hydrocortisone", "target": "hematologic cancer"}),
    ("agreement", {}),
    ("above-prior", {}),
    ("side-effects", {"node": "Topiramate"}),
    ("compare-runs", {}),
    ("held-out", {}),
    ("similar", {"node": "Topiramate"}),
]


def measure(results: Results) -> None:
    results.record("--help", partial(command, "--help"))
    results.record("demo, with the server's first start", partial(command, "demo"))
    with hetlink.connect() as db:
        for graph, relation in GRAPHS.items():
            _load(results, db, graph)
            for arguments, call in _steps(db, graph, relation, results.folder / graph):
                results.record(f"{graph}: {arguments[0]}", partial(_both, arguments, call))
        _saved_queries(results, db)
        results.record("write all treats predictions", partial(_write_all, db))


def _both(arguments: list[object], call: Call, between: Call = lambda: None) -> Row:
    through_cli = command(*arguments)
    between()
    return {"CLI s": through_cli["seconds"], "Python s": seconds(call), "CLI peak GB": through_cli["peak GB"]}


def _load(results: Results, db: hetlink.Database, graph: str) -> None:
    def drop() -> None:
        if graph_record(db, graph):
            hetlink.drop(db, graph)

    def row() -> Row:
        drop()
        if graph in GENERATED:
            options = {"edges": write_groups(GENERATED[graph], results.folder / f"{graph}.csv")}
        else:
            options = protocols.load_options(protocols.data_folder(), graph)
        flags = [f"--{name}={value if isinstance(value, Path) else value[0]}" for name, value in options.items()]
        return _both(["load", graph, *flags], partial(hetlink.load, db, graph, **options), drop)

    results.record(f"{graph}: load", row)


def _steps(db: hetlink.Database, graph: str, relation: str, folder: Path) -> Iterator[tuple[list[object], Call]]:
    """Each command with its Python twin. A step is measured before the next is asked for."""
    folder.mkdir(exist_ok=True)
    export, model, pairs = folder / "export", folder / "model", folder / "pairs.csv"
    chosen = [graph, "--relation", relation]
    yield ["split", *chosen, "--no-write"], partial(hetlink.split, db, graph, relation)
    yield ["export", *chosen, "--out", export], lambda: hetlink.split(db, graph, relation).save(export)
    yield ["run", *chosen], partial(hetlink.run, db, graph, relation)

    best = "MATCH (a)-[{run: $run, rank: 1}]->(b) RETURN a.identifier AS a, b.identifier AS b LIMIT 1"
    run = hetlink.runs(db, graph).query("method == 'ensemble'")["id"].iloc[-1]
    source, target = db.read(best, run=run)[0].values()
    pd.DataFrame({"source": [source], "target": [target]}).to_csv(pairs, index=False)
    yield ["explain", source, target, "--graph", graph], partial(hetlink.explain, db, source, target, graph=graph)
    yield ["shortlist", target, "--graph", graph], partial(hetlink.shortlist, db, target, graph=graph)
    yield ["query", "candidates", f"--param=node={target}"], partial(hetlink.query, db, "candidates", node=target)
    yield ["runs"], partial(hetlink.runs, db)
    yield ["score", run, pairs], lambda: hetlink.open_model(run).score([(source, target)])
    yield ["evaluate", run, "--pairs", pairs], partial(hetlink.evaluate, run, pairs)
    yield ["doubts", *chosen], partial(hetlink.doubts, db, graph, relation)

    # The rest train briefly, so that the steps around the training show.
    brief, method, epochs = ["--method", "distmult", "--set", "epochs=2"], "distmult", {"epochs": 2}
    yield (
        ["train", export, *brief, "--save-model", model],
        lambda: hetlink.train(hetlink.open_export(export), method, epochs=2).refit().save(model),
    )
    yield ["write-back", model], lambda: hetlink.write_back(db, hetlink.open_model(model))
    yield (
        ["classify", graph, "--relations", relation, *brief, "--no-write"],
        partial(hetlink.classify, db, graph, relation, method, write=False, hyperparameters=epochs),
    )
    study: dict[str, Any] = {"out": folder / "python", "methods": method, "hyperparameters": epochs}
    yield (
        ["benchmark", *chosen, *brief, "--out", folder / "cli"],
        partial(hetlink.benchmark, db, graph, relations=relation, **study),
    )


def _saved_queries(results: Results, db: hetlink.Database) -> None:
    """Warm, on Hetionet's `treats` by three methods."""
    another = ["--method", "complex", "--only", "palliates", "--write-embeddings"]
    results.record("hetionet: another method", partial(command, "run", "hetionet", "--relation", "treats", *another))
    for name, parameters in SAVED_QUERIES:
        ask = partial(hetlink.query, db, name, graph="hetionet", **parameters)
        results.record(" ".join(["query", name, *parameters.values()]), partial(_warm, ask))


def _warm(call: Call) -> Row:
    return {"median ms": 1000 * median([seconds(call) for _ in range(30)][9:])}


def _write_all(db: hetlink.Database) -> Row:
    """The second write also deletes the first's predictions. Each checks the data's fingerprint."""
    model = hetlink.train(hetlink.split(db, "hetionet", "treats"), "degree").refit()
    predictions = model.predictions("all")
    first, again = (seconds(store, db, new_run_id(), model, predictions, keep=False, top_k="all") for _ in range(2))
    return {"predictions": len(predictions[0].pairs), "write s": first, "replace s": again}
