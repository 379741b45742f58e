"""Times every command against a scratch Neo4j, and prints the tables as Markdown."""

import argparse
import os
from pathlib import Path

from benchmarks import commands
from benchmarks.timing import Results
from hetlink import LocalServer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", type=Path, default=Path("results/speed"), help="finished rows here are not run again")
out = parser.parse_args().out

# Graphs are dropped and loaded again, so never on a server that holds real work.
os.environ.pop("NEO4J_URI", None)
os.environ["HETLINK_HOME"] = str(out.resolve() / "home")

results = Results(out / "commands.json")
try:
    commands.measure(results)
finally:
    LocalServer().stop()
print(results.markdown())
