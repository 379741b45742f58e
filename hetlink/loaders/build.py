"""Rows of text to a checked graph. Every loader ends here."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from hetlink.errors import InputError, near_matches
from hetlink.loaders.files import Rows
from hetlink.loaders.tables import GraphTables
from hetlink.schema import PREDICTED, Relation

# Within these limits an edge fits one 64-bit integer.
MAX_NODES = 20_000_000
MAX_RELATIONS = 10_000

ENDS = ("source", "target")

# Given the bare relations found and their edges, the relation that each becomes.
# One that comes back with its two kinds swapped has its edges turned round.
Describer = Callable[[list[Relation], pd.DataFrame], list[Relation]]


def build(nodes: Rows, edges: Sequence[Rows], describe: Describer) -> GraphTables:
    """Check, join and sort the rows.

    Nodes have `kind`, `identifier` and `name`, and a `key` if edges call them by something other than their
    identifier. Edges have `source`, `relation` and `target`, and may have `source_kind` and `target_kind`.
    Either may have `properties`.
    """
    if not any(len(part.frame) for part in edges):
        raise InputError(f"{edges[0].path} has no edges.")
    table = _unique_nodes(nodes)
    found: dict[Relation, int] = {}
    links = pd.concat([_link(part, table, nodes, found) for part in edges], ignore_index=True)
    described = describe(list(found), links)
    relations = sorted(set(described), key=lambda r: (r.type, r.source, r.target))
    position = {relation: number for number, relation in enumerate(relations)}

    turned = np.array([old.source != new.source for old, new in zip(found, described, strict=True)])
    if turned.any():
        turn = turned[links.relation]
        links["source"], links["target"] = (
            np.where(turn, links.target, links.source),
            np.where(turn, links.source, links.target),
        )
    links["relation"] = np.array([position[relation] for relation in described])[links.relation]
    edge_table = _unique_edges(links, relations, len(table))
    node_properties, edge_properties = (_typed(rows) for rows in (table, edge_table))
    return GraphTables(table[["kind", "identifier", "name"]], edge_table, relations, node_properties, edge_properties)


def _typed(rows: pd.DataFrame) -> pd.DataFrame:
    records = rows.pop("properties").tolist() if "properties" in rows else []
    names = sorted({name for record in records for name in record})
    arrays = {name: pa.array([record.get(name) for record in records]) for name in names}
    return pd.DataFrame({name: pd.arrays.ArrowExtensionArray(array) for name, array in arrays.items()})


def distinct(frame: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's position among the distinct rows, and those rows under the label of their first use."""
    codes = np.zeros(len(frame), np.int64)
    for column in frame:
        cells = frame[column].astype("category").cat
        codes *= len(cells.categories)
        codes += cells.codes.to_numpy()
        codes = pd.factorize(codes)[0]
    # Codes are given out in order of appearance.
    first = np.maximum.accumulate(codes).searchsorted(np.arange(codes.max(initial=-1) + 1))
    return codes, frame.iloc[first].astype(str)


def _check_text(rows: Rows, required: Sequence[str]) -> None:
    for column in rows.frame.columns.drop("properties", errors="ignore"):
        cells, label = rows.frame[column], column.replace("_", " ")
        rows.refuse(cells.str.contains("\0", regex=False), f"the {label} has a NUL character")
        if column in required:
            rows.refuse(cells == "", f"the {label} is empty")


def _unique_nodes(rows: Rows) -> pd.DataFrame:
    text = [column for column in ("kind", "identifier", "name", "key") if column in rows.frame]
    nodes = rows.frame[text + ["properties"] * ("properties" in rows.frame)].astype(dict.fromkeys(text, str))
    _check_text(rows.having(nodes), required=("identifier", "kind"))
    identity = ["kind", "identifier"]
    nodes = nodes.drop_duplicates(text)
    nodes = nodes[(nodes.name != "") | ~nodes.duplicated(identity, keep=False)]
    if (repeated := nodes.duplicated(identity).to_numpy()).any():
        second = nodes.iloc[repeated.argmax()]
        first = nodes[(nodes.kind == second.kind) & (nodes.identifier == second.identifier)].iloc[0]
        earlier = f" on {rows.place(first.name)}" if rows.place else ""
        raise InputError(
            f"{rows.where(second.name)}: the {second.kind} {second.identifier!r} is listed as "
            f"{second['name']!r} here and as {first['name']!r}{earlier}. Keep one."
        )
    if len(nodes) > MAX_NODES:
        raise InputError(f"{rows.path} has more than the limit of {MAX_NODES:,} nodes. Load a part of it.")
    nodes = nodes.assign(name=nodes.name.where(nodes.name != "", nodes.identifier))
    return nodes.sort_values(identity, ignore_index=True)


def _link(rows: Rows, table: pd.DataFrame, nodes: Rows, found: dict[Relation, int]) -> pd.DataFrame:
    """The edges as positions. Relations not seen before are added to `found`."""
    links = pd.DataFrame({end: _locate(rows, end, table, nodes) for end in ENDS}, index=rows.frame.index)
    kinds = pd.Categorical(table.kind)
    ends = {end: kinds[links[end].to_numpy()] for end in ENDS}
    codes, types = distinct(rows.frame[["relation"]].assign(**ends))
    _check_text(rows.having(types), required=["relation"])
    rows.having(types).refuse(
        types.relation.str.startswith(PREDICTED),
        f"the relation {{relation!r}} starts with {PREDICTED}, which marks hetlink's predictions. Rename it",
    )
    if len(found) + len(types) > MAX_RELATIONS:
        raise InputError(
            f"{rows.path} has more than the limit of {MAX_RELATIONS:,} relations. "
            "Check that the right columns give the relation and the kinds."
        )
    numbers = [found.setdefault(Relation(s, type_, t), len(found)) for type_, s, t in types.to_numpy()]
    links["relation"] = np.array(numbers, np.int32)[codes]
    if "properties" in rows.frame:
        links["properties"] = rows.frame.properties
    return links


def _locate(rows: Rows, end: str, table: pd.DataFrame, nodes: Rows) -> np.ndarray:
    """The position in `table` of one end of each edge."""
    columns = {end: "key" if "key" in table else "identifier"}
    if f"{end}_kind" in rows.frame:
        columns[f"{end}_kind"] = "kind"
    codes, wanted = distinct(rows.frame[list(columns)])
    _check_text(rows.having(wanted), required=list(columns))
    known = pd.DataFrame({column: table[source] for column, source in columns.items()})
    joined = wanted.reset_index(names="row").merge(known.reset_index(names="position"), how="left")
    if len(joined) > len(wanted):
        row = joined.row[joined.row.duplicated()].iloc[0]
        kinds = " or a ".join(table.kind.iloc[joined.position[joined.row == row].astype(int)])
        raise InputError(
            f"{rows.where(row)}: the {end} {wanted[end][row]!r} may be a {kinds}. "
            "Add the columns source_kind and target_kind to the edges."
        )
    if len(unknown := joined[joined.position.isna()]):
        first = unknown.iloc[0]
        kind = first.get(f"{end}_kind", "")
        hint = near_matches(first[end], _nearby(first[end], known[end][(table.kind == kind) | (not kind)]))
        others = f" {len(unknown) - 1:,} other {end}s are unknown too." * (len(unknown) > 1)
        raise InputError(
            f"{rows.where(first.row)}: the {end} {first[end]!r} is not a {kind or 'node'} "
            f"in {nodes.path.name}.{hint}{others}"
        )
    return joined.position.to_numpy(np.int32)[codes]


def _nearby(text: str, choices: pd.Series, reach: int = 10_000) -> pd.Series:
    """The choices around `text` in alphabetical order. Comparing it with millions would take minutes."""
    ordered = choices.sort_values(key=lambda texts: texts.str.lower())
    middle = int((choices.str.lower() < text.lower()).sum())
    return ordered.iloc[max(middle - reach, 0) : middle + reach]


def _unique_edges(links: pd.DataFrame, relations: list[Relation], nodes: int) -> pd.DataFrame:
    shape = len(relations), nodes, nodes
    keys = np.ravel_multi_index((links.relation, links.source, links.target), shape)
    if "properties" in links:
        keys, first = np.unique(keys, return_index=True)
    else:
        keys.sort()
        keys = keys[np.diff(keys, prepend=-1) != 0]
    relation, source, target = np.unravel_index(keys, shape)

    # A symmetric pair keeps the direction that it was listed in, or the ascending one if it has both.
    falling = np.flatnonzero(np.array([r.symmetric for r in relations])[relation] & (source > target))
    reverse = np.ravel_multi_index((relation[falling], target[falling], source[falling]), shape)
    keep = np.ones(len(keys), bool)
    keep[falling] = keys[keys.searchsorted(reverse)] != reverse
    edges = pd.DataFrame({"relation": relation[keep], "source": source[keep], "target": target[keep]})
    if "properties" in links:
        edges["properties"] = links.properties.to_numpy()[first[keep]]
    return edges
