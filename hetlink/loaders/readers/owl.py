"""The graph that an RDF file states. Of an OWL ontology, that is its hierarchy and its restrictions."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from hetlink.loaders.kinds import DEFAULT_KIND, most_specific
from hetlink.loaders.properties import from_records
from hetlink.loaders.readers.obo import readable_relation
from hetlink.loaders.readers.rdf import OWL, RDF, RDFS, Statements, local_name, read_statements
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import ENDS, PROPERTY, Contents, Rows
from hetlink.loaders.text_columns import in_use, matches, recode

# Statements about a vocabulary, not about the things that it describes.
_SCHEMA = r"http://www\.w3\.org/.*#(?:type|domain|range|subPropertyOf|inverseOf|imports|versionIRI|isDefinedBy)"
# In an ontology, also its notes, credits and cross-references, and that two things differ.
_BOOKKEEPING = (
    r".*/oboInOwl#.*|.*/obo/(?:IAO|OMO)_\d+|https?://purl\.org/dc/.*|http://xmlns\.com/foaf/.*|.*#seeAlso"
    r"|http://www\.w3\.org/2002/07/owl#(?:disjointWith|differentFrom|complementOf|on[A-Z].*|.*ValuesFrom|hasValue)"
)
_NO_NODE = r"http://www\.w3\.org/2002/07/owl#(?:\w*Property|Ontology|Restriction|Axiom|DeprecatedClass)"
_RESTRICTION_STATEMENTS = 4  # subClassOf, type, onProperty and someValuesFrom
_DENIAL = ("sourceIndividual", "assertionProperty", "targetIndividual")


def read_rdf(path: Path, reading: Reading) -> Contents:
    found = read_statements(path)
    triples, labels = found.triples, found.best("name")
    typed = triples[triples.relation == RDF + "type"].drop_duplicates().astype(str)
    restrictions = _restrictions(found)
    is_ontology = bool(restrictions) or typed.target.isin([OWL + "Class", OWL + "Ontology"]).any()

    edges = Rows(triples.assign(denied=False), str(path), "").without(matches(triples.relation, _SCHEMA))
    symmetric = typed.source[typed.target == OWL + "SymmetricProperty"]
    edges = edges.assign(undirected=edges.frame.relation.isin(symmetric))
    denials = [[node[part] for part in _DENIAL] for node in found.blank_nodes.values() if node.keys() >= {*_DENIAL}]
    if restrictions or denials:
        implied = pd.DataFrame([*restrictions, *denials], columns=triples.columns, dtype=str)
        implied = implied.assign(denied=np.arange(len(implied)) >= len(restrictions), undirected=False)
        edges = edges.having(pd.concat([edges.frame, implied]).astype(dict.fromkeys(triples.columns, "category")))
    if is_ontology:
        edges = reading.leave_out(edges, _bookkeeping(edges.frame, typed, found), "the statement is bookkeeping")
    used = _RESTRICTION_STATEMENTS * (len(restrictions) + len(denials))
    reading.count("the statement is about a blank node", max(found.about_blank_nodes - used, 0))
    reading.count("the statement has a literal value", found.other_literals)

    iris = pd.concat([in_use(edges.frame[end]) for end in ENDS]).drop_duplicates().reset_index(drop=True)
    kinds = iris.map(most_specific(typed.set_index("source").target.map(local_name))).astype(object)
    nodes = pd.DataFrame({"identifier": iris, "kind": kinds.fillna("Class" if is_ontology else DEFAULT_KIND)})
    nodes["name"] = [labels.get(iri) or local_name(iri) for iri in iris]
    definitions, synonyms = found.best("definition"), found.texts["synonyms"]
    if definitions or synonyms:
        texts = [
            {"definition": definitions.get(iri), "synonyms": sorted({t for _, t in synonyms.get(iri, [])}) or None}
            for iri in iris
        ]
        nodes = nodes.join(from_records(texts).add_prefix(PROPERTY))
    types = _relation_types(in_use(edges.frame.relation), labels if is_ontology else {})
    edges = edges.assign(relation=recode(edges.frame.relation, lambda texts: texts.map(types).fillna("")))
    return Contents([edges], described=[edges.having(nodes)])


def _restrictions(found: Statements) -> list[list[str]]:
    """`gill subClassOf (part_of some body)` is the edge gill part_of body. `only` states no edge."""
    edges = []
    for child, parent in found.blank_parents:
        node = found.blank_nodes.get(parent, {})
        if "onProperty" in node and (target := node.get("someValuesFrom") or node.get("hasValue")):
            edges.append([child, node["onProperty"], target])
    return edges


def _bookkeeping(edges: pd.DataFrame, typed: pd.DataFrame, found: Statements) -> np.ndarray:
    deprecated = [iri for iri, text in found.best("deprecated").items() if text in ("true", "1")]
    no_nodes = [*typed.source[matches(typed.target, _NO_NODE)], *deprecated, OWL + "Thing", OWL + "Nothing"]
    notes = typed.source[(typed.target == OWL + "AnnotationProperty") & (typed.source != RDFS + "subClassOf")]
    unwanted = edges.relation.isin(notes) | edges.source.isin(no_nodes) | edges.target.isin(no_nodes)
    return unwanted.to_numpy() | matches(edges.relation, _BOOKKEEPING)


def _relation_types(predicates: pd.Series, labels: dict[str, str]) -> dict[str, str]:
    """Each predicate's short name. Two that would share one keep their IRIs."""
    names = {iri: readable_relation(local_name(iri), labels.get(iri, "")) for iri in predicates}
    uses = Counter(names.values())
    return {iri: name if uses[name] == 1 else iri for iri, name in names.items()}
