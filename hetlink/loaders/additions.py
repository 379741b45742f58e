"""Files or frames that extend a loaded graph, resolved against its nodes and relations."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hetlink.errors import InputError, near_matches
from hetlink.loaders.build import build
from hetlink.loaders.direction import describe
from hetlink.loaders.placing import End, Place, place
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import ENDS, Rows, property_names
from hetlink.loaders.sheet import folded
from hetlink.loaders.stored_nodes import Mention, StoredNodes
from hetlink.loaders.tables import GraphTables
from hetlink.loaders.text_columns import constant, distinct
from hetlink.loaders.user_files import Sources, listed, read_inputs
from hetlink.progress import notice, working
from hetlink.schema import Relation

NEW_NODES_SHOWN = 20


@working("Reading the files")
def read_additions(stored: GraphTables, *, nodes: Sources = None, edges: Sources = None, **options: Any) -> GraphTables:
    """The nodes and edges that the files name, in the graph's own spelling. `options` are those of `Reading`."""
    if not listed(nodes) and not listed(edges):
        raise InputError("There is nothing to add. Pass --edges FILE, --nodes FILE or both.")
    reading, known = Reading(**options), StoredNodes(stored.nodes)
    reading.verbs = {folded(name) for r in stored.relations for name in (r.type, r.verb, r.abbreviation) if name}
    contents = read_inputs(nodes, edges, {}, reading)
    node_parts = [_identified(rows, known) for rows in contents.nodes + contents.described]
    # With a list of nodes, a new node must be on it. One that has no kind there gets it from its edges.
    may_be_new = {text for rows in node_parts for text in rows.frame.identifier} if contents.nodes else None
    edge_parts = [_resolved(rows, known, stored.relations, may_be_new, reading) for rows in contents.edges]
    node_parts = [_with_kinds(rows, known, reading) for rows in node_parts]
    ends = [_end_nodes(rows, end) for rows in edge_parts for end in ENDS]
    tables = build(node_parts + ends, edge_parts, partial(_describe, stored.relations, reading), reading)
    _announce(tables, known, stored.relations)
    return replace(tables, nodes=_with_stored_types(tables.nodes, stored.nodes))


def _cells(frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """These columns, empty where the frame lacks one."""
    return pd.DataFrame({c: frame[c].array if c in frame else constant("", len(frame)) for c in columns}, frame.index)


def _identified(rows: Rows, known: StoredNodes) -> Rows:
    """Each listed node as the graph's own, or as a new one. Its kind is empty if that cannot be told yet."""
    records = []
    for text, kind, name, key, space in _cells(rows.frame, "identifier", "kind", "name", "key", "space").to_numpy():
        mention = known.mention(text, kind)
        is_bare = name in ("", text)  # only then may the text be a name
        found = mention.by_identifier or mention.by_name * is_bare
        node = found[0] if len(found) == 1 else ("", text)
        if mention.kind and not found:
            node = mention.kind, mention.identifier
            known.register(node, name)
        if node[0] and key:
            known.register_key(node, space, key)
        records.append((*node, "" if is_bare else name))
    nodes = pd.DataFrame(records, rows.frame.index, ["kind", "identifier", "name"], dtype=str)
    return rows.having(nodes.assign(**{name: rows.frame[name].array for name in property_names(rows.frame)}))


def _with_kinds(rows: Rows, known: StoredNodes, reading: Reading) -> Rows:
    """Once the edges are placed: the kind that they give a new node, or the graph's only kind."""
    only_kind = next(iter(known.kinds.values())) if len(known.kinds) == 1 else ""

    def kind_of(text: str) -> str:
        mention = known.mention(text)
        return mention.by_identifier[0][0] if len(mention.by_identifier) == 1 else only_kind * (not mention.nodes())

    def cause(node: pd.Series) -> str:
        if found := known.mention(node.identifier).nodes():
            return _ambiguous(node.identifier, found)
        return f"{node.identifier!r} is not in the graph, and a new node needs a `kind`.{known.hint(node.identifier)}"

    kinds = np.array([kind or kind_of(text) for kind, text in rows.frame[["kind", "identifier"]].to_numpy()], object)
    return reading.reject(rows.assign(kind=kinds), kinds == "", "the node cannot be told", cause)


def _resolved(
    rows: Rows, known: StoredNodes, relations: list[Relation], may_be_new: set[str] | None, reading: Reading
) -> Rows:
    """The edges with the graph's types, kinds and identifiers, and in its direction."""
    mentions: dict[str, list[Mention]] = {}
    for end in ENDS:
        codes, cells = distinct(_cells(rows.frame, end, f"{end}_kind", f"{end}_space"))
        mentions[end] = [known.mention(*texts) for texts in cells.to_numpy()]
        rows = rows.assign(**{f"{end}_code": codes})
    rows = _placed(rows, mentions, relations, list(known.kinds.values()))
    rows = _without_faults(rows, "the edge fits no relation", reading, lambda _: "")
    for end in ENDS:
        codes, wanted = distinct(rows.frame[[f"{end}_code", f"{end}_kind"]])
        found = [_end(mentions[end][int(code)], kind, known, may_be_new) for code, kind in wanted.to_numpy()]
        identifiers, faults = (pd.Categorical([pair[part] for pair in found])[codes] for part in (0, 1))
        rows = rows.assign(**{f"{end}_found": identifiers}, fault=faults)
        rows = _without_faults(rows, f"the {end} is unknown", reading, partial(_hint, known, end))
    return _in_direction(rows, known)


def _in_direction(rows: Rows, known: StoredNodes) -> Rows:
    """The ends that were found, swapped where the file lists an edge the other way round."""
    if (turned := rows.frame.turned.to_numpy(bool)).any():
        notice(f"Edges that are turned round, to run as their relation does: {turned.sum():,}.")
    columns: dict[str, np.ndarray] = {}
    for end, other in (ENDS, ENDS[::-1]):
        own, others = (_cells(rows.frame, f"{e}_found", f"{e}_kind", f"{e}_name").to_numpy() for e in (end, other))
        identifiers, kinds, names = np.where(turned[:, None], others, own).T
        is_stored = np.fromiter(map(known.is_stored, zip(kinds, identifiers, strict=True)), bool)
        # An edge may name a new node, but never renames one.
        columns |= {end: identifiers, f"{end}_kind": kinds, f"{end}_name": np.where(is_stored, "", names)}
    return rows.having(rows.frame.drop(columns=[f"{end}_space" for end in ENDS], errors="ignore")).assign(**columns)


def _placed(rows: Rows, mentions: dict[str, list[Mention]], relations: list[Relation], kinds: list[str]) -> Rows:
    """The rows with the fields of a `Place`, which is chosen once for all edges that are alike."""
    alike, ends = _cells(rows.frame, "relation"), {}
    for end in ENDS:
        numbers: dict[End, int] = {}
        of_mentions = np.array([numbers.setdefault(End.of(mention), len(numbers)) for mention in mentions[end]], int)
        alike[end], ends[end] = of_mentions[rows.frame[f"{end}_code"]], list(numbers)
    codes, cases = distinct(alike)
    places = [
        place(name, ends["source"][int(s)], ends["target"][int(t)], relations, kinds) for name, s, t in cases.to_numpy()
    ]
    table = pd.DataFrame(places, columns=Place._fields)
    return rows.assign(**{field: pd.Categorical(table[field])[codes] for field in Place._fields})


def _without_faults(rows: Rows, reason: str, reading: Reading, hint: Callable[[pd.Series], str]) -> Rows:
    def cause(edge: pd.Series) -> str:
        return f"the edge from {edge.source!r} to {edge.target!r} {edge.fault.rstrip('.')}.{hint(edge)}"

    return reading.reject(rows, (rows.frame.fault != "").to_numpy(), reason, cause)


def _hint(known: StoredNodes, end: str, edge: pd.Series) -> str:
    return known.hint(edge[f"{end}_found"], edge[f"{end}_kind"]) if "unknown" in edge.fault else ""


def _end(mention: Mention, kind: str, known: StoredNodes, may_be_new: set[str] | None) -> tuple[str, str]:
    """An end's identifier, and what is wrong with it."""
    text, found = mention.identifier, mention.nodes(kind)
    if found:
        return found[0][1], f"is ambiguous: {_ambiguous(text, found)}" * (len(found) > 1)
    if known.is_likely_typo(text, kind) if may_be_new is None else text not in may_be_new:
        return text, f"has an unknown end: {text!r} is no {kind}, and --nodes does not list it."
    if (kind, text) not in known.mention(text, kind).by_identifier:
        known.register((kind, text))
    return text, ""


def _ambiguous(text: str, nodes: Sequence[tuple[str, str]]) -> str:
    return (
        f"{text!r} may be {' or '.join(f'{kind}::{identifier}' for kind, identifier in nodes[:5])}. Write one of those."
    )


def _end_nodes(edges: Rows, end: str) -> Rows:
    roles = {f"{end}_kind": "kind", end: "identifier", f"{end}_name": "name"}
    return edges.having(distinct(edges.frame[list(roles)])[1].rename(columns=roles))


def _describe(stored: list[Relation], reading: Reading, found: list[Relation], edges: pd.DataFrame) -> list[Relation]:
    known = {relation.edge_type: relation for relation in stored}
    of_new = edges[np.array([relation.edge_type not in known for relation in found])[edges.relation]]
    described = describe(found, of_new, symmetric=reading.symmetric, directed=reading.directed)
    return [known.get(bare.edge_type, relation) for bare, relation in zip(found, described, strict=True)]


def _announce(tables: GraphTables, known: StoredNodes, relations: list[Relation]) -> None:
    for kind in sorted(set(tables.nodes.kind) - set(known.kinds.values())):
        notice(f"New kind: {kind}.{near_matches(kind, known.kinds.values())}")
    verbs, edge_types = {r.verb or r.type for r in relations}, {r.edge_type for r in relations}
    for relation in tables.relations:
        if relation.edge_type not in edge_types:
            hint = "" if relation.denies or relation.verb in verbs else near_matches(relation.type, verbs)
            notice(f"New relation: {relation.full_name}.{hint}")
    new = [f"{kind} {text!r}" for kind, text, _ in tables.nodes.to_numpy() if not known.is_stored((kind, text))]
    if new:
        more = f" and {len(new) - NEW_NODES_SHOWN:,} more" * (len(new) > NEW_NODES_SHOWN)
        notice(f"New nodes: {', '.join(new[:NEW_NODES_SHOWN])}{more}.")


def _with_stored_types(nodes: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Where a kind's identifiers are integers, as those of Hetionet's genes are, so are the added ones."""
    numbered = stored.kind[[isinstance(identifier, int) for identifier in stored.identifier]].unique()
    is_number = nodes.kind.isin(numbered) & nodes.identifier.str.fullmatch(r"0|[1-9]\d{0,17}")
    identifiers = [int(text) if number else text for text, number in zip(nodes.identifier, is_number, strict=True)]
    return nodes.assign(identifier=pd.Series(identifiers, dtype=object))
