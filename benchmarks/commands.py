"""Each step through the CLI and the Python API, on a small graph, on Hetionet and on the Alshahrani graph."""

from functools import partial
from statistics import median

import hetlink
from benchmarks.timing import Results, Row, command, seconds
from hetlink.cypher.catalog import graph_record
from hetlink.pipeline.writing import new_run_id, store

GRAPHS = {"hpo": "associates", "hetionet": "treats", "alshahrani": "has_indication"}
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
            _steps(results, db, graph, relation)
        _saved_queries(results, db)
        results.record("write all treats predictions", partial(_write_all, db))


def _steps(results: Results, db: hetlink.Database, graph: str, relation: str) -> None:
    def both(name: str, arguments: list[object], call: partial[object], *, fresh: bool = False) -> None:
        def row() -> Row:
            if fresh:
                _drop(db, graph)
            through_cli = command(*arguments)
            if fresh:
                _drop(db, graph)
            return {"CLI s": through_cli["seconds"], "Python s": seconds(call), "CLI peak GB": through_cli["peak GB"]}

        results.record(f"{graph}: {name}", row)

    chosen = [graph, "--relation", relation]
    both("load", ["load", graph], partial(hetlink.load, db, graph), fresh=True)
    both("export", ["export", graph, "--out", results.folder / "export"], partial(hetlink.export, db, graph))
    both("split", ["split", *chosen, "--no-write"], partial(hetlink.split, db, graph, relation))
    both("run", ["run", *chosen], partial(hetlink.run, db, graph, relation))
    best = "MATCH (a)-[{run: $run, rank: 1}]->(b) RETURN a.identifier AS a, b.identifier AS b LIMIT 1"
    source, target = db.read(best, run=hetlink.runs(db, graph)["id"].iloc[-1])[0].values()
    both(
        "explain",
        ["explain", source, target, "--graph", graph],
        partial(hetlink.explain, db, source, target, graph=graph),
    )
    both("runs", ["runs"], partial(hetlink.runs, db))
    both(
        "query",
        ["query", "candidates", "--param", f"node={target}"],
        partial(hetlink.query, db, "candidates", node=target),
    )


def _saved_queries(results: Results, db: hetlink.Database) -> None:
    """Warm, on Hetionet's `treats` by two methods."""
    second = ["--method", "complex", "--only", "palliates", "--write-embeddings"]
    results.record("hetionet: a second method", partial(command, "run", "hetionet", "--relation", "treats", *second))
    for name, parameters in SAVED_QUERIES:
        ask = partial(hetlink.query, db, name, graph="hetionet", **parameters)
        results.record(" ".join(["query", name, *parameters.values()]), partial(_warm, ask))


def _warm(call: partial[object]) -> Row:
    return {"median ms": 1000 * median([seconds(call) for _ in range(30)][9:])}


def _drop(db: hetlink.Database, graph: str) -> None:
    if graph_record(db, graph):
        hetlink.drop(db, graph)


def _write_all(db: hetlink.Database) -> Row:
    """The second write also deletes the first's predictions. Each checks the data's fingerprint."""
    model = hetlink.train(hetlink.split(db, "hetionet", "treats"), "degree").refit()
    predictions = model.predictions("all")
    first, again = (seconds(store, db, new_run_id(), model, predictions, keep=False, top_k="all") for _ in range(2))
    return {"predictions": len(predictions[0].pairs), "write s": first, "replace s": again}
