"""A default run on generated graphs, each with ten times the nodes and edges of the last. Both ends grow."""

from functools import partial
from itertools import pairwise

from benchmarks.generated import RELATIONS, write_groups
from benchmarks.timing import Results, Row, command

WARM_UP = 400  # a new server and a first run are slow, which would flatter the ratios
NODE_COUNTS = (2_000, 20_000)  # of each kind


def measure(results: Results) -> None:
    results.keep("warm-up", partial(_row, results, WARM_UP))
    rows = {
        count: results.record(f"{count:,} nodes of each kind", partial(_row, results, count)) for count in NODE_COUNTS
    }
    for small, large in pairwise(NODE_COUNTS):
        results.rows[f"{large:,} over {small:,}"] = {key: rows[large][key] / rows[small][key] for key in rows[small]}


def _row(results: Results, node_count: int) -> Row:
    graph, model = f"groups{node_count}", results.folder / f"{node_count}.model"
    edges = write_groups(node_count, results.folder / f"{node_count}.csv")
    load = command("load", graph, "--edges", edges)
    run = command("run", graph, "--relation", RELATIONS[0][1], "--save-model", model)
    return {
        "file MB": edges.stat().st_size / 1e6,
        "load s": load["seconds"],
        "run s": run["seconds"],
        "run peak GB": run["peak GB"],
        "model MB": model.stat().st_size / 1e6,
    }
