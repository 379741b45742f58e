"""Runs the speed benchmarks, or those of accuracy, against a scratch Neo4j, and prints their tables as Markdown."""

import argparse
import os
from importlib import import_module
from pathlib import Path

from benchmarks import accuracy
from benchmarks.timing import Results
from hetlink import LocalServer
from hetlink.pipeline.options import DEFAULT_METHOD

SPEED = ("commands", "convolutions", "memory", "peers", "retrieval", "scale")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "--only",
    choices=(*SPEED, "accuracy", "ablation", "rivals"),
    action="append",
    help="run this section alone; may be repeated",
)
parser.add_argument("--out", type=Path, default=Path("results"), help="finished rows here are not run again")
parser.add_argument("--row", choices=accuracy.ROWS, action="append", help="of accuracy: a row to run; may be repeated")
parser.add_argument("--method", default=DEFAULT_METHOD, help="of accuracy: the method to measure")
parser.add_argument("--seeds", type=int, help="of accuracy: at most this many seeds for a row")
arguments = parser.parse_args()

# Graphs are dropped and loaded again, so never on a server that holds real work.
os.environ.pop("NEO4J_URI", None)
for section in arguments.only or SPEED:
    folder = arguments.out.resolve() / section
    os.environ["HETLINK_HOME"] = str(folder / "home")
    results = Results(folder / "results.json")
    try:
        if section == "accuracy":
            accuracy.measure(results, arguments.row or accuracy.ROWS, arguments.method, arguments.seeds)
        else:
            import_module(f"benchmarks.{section}").measure(results)
    finally:
        LocalServer().stop()
    print(f"## {section}\n\n{results.markdown()}\n", flush=True)
