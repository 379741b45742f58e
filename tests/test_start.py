"""What each command imports. PyTorch, PyG and scikit-learn take seconds, so only training may wait for them."""

import json
import subprocess
import sys

import hetlink

HEAVY = ["sklearn", "torch", "torch_geometric"]
# Runs commands one after the other, and prints for each the libraries that have been imported by its end.
SCRIPT = """
import json, sys
from hetlink.cli import app
commands, libraries = json.loads(sys.argv[1])
imported = []
for command in commands:
    app(command.split(), standalone_mode=False)
    imported.append([name for name in libraries if name in sys.modules])
print(json.dumps(imported))
"""


def imported_by(commands, libraries, folder):
    arguments = [sys.executable, "-c", SCRIPT, json.dumps([commands, libraries])]
    printed = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
    assert printed.returncode == 0, printed.stderr
    return dict(zip(commands, json.loads(printed.stdout.splitlines()[-1]), strict=True))


def test_only_training_imports_pytorch_and_the_default_method_never_pyg(planted, tmp_path):
    runs = [f"run planted --relation treats --method {name} --save-model {name}" for name in ("degree", "ensemble")]
    assert imported_by(runs, ["torch_geometric"], tmp_path) == dict.fromkeys(runs, [])
    hetlink.open_model(tmp_path / "ensemble").predict(top_k=1)[["source", "target"]].to_csv(tmp_path / "pairs.csv")
    commands = [
        "split planted --relation treats",
        "export planted --relation treats --out export",
        "score degree drug0 disease1",
        "score ensemble pairs.csv --current",
        "evaluate ensemble --pairs pairs.csv",
        "shortlist disease0 --out page.html",
        "shortlist disease0 --method degree",
        "explain drug0 disease0",
        "write-back ensemble",
    ]
    assert imported_by(commands, HEAVY, tmp_path) == dict.fromkeys(commands, [])
