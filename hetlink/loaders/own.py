"""A user's own graph, from tables or RDF."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd

from hetlink.errors import InputError
from hetlink.loaders.build import ENDS, build, distinct
from hetlink.loaders.columns import (
    EDGE_ROLES,
    NODE_ROLES,
    check_roles,
    edge_columns,
    is_numbered,
    node_columns,
)
from hetlink.loaders.direction import describe
from hetlink.loaders.files import Rows, plain_name, text_lines
from hetlink.loaders.rdf import is_rdf, local_name, read_triples
from hetlink.loaders.tables import GraphTables
from hetlink.loaders.tabular import HEADER_WITHIN, read_table
from hetlink.progress import notice

DEFAULT_KIND = "Node"
DEFAULT_RELATION = "RELATED_TO"

_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
# Statements about a vocabulary, not about the things that it describes.
_SCHEMA = r"http://www\.w3\.org/.*#(?:type|domain|range|subPropertyOf|inverseOf|imports|versionIRI|isDefinedBy)"
_VAGUE_KINDS = {"biolink:Entity", "biolink:NamedThing", "Class", "NamedIndividual", "Resource", "Thing"}


def read_own(
    edge_file: Path,
    node_file: Path | None,
    columns: Mapping[str, str],
    symmetric: Sequence[str],
    directed: Sequence[str],
) -> GraphTables:
    check_roles(columns)
    if not node_file and (unused := columns.keys() & NODE_ROLES):
        raise InputError(f"--column {min(unused)}=... is a column of the node file. Pass that with --nodes.")
    if is_rdf(edge_file):
        if unused := columns.keys() & EDGE_ROLES:
            raise InputError(f"--column {min(unused)}=... does not apply to RDF, which has no columns.")
        nodes, edges = _read_rdf(edge_file)
    else:
        edges = _read_edges(edge_file, {role: columns[role] for role in columns if role in EDGE_ROLES})
        nodes = None
    if node_file:
        nodes = _read_nodes(node_file, {role: columns[role] for role in columns if role in NODE_ROLES}, edges)
    elif nodes is None:
        nodes = _nodes_of(edges)
    graph = build(nodes, [edges], partial(describe, symmetric=symmetric, directed=directed))
    _point_out_twins("kinds", graph.nodes.kind.unique())
    _point_out_twins("relations", (relation.type for relation in graph.relations))
    return graph


def _point_out_twins(what: str, names: Iterable[str]) -> None:
    """Names stay as typed, but `treats` beside `Treats.` is most likely a slip."""
    seen: dict[str, str] = {}
    for name in sorted(set(names)):
        if (twin := seen.setdefault(name.casefold().rstrip("."), name)) != name:
            notice(f"{twin!r} and {name!r} are loaded as two {what}. If they are one, spell them alike.")


def _read_edges(path: Path, given: dict[str, str]) -> Rows:
    if not given and plain_name(path).suffix in (".tsv", ".txt") and _is_drkg(path):
        given = {"source": "1", "relation": "2", "target": "3"}
    rows = read_table(path, partial(edge_columns, given=given), header=not is_numbered(given))
    frame = rows.frame
    if "label" in frame:
        labels = frame.label
        if labels.str.fullmatch(r"(?i)-?[01](?:\.0)?|true|false").all():
            rows.refuse(
                ~labels.str.fullmatch(r"(?i)1(?:\.0)?|true"),
                "the label {label!r} seems to mark a non-edge. Remove such rows, or the column",
            )
        elif "relation" not in frame:
            frame = frame.rename(columns={"label": "relation"})
    if "negated" in frame and (negated := frame.negated.str.fullmatch("(?i)true|yes|1")).any():
        notice(f"{path.name}: left out {negated.sum():,} negated edges.")
        frame = frame[~negated]
    if "relation" not in frame:
        notice(f"{path.name}: every edge is {DEFAULT_RELATION}, as no column is known to hold a relation.")
        frame = frame.assign(relation=pd.Series(DEFAULT_RELATION, frame.index, "category"))
    return rows.having(frame)


def _is_drkg(path: Path) -> bool:
    """Whether the first row of three cells is `Kind::id`, relation, `Kind::id` rather than a header."""
    rows = (line.split("\t") for line in islice(text_lines(path), HEADER_WITHIN))
    first = next((cells for cells in rows if len(cells) == 3 and cells[2].strip()), ["", "", ""])
    return "::" in first[0] and "::" in first[2]


def _read_nodes(path: Path, given: dict[str, str], edges: Rows) -> Rows:
    choose = partial(node_columns, given=given, by_index="by_index" in edges.frame)
    rows = read_table(path, choose, header=not is_numbered(given))
    nodes = rows.frame.astype(str).rename(columns={"id": "identifier"})
    if "name" not in nodes:
        nodes["name"] = ""
    if "kind" not in nodes:
        if any(f"{end}_kind" in edges.frame for end in ENDS):
            kinds = _nodes_of(edges).frame[["identifier", "kind"]].drop_duplicates().set_index("identifier")
            nodes = nodes.join(kinds, on="identifier").fillna({"kind": DEFAULT_KIND})
        else:
            nodes["kind"] = _kinds_by_prefix(nodes.identifier)
    elif (listed := nodes.kind.str.startswith("biolink:")).any():
        nodes.loc[listed, "kind"] = _most_specific(nodes.kind[listed].str.split("|").explode())
    return rows.having(nodes)


def _nodes_of(edges: Rows) -> Rows:
    """The nodes that the edges mention."""
    if "by_index" in edges.frame:
        raise InputError(f"{edges.path} calls its nodes by index. Pass the file that lists them with --nodes.")
    parts = []
    for end in ENDS:
        roles = {end: "identifier", f"{end}_kind": "kind", f"{end}_name": "name"}
        part = distinct(edges.frame.filter(roles))[1]
        edges.refuse(part[end] == "", f"the {end} is empty")
        parts.append(part.rename(columns=roles).assign(name=part.get(f"{end}_name", "")))
    if ("kind" in parts[0]) != ("kind" in parts[1]):
        raise InputError(f"{edges.path} gives the kind of only one end. It needs source_kind and target_kind.")
    nodes = pd.concat(parts)
    if "kind" not in parts[0]:
        nodes["kind"] = _kinds_by_prefix(nodes.identifier)
    labels = nodes.index
    place = edges.place
    return Rows(nodes.reset_index(drop=True), edges.path, place and (lambda row: place(labels[row])))


def _kinds_by_prefix(identifiers: pd.Series) -> pd.Series | str:
    """The `Gene` of `Gene::2157`, if most identifiers have such a prefix."""
    prefixed = identifiers.str.contains(r"^[^:]+::")
    if 2 * prefixed.sum() <= len(prefixed):
        return DEFAULT_KIND
    return identifiers.str.replace(r"::.*", "", regex=True).where(prefixed, DEFAULT_KIND)


def _most_specific(kinds: pd.Series) -> pd.Series:
    """One kind for each label of the index. Of several, the rarest: a class is rarer than its ancestors."""
    uses = Counter(kinds.tolist())
    order = sorted(uses, key=lambda kind: (kind in _VAGUE_KINDS, uses[kind], kind))
    ranks = kinds.map({kind: rank for rank, kind in enumerate(order)})
    return ranks.groupby(level=0).min().map(dict(enumerate(order)))


def _read_rdf(path: Path) -> tuple[Rows, Rows]:
    triples, labels = read_triples(path)
    typed = triples[triples.relation == _TYPE].drop_duplicates().astype(str)
    kinds = _most_specific(typed.set_index("source").target.map(local_name))
    edges = triples[~triples.relation.str.fullmatch(_SCHEMA)]
    # Two predicates with one local name keep their IRIs.
    predicates = edges.relation.cat.remove_unused_categories()
    uses = Counter(map(local_name, predicates.cat.categories))
    types = predicates.cat.rename_categories(lambda iri: local_name(iri) if uses[local_name(iri)] == 1 else iri)
    iris = pd.Series(list({*edges.source.unique(), *edges.target.unique()}), dtype=str)
    nodes = pd.DataFrame({"identifier": iris, "kind": iris.map(kinds), "name": iris.map(labels)})
    nodes = nodes.astype(object).fillna({"kind": DEFAULT_KIND, "name": iris.map(local_name)})
    return Rows(nodes, path), Rows(edges.assign(relation=types), path)
