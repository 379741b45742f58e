"""RDF files as a table of links between IRIs, and labels."""

import re
from array import array
from codecs import BOM_UTF8
from collections import defaultdict
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from hetlink.loaders import files
from hetlink.progress import notice

FORMATS = {
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".ttl": RdfFormat.TURTLE,
    ".n3": RdfFormat.N3,
    ".trig": RdfFormat.TRIG,
    ".rdf": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
}
_LABEL = NamedNode("http://www.w3.org/2000/01/rdf-schema#label")


def is_rdf(path: Path) -> bool:
    return files.plain_name(path).suffix in FORMATS


def local_name(iri: str) -> str:
    return re.split(r"[/#]", iri.rstrip("/#"))[-1]


def read_triples(path: Path) -> tuple[pd.DataFrame, dict[str, str]]:
    """The statements between IRIs (`source`, `relation`, `target`), and labels, in English if possible."""
    numbers: defaultdict[object, int] = defaultdict(count().__next__)
    codes = array("i")
    labels: dict[str, tuple[bool, str]] = {}
    blank, limit = 0, 3 * files.MAX_ROWS
    with files.open_bytes(path) as stream:
        if stream.peek(3).startswith(BOM_UTF8):
            stream.read(3)
        for quad in parse(stream, FORMATS[files.plain_name(path).suffix]):
            subject, value = quad.subject, quad.object
            if type(value) is NamedNode and type(subject) is NamedNode:
                codes.extend((numbers[subject], numbers[quad.predicate], numbers[value]))
                if len(codes) > limit:
                    files.check_length(path, len(codes) // 3)
            elif type(value) is not Literal:
                blank += 1
            elif quad.predicate == _LABEL and type(subject) is NamedNode:
                label = not (value.language or "en").startswith("en"), value.value.strip()
                labels[subject.value] = min(label, labels.get(subject.value, label))
    if blank:
        notice(f"{path.name}: left out {blank:,} statements about blank nodes.")
    iris = pd.Index([node.value for node in numbers], dtype=str)  # type: ignore[attr-defined]
    columns = zip(("source", "relation", "target"), np.asarray(codes).reshape(-1, 3).T, strict=True)
    triples = pd.DataFrame({role: pd.Categorical.from_codes(column, iris) for role, column in columns})
    return triples, {iri: text for iri, (_, text) in labels.items()}
