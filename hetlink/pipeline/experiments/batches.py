"""Runs the steps of a TOML file."""

from pathlib import Path
from typing import Any

import pandas as pd

from hetlink.cypher.database import Database
from hetlink.errors import InputError
from hetlink.pipeline.experiments.benchmarking import check_finished, named_relations
from hetlink.pipeline.experiments.clustering import find_kind
from hetlink.pipeline.experiments.measuring import failure
from hetlink.pipeline.experiments.plan import FUNCTIONS, Step, read_plan
from hetlink.pipeline.inventory import whole_graph
from hetlink.pipeline.loading import load
from hetlink.pipeline.options import listed
from hetlink.progress import notice
from hetlink.schema import find_relations

COLUMNS = ["step", "graph", "relation", "method", "status", "metric", "value", "baseline", "result", "reason"]


def batch(db: Database, path: str | Path) -> pd.DataFrame:
    """Check a whole file of steps, then run them. Returns a row for each but the loads: see their `status`.

    Args:
        path: A TOML file of `[[load]]`, `[[run]]`, `[[classify]]`, `[[benchmark]]` and `[[cluster]]` steps.

    Example:
        >>> hetlink.batch(db, "examples/repurposing.toml")
    """
    steps = read_plan(Path(path))
    loads = [step for step in steps if step.name == "load"]
    others = [step for step in steps if step.name != "load"]
    # The relations of a graph that the file loads are known only once it is loaded.
    loaded = {step.arguments["graph"].casefold() for step in loads}
    _check_names(db, path, [step for step in others if step.arguments["graph"].casefold() not in loaded])
    for step in loads:
        load(db, **step.arguments)
    _check_names(db, path, others)
    return pd.DataFrame([_perform(db, step) for step in others], columns=COLUMNS)


def _check_names(db: Database, path: str | Path, steps: list[Step]) -> None:
    for step in steps:
        names = [*_relations(step), *listed(step.arguments.get("only", ()))]
        try:
            record = whole_graph(db, step.arguments["graph"], names)
            find_relations(record.relations, names)
            if step.name == "cluster":
                find_kind(record, step.arguments["kind"])
        except InputError as error:
            raise InputError(f"{path}, {step.place}: {error}") from error


def _relations(step: Step) -> list[str]:
    names = listed(step.arguments.get("relations") or step.arguments.get("relation") or ())
    return named_relations(names) if step.name == "benchmark" else names


def _perform(db: Database, step: Step) -> dict[str, Any]:
    row = {
        "step": step.place,
        "graph": step.arguments["graph"],
        "relation": ",".join(_relations(step)),
        "method": ",".join(listed(step.arguments.get("methods") or step.arguments["method"])),
    }
    notice(" ".join(filter(None, row.values())))
    row |= {"status": "ok", "reason": ""}
    try:
        result = FUNCTIONS[step.name](db, **step.arguments)
        if isinstance(result, pd.DataFrame):
            row["result"] = str(step.arguments["out"])
            check_finished(result)
            return row
    except Exception as error:
        return row | failure(error)
    value, baseline = (
        m["filtered"].get("mrr") if step.name == "run" else m["f1"] for m in (result.metrics, result.baseline)
    )
    metric = "filtered MRR" if step.name == "run" else "F1"
    return row | {"metric": metric, "value": value, "baseline": baseline, "result": result.run}
