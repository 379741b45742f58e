"""OBO ontologies, versions 1.2 and 1.4.

`fastobo` refuses a whole file for one loose cross-reference, as older releases of the Disease Ontology have.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from hetlink.errors import InputError
from hetlink.loaders.files import text_lines
from hetlink.loaders.kinds import camel_case
from hetlink.loaders.properties import from_records
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import PROPERTY, Contents, Rows

IS_A = "is_a"
OPAQUE_ID = r"[A-Za-z]+[:_]\d+"  # such as RO:0002202, whose name says more
# A value ends at a comment or at trailing {modifiers}, unless their marks are escaped.
_TRAILER = re.compile(r"(\s+\{[^{}]*=[^{}]*\})?(\s+!.*)?$")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}
# These modifiers make a relationship hold only in some context, or of no instance.
_QUALIFIED = re.compile(r'\{.*\b(?:gci_relation=|all_only="?true|(?:max_?)?[cC]ardinality="?0\b)')
_TAGS = {"id", "name", "namespace", "def", "synonym", "is_obsolete", IS_A, "relationship", "is_metadata_tag"}

Stanza = dict[str, list[tuple[int, str]]]  # each tag's lines and values


def read_obo(path: Path, reading: Reading) -> Contents:
    """The terms that are not obsolete, with their `is_a` and `relationship` lines as edges."""
    stanzas = list(_stanzas(path, reading.encoding))
    terms = {line: stanza for type_, line, stanza in stanzas if type_ == "[Term]"}
    if not terms:
        raise InputError(f"{path} has no [Term] stanza, so it is not an OBO ontology.")
    typedefs = {_first(stanza, "id"): stanza for type_, _, stanza in stanzas if type_ == "[Typedef]"}
    obsolete = {_first(term, "id") for term in terms.values() if _first(term, "is_obsolete") == "true"}
    reading.count("the term is obsolete", len(obsolete))
    live = {line: term for line, term in terms.items() if _first(term, "id") not in obsolete}

    links = {}
    for term in live.values():
        for line, value in [*((n, f"{IS_A} {v}") for n, v in term[IS_A]), *term["relationship"]]:
            relation, target = [*_plain(value).split(), "", ""][:2]
            typedef = typedefs.get(relation, defaultdict(list))
            if _QUALIFIED.search(value) or _first(typedef, "is_metadata_tag") == "true" or target in obsolete:
                reading.count("the line is a note, has a condition or leads to an obsolete term", 1)
            else:
                links[line] = _first(term, "id"), readable_relation(relation, _first(typedef, "name")), target
    edges = pd.DataFrame(links.values(), list(links), ["source", "relation", "target"], dtype=str)

    names = {"identifier": "id", "name": "name", "kind": "namespace"}
    nodes = pd.DataFrame(
        {role: [_first(term, tag) for term in live.values()] for role, tag in names.items()}, dtype=str
    )
    # Namespaces are kinds where they divide the terms, as in the Gene Ontology.
    if (nodes.kind != "").all() and nodes.kind.nunique() > 1:
        nodes["kind"] = nodes.kind.map(camel_case)
    else:
        del nodes["kind"]
    texts = [
        {"definition": next(_quoted(t, "def"), None), "synonyms": [*_quoted(t, "synonym")] or None}
        for t in live.values()
    ]
    nodes = nodes.join(from_records(texts).add_prefix(PROPERTY)).set_axis(list(live))
    return Contents([Rows(edges, str(path))], described=[Rows(nodes, str(path))])


def read_hierarchy(path: Path, reading: Reading) -> tuple[Rows, Rows]:
    """Only the terms' `identifier` and `name`, and the `is_a` edges."""
    contents = read_obo(path, Reading(encoding=reading.encoding))
    (terms,), (edges,) = contents.described, contents.edges
    return terms.having(terms.frame[["identifier", "name"]]), edges.without((edges.frame.relation != IS_A).to_numpy())


def readable_relation(identifier: str, label: str) -> str:
    """`part_of` for the relation BFO:0000050 with the label "part of"."""
    return label.replace(" ", "_") if label and re.fullmatch(OPAQUE_ID, identifier) else identifier


def _stanzas(path: Path, encoding: str) -> Iterator[tuple[str, int, Stanza]]:
    """Each stanza's type, first line and tags. The tags are filled in as the file is read."""
    stanza: Stanza = defaultdict(list)
    for number, line in enumerate(text_lines(path, encoding), 1):
        tag, _, value = line.strip().partition(":")
        if tag in _TAGS:
            stanza[tag].append((number, value.strip()))
        elif tag.startswith("["):
            stanza = defaultdict(list)
            yield tag.split()[0], number, stanza


def _first(stanza: Stanza, tag: str) -> str:
    return _plain(stanza[tag][0][1]) if tag in stanza and stanza[tag] else ""


def _plain(value: str) -> str:
    return _unescaped(_TRAILER.sub("", value, count=1) if "!" in value or "{" in value else value)


def _quoted(stanza: Stanza, tag: str) -> Iterator[str]:
    return (_unescaped(match[1]) for _, value in stanza[tag] if (match := _QUOTED.match(value)))


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text) if "\\" in text else text
