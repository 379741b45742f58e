"""The rules of the package's layout, which docs/architecture.md gives."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

import hetlink

PACKAGE = Path(hetlink.__file__).parent
MODULES = [path for path in PACKAGE.rglob("*.py") if not path.name.startswith("__")]
UNKNOWN_TO = {
    "loaders": ["cypher", "server", "embed"],
    "cypher": ["embed", "formats"],
    "embed": ["cypher", "server", "loaders", "formats", "folders"],
    "evaluate": ["cypher", "embed"],
    "explain": ["cypher", "server", "embed"],
    "formats": ["cypher", "server"],
    "graph": ["cypher", "server"],
    "studies": ["cypher", "server"],
    "server": ["cypher", "embed"],
}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("hetlink"):
            yield from node.module.split(".")[1:2] or [name.name for name in node.names]


def test_no_two_modules_share_a_name_or_differ_only_by_an_ending():
    stems = Counter(re.sub(r"(ation|ing|ed|es?|s|(?<!fold)ers?)$", "", path.stem) for path in MODULES)
    assert [stem for stem, count in stems.items() if count > 1] == []


@pytest.mark.parametrize("part", UNKNOWN_TO)
def test_imports_run_one_way(part):
    forbidden = {"cli", "pipeline", *UNKNOWN_TO[part]}
    paths = (PACKAGE / part).rglob("*.py")
    assert [(path.name, name) for path in paths for name in imported_parts(path) if name in forbidden] == []
