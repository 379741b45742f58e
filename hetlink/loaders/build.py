"""Rows of text to a checked graph. Every loader ends here."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from hetlink.errors import InputError
from hetlink.loaders.node_index import NodeIndex
from hetlink.loaders.properties import arrow_column
from hetlink.loaders.reading import Reading
from hetlink.loaders.repeats import gather_properties, merge_properties
from hetlink.loaders.rows import ENDS, Rows
from hetlink.loaders.tables import GraphTables
from hetlink.loaders.text_columns import distinct
from hetlink.schema import DENIED, Relation

# With `node_index.MAX_NODES`, an edge fits one 64-bit integer.
MAX_RELATIONS = 10_000

# Given the bare relations found and their edges, the relation that each becomes.
# One that comes back with its two kinds swapped has its edges turned round.
Describer = Callable[[list[Relation], pd.DataFrame], list[Relation]]


def build(nodes: Sequence[Rows], edges: Sequence[Rows], describe: Describer, reading: Reading) -> GraphTables:
    """Check, join and sort the rows. Every node has its kind by now, and every edge its relation."""
    index = NodeIndex(nodes, reading)
    edges = [index.link(part) for part in edges]
    found: dict[Relation, int] = {}
    numbered = [_numbered(part, index.table, found) for part in edges]
    if not found:
        reading.check()
        if edges:
            raise InputError(f"{edges[0].file} has no edges" + " that can be loaded" * bool(reading.left_out) + ".")
        nothing = pd.DataFrame(columns=["relation", *ENDS], dtype=np.int64)
        return GraphTables(index.table, nothing, [], index.properties, pd.DataFrame(), reading.roles, reading.left_out)

    links = pd.concat(numbered, ignore_index=True)
    properties = gather_properties([part.frame for part in edges])
    if "fold" in properties and not pa.types.is_floating(properties["fold"].type):  # not a fold change
        links["fold"] = _fold_order(properties["fold"])
    described = describe(list(found), links)
    relations = sorted(set(described), key=_order)
    _renumber(links, list(found), described, relations)

    shape = 2 * len(relations), len(index.table), len(index.table)  # the second half are the denials
    keys = _keys(links, relations, shape)
    if links.denied.any():
        _drop_contradicted(keys, links, relations, shape, reading)
    if "fold" in links:
        _drop_later_folds(keys, links, relations, index.table, properties["fold"], reading)
    reading.check()
    table, relations, owners = _unique_edges(keys, relations, shape, want_owners=bool(properties))
    reading.count("the row repeats an edge", (keys >= 0).sum() - len(table))
    edge_properties = merge_properties(properties, owners, len(table), "edge")
    return GraphTables(
        index.table, table, relations, index.properties, edge_properties, reading.roles, reading.left_out
    )


def denial_of(relation: Relation) -> Relation:
    """The relation that holds the known negatives of this one."""
    verb, abbreviation = (DENIED + name if name else "" for name in (relation.verb, relation.abbreviation))
    names = {"type": DENIED + relation.type, "verb": verb, "abbreviation": abbreviation}
    return replace(relation, **names, hierarchy=False, denies=relation.type)  # type: ignore[arg-type]


def _order(relation: Relation) -> tuple[str, str, str]:
    return relation.type, relation.source, relation.target


def _numbered(rows: Rows, nodes: pd.DataFrame, found: dict[Relation, int]) -> pd.DataFrame:
    """The edges as numbers. Relations not seen before are added to `found`."""
    kinds = pd.Categorical(nodes.kind)
    codes, types = distinct(rows.frame[["relation"]].assign(**{e: kinds[rows.frame[e].to_numpy()] for e in ENDS}))
    if len(found) + len(types) > MAX_RELATIONS:
        raise InputError(
            f"{rows.file} has more than the limit of {MAX_RELATIONS:,} relations. "
            "Check that the right columns give the relation and the kinds."
        )
    numbers = [found.setdefault(Relation(s, type_, t), len(found)) for type_, s, t in types.to_numpy()]
    flags = {flag: rows.frame.get(flag, False) for flag in ("denied", "undirected")}
    return rows.frame[list(ENDS)].assign(relation=np.array(numbers, np.int32)[codes], **flags)


def _renumber(links: pd.DataFrame, found: list[Relation], described: list[Relation], relations: list[Relation]) -> None:
    turned = np.array([old.source != new.source for old, new in zip(found, described, strict=True)])
    if turned.any():
        turn = turned[links.relation]
        links["source"], links["target"] = (
            np.where(turn, links.target, links.source),
            np.where(turn, links.source, links.target),
        )
    position = {relation: number for number, relation in enumerate(relations)}
    links["relation"] = np.array([position[relation] for relation in described], np.int32)[links.relation]


def _keys(links: pd.DataFrame, relations: list[Relation], shape: tuple[int, int, int]) -> np.ndarray:
    """Each row's edge as one integer. A symmetric pair keeps its listed direction, or the ascending one of two."""
    relation, source, target = (links[column].to_numpy() for column in ("relation", *ENDS))
    symmetric = np.array([r.symmetric for r in relations])[relation]
    relation = relation + np.int32(len(relations)) * links.denied.to_numpy()
    keys = np.ravel_multi_index((relation, source, target), shape)
    falling = np.flatnonzero(symmetric & (source > target))
    reverse = np.ravel_multi_index((relation[falling], target[falling], source[falling]), shape)
    listed = pd.Index(reverse).isin(keys[symmetric & (source < target)])
    keys[falling[listed]] = reverse[listed]
    return keys


def _drop_contradicted(
    keys: np.ndarray, links: pd.DataFrame, relations: list[Relation], shape: tuple[int, int, int], reading: Reading
) -> None:
    """One finding outweighs any failure to find, so a pair that is both stated and denied is an edge."""
    denied = np.flatnonzero(links.denied)
    relation, source, target = (links[column].to_numpy()[denied] for column in ("relation", *ENDS))
    stated = keys[~links.denied.to_numpy()]
    forward, backward = (
        pd.Index(np.ravel_multi_index((relation, *ends), shape)).isin(stated)
        for ends in ((source, target), (target, source))
    )
    contradicted = forward | backward & np.array([r.symmetric for r in relations])[relation]
    keys[denied[contradicted]] = -1
    reading.count("the row denies an edge that another row states", contradicted.sum())


def _fold_order(folds: pa.Array) -> np.ndarray:
    """A number for each row's fold, which rises from training to test. A row without one has -1."""
    codes, names = pd.factorize(arrow_column(folds), sort=True)
    is_test = np.array([str(name).casefold().startswith("test") for name in names])
    return np.where(codes < 0, -1, codes + len(names) * is_test[codes])


def _drop_later_folds(
    keys: np.ndarray,
    links: pd.DataFrame,
    relations: list[Relation],
    nodes: pd.DataFrame,
    folds: pa.Array,
    reading: Reading,
) -> None:
    """An edge under two folds would be tested after it was trained on."""
    rows = np.flatnonzero((keys >= 0) & (links.fold >= 0))
    rows = rows[pd.Index(keys[rows]).duplicated(keep=False)]
    order = links.fold.iloc[rows]
    later = rows[order > order.groupby(keys[rows]).transform("min")]
    if len(later):
        same = rows[keys[rows] == keys[later[0]]]
        source, target = (nodes.identifier[links[end][same[0]]] for end in ENDS)
        reading.faults.append(
            f"The edge {source!r} {relations[links.relation[same[0]]].type} {target!r} is listed under the folds "
            f"{' and '.join(sorted(map(repr, folds.take(same).unique().to_pylist())))}, which would leak it. "
            f"In all, {len(later):,} rows repeat an edge of an earlier fold."
        )
        reading.count("the edge is also in an earlier fold", len(later))
        keys[later] = -1


def _unique_edges(
    keys: np.ndarray, relations: list[Relation], shape: tuple[int, int, int], *, want_owners: bool
) -> tuple[pd.DataFrame, list[Relation], np.ndarray]:
    """The sorted edges, the relations that have any, and the position of each row's edge if that is wanted."""
    candidates = relations + [denial_of(relation) for relation in relations]
    is_kept, pairs = keys >= 0, shape[1] * shape[2]
    kept = keys[is_kept]
    used = sorted(np.flatnonzero(np.bincount(kept // pairs)), key=lambda number: _order(candidates[number]))
    if used != list(range(len(used))):  # the denials take their place among the other relations
        shifts = np.zeros(len(candidates), np.int64)
        shifts[used] = np.arange(len(used)) - used
        kept += shifts[kept // pairs] * pairs
    owners = np.full(len(keys) * want_owners, -1)
    if want_owners:
        unique, owners[is_kept] = np.unique(kept, return_inverse=True)
    else:
        kept.sort()
        unique = kept[np.diff(kept, prepend=-1) != 0]
    table = pd.DataFrame(dict(zip(("relation", *ENDS), np.unravel_index(unique, shape), strict=True)))
    return table, [candidates[number] for number in used], owners
