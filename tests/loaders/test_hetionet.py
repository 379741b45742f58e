import bz2
import gzip
import hashlib
import json
import os
from pathlib import Path

import pandas as pd
import pytest

from hetlink import folders
from hetlink.errors import HetlinkError, InputError
from hetlink.loaders import read_graph
from hetlink.loaders.built_in import hetionet
from tests.loaders.graphs import contents, edge_list, node_list, write
from tests.server.web import serving

NODE_FILE, EDGE_FILE = hetionet.SHA256
NODES = "id\tname\tkind\nGene::9\tNA\tGene\nGene::10\tNAT2\tGene\nGene::1\tA\tGene\n" + (
    "Compound::DB1\tPill\tCompound\nSide Effect::C1\tPain\tSide Effect\n"
)
EDGES = "source\tmetaedge\ttarget\nGene::9\tGr>G\tGene::10\nGene::10\tGr>G\tGene::9\n" + (
    "Compound::DB1\tCcSE\tSide Effect::C1\nGene::9\tGiG\tGene::10\n"
)
COUNTS = "abbreviation\tedges\nGr>G\t2\nCcSE\t1\nGiG\t1\n"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "hetionet"
    folder.mkdir()
    write(folder, NODE_FILE, NODES)
    write(folder, EDGE_FILE, gzip.compress(EDGES.encode()))
    return folder


def test_labels_types_and_identifiers_are_the_official_ones(folder):
    graph = read_graph("hetionet", source=folder)
    assert node_list(graph) == [
        ("Compound", "DB1", "Pill"),
        ("Gene", 1, "A"),
        ("Gene", 10, "NAT2"),
        ("Gene", 9, "NA"),
        ("SideEffect", "C1", "Pain"),
    ]
    assert edge_list(graph) == [
        ("DB1", "CAUSES_CcSE", "C1"),
        (9, "INTERACTS_GiG", 10),
        (10, "REGULATES_GrG", 9),
        (9, "REGULATES_GrG", 10),
    ]
    names = [(r.verb, r.abbreviation, r.symmetric) for r in graph.relations]
    assert names == [("causes", "CcSE", False), ("interacts", "GiG", True), ("regulates", "Gr>G", False)]


def test_every_way_to_name_the_files(folder, monkeypatch):
    monkeypatch.setenv("HETLINK_DATA", str(folder.parent))
    expected = contents(read_graph("hetionet", source=folder))
    nodes, edges = folder / NODE_FILE, folder / EDGE_FILE
    for options in (
        {},
        {"source": nodes},
        {"source": edges},
        {"edges": edges},
        {"nodes": nodes, "edges": edges},
    ):
        assert contents(read_graph("Hetionet", **options)) == expected
    nodes.unlink()
    with pytest.raises(InputError, match=f"lacks {NODE_FILE}"):
        read_graph("hetionet")


def test_json_has_properties(tmp_path):
    gene, effect, drug = ["Gene", 9], ["Side Effect", "C1"], ["Compound", "DB1"]
    document = {
        "nodes": [{"kind": k, "identifier": i, "name": "n", "data": {"of": k}} for k, i in (gene, effect, drug)],
        "edges": [
            {"source_id": drug, "target_id": effect, "kind": "causes", "data": {"nested": {"a": 1}}},
            {"source_id": drug, "target_id": gene, "kind": "binds", "data": {"pubmed_ids": [1, 2]}},
        ],
    }
    path = write(tmp_path, "hetionet-v1.0.json.bz2", bz2.compress(json.dumps(document).encode()))
    graph = read_graph("hetionet", source=tmp_path)
    assert edge_list(graph) == [("DB1", "BINDS_CbG", 9), ("DB1", "CAUSES_CcSE", "C1")]
    assert graph.node_properties.to_dict("list") == {"of": ["Compound", "Gene", "Side Effect"]}
    assert {name: column.tolist() for name, column in graph.edge_properties.items()} == {
        "nested": [pd.NA, '{"a": 1}'],
        "pubmed_ids": [[1, 2], pd.NA],
    }
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="truncated"):
        read_graph("hetionet", source=path)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Gene::9\tGiG\tGene::100", "line 6: the target 'Gene::100' is not a Gene .* mean 'Gene::10'"),
        ("Gene::9\tCbG\tGene::10", "line 6: the source 'Gene::9' is not a Compound"),
        ("Gene::9\tGxG\tGene::10", "line 6: 'GxG' is not one of Hetionet's 24 metaedges"),
    ],
)
def test_bad_edges(folder, row, message):
    with pytest.raises(InputError, match=message):
        read_graph("hetionet", edges=write(folder, "other.sif", EDGES + row))


def test_a_file_cut_anywhere_is_refused(folder):
    write(folder, "metaedges.tsv", COUNTS)
    whole = (folder / EDGE_FILE).read_bytes()
    for name, data in (("cut.sif", EDGES.encode()), ("cut.sif.gz", whole)):
        assert len(read_graph("hetionet", edges=write(folder, name, data)).edges) == 4
        line_ends = [n + 1 for n, byte in enumerate(data[:-1]) if byte == ord("\n")]
        for length in [*range(len(data) - 2, 0, -9), *line_ends]:
            with pytest.raises(InputError, match="cut.sif"):
                read_graph("hetionet", edges=write(folder, name, data[:length]))


def test_all_nodes_with_other_edge_counts_need_their_own_counts(folder, monkeypatch):
    monkeypatch.setattr(hetionet, "NODE_COUNT", 5)
    with pytest.raises(InputError, match="it has 0 AdG edges, and Hetionet v1.0 has 102,240"):
        read_graph("hetionet", source=folder)
    write(folder, "metaedges.tsv", COUNTS)
    assert len(read_graph("hetionet", source=folder).edges) == 4


def test_download_is_checked_and_kept(folder, tmp_path, monkeypatch):
    served = {f"/{path.name}": path.read_bytes() for path in folder.iterdir()}
    expected = contents(read_graph("hetionet", source=folder))
    monkeypatch.delenv("HETLINK_DATA", raising=False)
    monkeypatch.setattr(folders, "cache", lambda: tmp_path / "cache")
    with serving(served) as site:
        monkeypatch.setattr(hetionet, "URL", f"{site.url}/")
        with pytest.raises(HetlinkError, match="SHA-256"):
            read_graph("hetionet")
        sums = {name[1:]: hashlib.sha256(data).hexdigest() for name, data in served.items()}
        monkeypatch.setattr(hetionet, "SHA256", sums)
        assert contents(read_graph("hetionet")) == expected
        served.clear()
        assert contents(read_graph("hetionet")) == expected


@pytest.mark.skipif(not os.environ.get("HETLINK_DATA"), reason="needs the real files")
def test_real_counts_equal_metaedges_tsv():
    graph = read_graph("hetionet")
    official = pd.read_csv(Path(os.environ["HETLINK_DATA"], "hetionet", "metaedges.tsv"), sep="\t")
    found = graph.edges.groupby("relation").target.agg(["size", "nunique"]).to_numpy().tolist()
    assert {r.abbreviation: row for r, row in zip(graph.relations, found, strict=True)} == {
        row.abbreviation: [row.edges, row.target_nodes] for row in official.itertuples()
    }
    assert dict(zip(official.abbreviation, official.edges, strict=True)) == hetionet.EDGE_COUNTS
    assert len(graph.nodes) == 47_031
    assert {r.abbreviation for r in graph.relations if r.symmetric} == {"CrC", "DrD", "GcG", "GiG"}
