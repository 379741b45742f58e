"""PrimeKG: `kg.csv`, or `edges.csv` with `nodes.csv`, whose edges call their ends by index."""

import pandas as pd

from hetlink.errors import InputError
from hetlink.loaders.readers.plain import edge_rows, node_rows
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import ENDS, PROPERTY, Contents
from hetlink.loaders.sheet import Sheet, folded
from hetlink.loaders.text_columns import constant, distinct, in_use, matches
from hetlink.progress import notice


def is_primekg_header(cells: list[str]) -> bool:
    names = set(map(folded, cells))
    return any(
        needed <= names for needed in ({"xindex", "yindex"}, {"xid", "displayrelation"}, {"nodeindex", "nodeid"})
    )


def read_primekg(sheet: Sheet, reading: Reading) -> Contents:
    indexes = [position for position, name in enumerate(sheet.names) if name in ("xindex", "yindex", "nodeindex")]
    if "nodeindex" in sheet.names:
        nodes = node_rows(sheet, reading, ignore=indexes)
        return Contents(nodes=[nodes.assign(index=sheet.column("node_index").loc[nodes.frame.index].array)])
    edges = edge_rows(sheet, reading, ignore=indexes)
    frame = edges.frame
    if "displayrelation" in sheet.names and "relation" in frame:
        _say_which_hierarchies_are_lost(
            frame[matches(sheet.column("display_relation").loc[frame.index], "parent-child")]
        )
    if "xid" not in sheet.names:
        return Contents([edges.assign(by_index=constant("yes", len(frame)))])
    # Where a node comes from is said on each of its edges.
    described = []
    for end, source in zip(ENDS, (PROPERTY + "x_source", PROPERTY + "y_source"), strict=True):
        if source in frame and f"{end}_kind" in frame:
            roles = {end: "identifier", f"{end}_kind": "kind", source: PROPERTY + "node_source"}
            nodes = distinct(frame[list(roles)].astype({source: "category"}))[1].rename(columns=roles)
            described.append(edges.having(nodes[nodes.identifier != ""].astype("category")))
            frame = frame.drop(columns=source)
    return Contents([edges.having(frame)], described=described)


def join_by_index(contents: Contents) -> None:
    """If the edges call their ends by index, make that the key of the nodes."""
    if by_index := [edges for edges in contents.edges if "by_index" in edges.frame]:
        if not contents.nodes:
            raise InputError(
                f"{by_index[0].file} calls its nodes by index. Pass the file that lists them with --nodes."
            )
        contents.nodes = [nodes.assign(key=_index(nodes.frame)) for nodes in contents.nodes]


def _say_which_hierarchies_are_lost(edges: pd.DataFrame) -> None:
    for relation, links in edges.groupby("relation", observed=True):
        if set(in_use(links.source)) == set(in_use(links.target)):
            notice(f"PrimeKG lists {relation} in both directions, so its hierarchy is lost: no end is the parent.")


def _index(nodes: pd.DataFrame) -> pd.Series:
    names = ("index", PROPERTY + "index", PROPERTY + "node_index", "identifier")
    return next(nodes[name] for name in names if name in nodes)
