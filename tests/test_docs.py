"""The examples of the README and the docs, run on a miniature graph in Hetionet's format."""

import re
import shlex
import subprocess
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd
import pytest

from hetlink.cli import app
from hetlink.embed.registry import METHODS
from tests import api_reference
from tests.planted import planted_edges

ROOT = Path(__file__).parent.parent
PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").glob("*.md")])
# Placeholders, other people's files, the local server, and what other tests or the benchmarks cover.
NOT_RUN = re.compile(r"FOLDER|\.json\.bz2| e\.[ct]sv|alshahrani|hetlink (demo|browse|benchmark|load hpo)|LocalServer")
NAMED = {
    "drug0": ("DB00273", "Topiramate"),
    "drug1": ("DB00945", "Aspirin"),
    "drug2": ("DB01175", "Escitalopram"),
    "drug3": ("DB00153", "Ergocalciferol"),
    "gene0": ("3716", "JAK1"),
    "gene6": ("3717", "JAK2"),
    "disease3": ("DOID:2377", "multiple sclerosis"),
    "disease4": ("DOID:1595", "endogenous depression"),
    "disease0": ("DOID:1826", "epilepsy syndrome"),
    "disease1": ("DOID:2841", "asthma"),
    "disease2": ("DOID:0050741", "alcohol dependence"),
}


@pytest.fixture
def workplace(db, tmp_path, monkeypatch):
    """A folder to work in, a miniature Hetionet to load, and a user's graph to attach."""
    edges = planted_edges().replace({"Drug": "Compound"})
    causes = edges.query("relation == 'binds'").assign(relation="CcSE", target_kind="Side Effect")
    edges = pd.concat([edges, causes.replace({"target": {"gene": "effect"}}, regex=True)], ignore_index=True)
    edges.loc[(edges["relation"] == "treats") & (edges.index % 3 == 0), "relation"] = "CpD"
    nodes = {}
    for end in ("source", "target"):
        for row, node, kind in zip(edges.index, edges[end], edges[f"{end}_kind"], strict=True):
            identifier, name = NAMED.get(node, (node.removeprefix("gene"), node))
            edges.loc[row, end] = f"{kind}::{identifier}"
            nodes[f"{kind}::{identifier}"] = name, kind
    edges["metaedge"] = edges["relation"].replace(
        {"treats": "CtD", "binds": "CbG", "associates": "DaG", "interacts": "GiG"}
    )
    folder = tmp_path / "data" / "hetionet"
    folder.mkdir(parents=True)
    table = pd.DataFrame.from_dict(nodes, orient="index", columns=["name", "kind"])
    table.to_csv(folder / "hetionet-v1.0-nodes.tsv", sep="\t", index_label="id")
    edges[["source", "metaedge", "target"]].to_csv(folder / "hetionet-v1.0-edges.sif.gz", sep="\t", index=False)
    monkeypatch.setenv("HETLINK_DATA", str(folder.parent))
    monkeypatch.chdir(tmp_path)
    db.write(
        "UNWIND range(1, 20) AS i CREATE (d:Drug {code: i, title: 'drug ' + i})-[:HELPS]->(s:Illness {code: i}), "
        "(d)-[:BINDS]->(:Protein {code: i})-[:DRIVES]->(s)"
    )
    yield
    for name in [name for name, method in METHODS.items() if not isinstance(method, str)]:
        del METHODS[name]  # registered by an example


def run_line(line):
    words = shlex.split(line, comments=True)
    if words[0] == "printf":
        subprocess.run(line, shell=True, check=True)
    elif words[0] == "hetlink":
        arguments, file = (words[1:-2], words[-1]) if ">" in words else (words[1:], "stdout")
        with Path(file).open("w") as out, redirect_stdout(out):
            assert not app(arguments, standalone_mode=False), line


def examples(page):
    """Each Python block, and each command of each shell block."""
    for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), flags=re.M | re.S):
        pieces = (
            [block] if language == "python" else re.findall(r"^\w.*(?:\n .*)*", block.replace("\\\n", ""), flags=re.M)
        )
        runnable = (p for p in pieces if language == "python" or p.startswith(("hetlink", "printf")))
        yield from ((language, piece) for piece in runnable if not NOT_RUN.search(piece))


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_examples_run(page, workplace):
    for name, content in re.findall(r"^`(\w+\.csv)`:\n\n```csv\n(.*?)^```", page.read_text(), flags=re.M | re.S):
        Path(name).write_text(content)
    if page.name == "queries.md":
        run_line("hetlink run hetionet --relation treats")
    namespace = {}
    for language, example in examples(page):
        if language == "python":
            exec(example, namespace)
        else:
            run_line(example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), flags=re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_api_reference_is_that_of_the_docstrings():
    assert api_reference.PAGE.read_text(encoding="utf-8") == api_reference.page(), "run python -m tests.api_reference"


def test_each_public_function_has_an_example():
    functions = {name: member for name, member in api_reference.public() if not isinstance(member, type)}
    assert [name for name, function in functions.items() if ">>> " not in function.__doc__] == []
