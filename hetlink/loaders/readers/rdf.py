"""RDF files as links between IRIs, with the labels and the OWL restrictions that go with them."""

import re
from array import array
from codecs import BOM_UTF8
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from hetlink.errors import InputError
from hetlink.loaders import files

FORMATS = {
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".ttl": RdfFormat.TURTLE,
    ".n3": RdfFormat.N3,
    ".trig": RdfFormat.TRIG,
    ".rdf": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
}
RDF, RDFS = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2000/01/rdf-schema#"
OWL, SKOS = "http://www.w3.org/2002/07/owl#", "http://www.w3.org/2004/02/skos/core#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
# The literals that are kept, and what each is.
_LITERALS = {
    RDFS + "label": "name",
    OWL + "deprecated": "deprecated",
    SKOS + "definition": "definition",
    "http://purl.obolibrary.org/obo/IAO_0000115": "definition",
    SKOS + "altLabel": "synonyms",
} | {f"{OBO_IN_OWL}has{scope}Synonym": "synonyms" for scope in ("Exact", "Broad", "Narrow", "Related")}
_SNIFF_BYTES = 1000


@dataclass
class Statements:
    """`texts` has, for each kind of literal and each IRI, its values, each with whether it is not English."""

    triples: pd.DataFrame = field(default_factory=pd.DataFrame)  # between IRIs: `source`, `relation`, `target`
    texts: dict[str, dict[str, list[tuple[bool, str]]]] = field(default_factory=lambda: defaultdict(dict))
    blank_nodes: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # predicate -> IRI
    blank_parents: list[tuple[str, str]] = field(default_factory=list)  # a class, and a blank node above it
    about_blank_nodes: int = 0
    other_literals: int = 0

    def best(self, what: str) -> dict[str, str]:
        """One text for each IRI, in English if possible."""
        return {iri: min(values)[1] for iri, values in self.texts[what].items()}


def is_rdf(path: Path) -> bool:
    return files.plain_name(path).suffix in FORMATS


def local_name(iri: str) -> str:
    return re.split(r"[/#]", iri.rstrip("/#"))[-1]


def read_statements(path: Path) -> Statements:
    numbers: defaultdict[object, int] = defaultdict(count().__next__)
    codes, found, limit = array("i"), Statements(), 3 * files.MAX_ROWS
    with files.open_bytes(path) as stream:
        if stream.peek(3).startswith(BOM_UTF8):
            stream.read(3)
        for quad in parse(stream, _syntax(path, stream.peek(_SNIFF_BYTES)[:_SNIFF_BYTES])):
            subject, value = quad.subject, quad.object
            if type(value) is NamedNode and type(subject) is NamedNode:
                codes.extend((numbers[subject], numbers[quad.predicate], numbers[value]))
                if len(codes) > limit:
                    files.check_length(path, len(codes) // 3)
            elif type(value) is Literal:
                if type(subject) is NamedNode and (what := _LITERALS.get(quad.predicate.value)):
                    text = not (value.language or "en").startswith("en"), value.value.strip()
                    found.texts[what].setdefault(subject.value, []).append(text)
                else:
                    found.other_literals += 1
            else:
                found.about_blank_nodes += 1
                predicate = quad.predicate.value
                if type(subject) is BlankNode and type(value) is NamedNode and predicate.startswith(OWL):
                    found.blank_nodes[subject.value][predicate.removeprefix(OWL)] = value.value
                elif type(subject) is NamedNode and type(value) is BlankNode and predicate == RDFS + "subClassOf":
                    found.blank_parents.append((subject.value, value.value))
    iris = pd.Index([node.value for node in numbers], dtype=str)  # type: ignore[attr-defined]
    columns = zip(("source", "relation", "target"), np.asarray(codes).reshape(-1, 3).T, strict=True)
    found.triples = pd.DataFrame({role: pd.Categorical.from_codes(column, iris) for role, column in columns})
    return found


def _syntax(path: Path, start: bytes) -> RdfFormat:
    """`.owl` names no one syntax."""
    suffix = files.plain_name(path).suffix
    if suffix in FORMATS and suffix != ".owl":
        return FORMATS[suffix]
    if re.search(rb"<Ontology\b|^(?:Prefix|Ontology)[(:]", start, re.MULTILINE):
        raise InputError(f"{path} is OWL in a syntax that is not RDF. Save it as RDF/XML or Turtle.")
    return RdfFormat.RDF_XML if re.match(rb"\s*<(?:[?!]|\w+:RDF)", start) else RdfFormat.TURTLE
