"""A user's own graph."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from hetlink.errors import InputError
from hetlink.loaders.build import build
from hetlink.loaders.direction import describe
from hetlink.loaders.kinds import all_nodes
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import ENDS, Rows
from hetlink.loaders.sheet import folded
from hetlink.loaders.tables import GraphTables
from hetlink.loaders.text_columns import constant, in_use, matches
from hetlink.loaders.user_files import Sources, read_inputs
from hetlink.progress import notice

DEFAULT_RELATION = "RELATED_TO"
_SPREADSHEET_DATE = r"\d{1,2}-(?:Mar|Sep|Oct|Dec)|20\d\d-(?:03|09|10|12)-[01]\d"  # what becomes of MARCH1 or SEPT2
_THINGS = re.compile("drug|compound|chemical|struct|gene|protein|disease|phenotype|pathway|patient|article|pubmed")


def read_own(nodes: Sources, edges: Sources, folds: Mapping[str, Sources], reading: Reading) -> GraphTables:
    contents = read_inputs(nodes, edges, folds, reading)
    if not contents.edges:
        raise InputError("The files that --edges names hold no edges.")
    contents.edges = [_with_relation(rows) for rows in contents.edges]
    if not contents.nodes:
        for rows in contents.edges:
            _check_id_spaces(rows, reading.roles.get(rows.file, {}))
    direction = partial(describe, symmetric=reading.symmetric, directed=reading.directed)
    graph = build(all_nodes(contents), contents.edges, direction, reading)
    _point_out_twins("kinds", graph.nodes.kind.unique())
    _point_out_twins("relations", (relation.type for relation in graph.relations))
    if len(dates := graph.nodes.identifier[graph.nodes.identifier.str.fullmatch(_SPREADSHEET_DATE)]):
        notice(f"The identifier {dates.iloc[0]!r} may be a gene symbol that a spreadsheet turned into a date.")
    return graph


def _with_relation(rows: Rows) -> Rows:
    if "relation" in rows.frame:
        return rows
    notice(f"{Path(rows.file).name}: every edge is {DEFAULT_RELATION}. Pass --relation NAME to call them otherwise.")
    return rows.assign(relation=constant(DEFAULT_RELATION, len(rows.frame)))


def _check_id_spaces(rows: Rows, headers: Mapping[str, str]) -> None:
    """Drug 7 and gene 7 must not become one node."""
    if rows.frame.columns.str.endswith(("_kind", "_space")).any():
        return
    names = [folded(headers.get(end, "")) for end in ENDS]
    things = [match[0] if (match := _THINGS.search(name)) else "" for name in names]
    if things[0] == things[1] or not all(things):
        return
    sources, targets = (in_use(rows.frame[end]) for end in ENDS)
    if len(shared := sources[sources.isin(targets) & matches(sources, r"\d+")]):
        first, second = (thing.capitalize() for thing in things)
        raise InputError(
            f"{rows.file}: the number {shared.iloc[0]} is in both {headers['source']!r} and {headers['target']!r}. "
            f"Pass --kinds {first},{second} if those are two nodes, or --kinds {second},{second} if they are one."
        )


def _point_out_twins(what: str, names: Iterable[str]) -> None:
    """Names stay as typed, but `treats` beside `Treats.` is most likely a slip."""
    seen: dict[str, str] = {}
    for name in sorted(set(names)):
        if (twin := seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)) != name:
            notice(f"{twin!r} and {name!r} are loaded as two {what}. If they are one, spell them alike.")
