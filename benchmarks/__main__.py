"""Runs the speed benchmarks against a scratch Neo4j, and prints each table as Markdown."""

import argparse
import os
from importlib import import_module
from pathlib import Path

from benchmarks.timing import Results

SECTIONS = ("commands",)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", default=SECTIONS, help=f"some of {', '.join(SECTIONS)}; default all")
parser.add_argument("--out", type=Path, default=Path("results/speed"), help="finished rows here are not run again")
parser.add_argument("--budget", type=float, default=30, help="seconds of training for each setting of a peer")
arguments = parser.parse_args()

# Graphs are dropped and loaded again, so never on a server that holds real work.
os.environ.pop("NEO4J_URI", None)
os.environ["HETLINK_HOME"] = str(arguments.out.resolve() / "home")

from hetlink import LocalServer  # noqa: E402

try:
    for section in arguments.sections:
        results = Results(arguments.out / f"{section}.json", arguments.budget)
        import_module(f"benchmarks.{section}").measure(results)
        print(f"\n## {section}\n\n{results.markdown()}")
finally:
    LocalServer().stop()
