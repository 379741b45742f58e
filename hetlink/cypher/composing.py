"""Fills the slots of a saved query.

A slot is written `${name}`. Most name a file of `parts/`, which several queries share. The rest have a general form,
which runs anywhere, and a faster one for a known database: Neo4j 5 scans for whatever a query does not spell out.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from string import Template
from textwrap import indent
from typing import Any

from hetlink.cypher.templates import quote
from hetlink.schema import PREDICTED

NODE_PARAMETERS = ("node", "source", "target")
# A branch for each type makes counting a node's edges instant, but a query with hundreds of them plans for too long.
MOST_SPELLED_TYPES = 100

Slots = dict[str, str]


def compose(text: str, slots: Mapping[str, str]) -> str:
    """The text with its slots filled. A `$parameter` stays, unless `slots` has a value for it too."""
    lines = []
    for line in text.splitlines():
        template, margin = Template(line), line.removesuffix(line.lstrip())
        parts = {name: indent(_parts()[name], margin) for name in template.get_identifiers() if name in _parts()}
        filled = {name: compose(part, slots).lstrip() for name, part in parts.items()}
        lines.append(template.safe_substitute(filled | dict(slots)))
    return "\n".join(lines)


def general_slots(values: Mapping[str, Any] | None = None) -> Slots:
    """For Cypher that runs on any database. With `values` written in, it needs no parameters."""
    literals = {name: json.dumps(value) for name, value in (values or {}).items()}
    untyped = {"predicted_types": "", "known_types": "", "degree": _parts()["count_edges_of_type"].strip()}
    return literals | untyped | _node_slots("search_node", literals)


def node_id_slots() -> Slots:
    """For a query whose node parameters each map a graph's name to element ids."""
    return _node_slots("seek_node", {})


def type_slots(known: Sequence[str], predicted: Sequence[str]) -> Slots:
    """For graphs whose edges have only the types `known`, of which only `predicted` have predictions."""
    slots = {
        "predicted_types": ":" + "|".join(quote(PREDICTED + type_) for type_ in predicted or [""]),
        "known_types": ":" + "|".join(map(quote, predicted or [PREDICTED])),
    }
    if 0 < len(known) <= MOST_SPELLED_TYPES:
        branches = (f"WHEN {json.dumps(type_)} THEN COUNT {{ (inner)-[:{quote(type_)}]-() }}" for type_ in known)
        slots["degree"] = f"CASE type {' '.join(branches)} END"
    return slots


def _node_slots(part: str, literals: Slots) -> Slots:
    return {
        f"find_{name}": compose(_parts()[part], {"variable": name, "parameter": literals.get(name, f"${name}")})
        for name in NODE_PARAMETERS
    }


@cache
def _parts() -> dict[str, str]:
    return read_folder("parts")


def read_folder(name: str) -> dict[str, str]:
    """The text of each Cypher file in a folder of this package, by its name."""
    folder = files("hetlink.cypher") / name
    return {file.name.removesuffix(".cypher"): file.read_text(encoding="utf-8") for file in folder.iterdir()}
