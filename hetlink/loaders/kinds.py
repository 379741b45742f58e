"""Each node's one kind, from its labels, its identifier or the edges that mention it."""

from collections import Counter
from collections.abc import Collection

import pandas as pd

from hetlink.errors import InputError
from hetlink.loaders.properties import split_lists
from hetlink.loaders.rows import ENDS, PROPERTY, Contents, Rows
from hetlink.loaders.text_columns import as_text, distinct

DEFAULT_KIND = "Node"
KIND_PREFIX = r"^[^:]+::"
# Labels that say next to nothing: the roots of OWL and Biolink, and Biolink's abstract and mixin classes.
_VAGUE = """
    Node Thing Resource Class NamedIndividual Entity NamedThing OntologyClass BiologicalEntity OrganismalEntity
    PhysicalEssence PhysicalEssenceOrOccurrent Occurrent ThingWithTaxon SubjectOfInvestigation GenomicEntity
    EpigenomicEntity GeneOrGeneProduct GeneOrGeneProductOrGeneFamily ChemicalOrDrugOrTreatment
    ChemicalEntityOrGeneOrGeneProduct ChemicalEntityOrProteinOrPolypeptide
"""
_VAGUE_KINDS = frozenset(_VAGUE.split())


def camel_case(words: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in words.replace("_", " ").split())


def most_specific(labels: pd.Series, preferred: Collection[str] = ()) -> pd.Series:
    """One label for each value of the index. Of several, the rarest: a class is rarer than its ancestors."""
    uses = Counter(labels.tolist())
    has_biolink = any(label.startswith("biolink:") for label in uses)

    def merit(label: str) -> tuple[bool, bool, bool, int, str]:
        is_vague = label.removeprefix("biolink:") in _VAGUE_KINDS or label.endswith("Mixin") or not label
        return is_vague, label not in preferred, has_biolink and not label.startswith("biolink:"), uses[label], label

    order = sorted(uses, key=merit)
    ranks = labels.map({label: rank for rank, label in enumerate(order)})
    return ranks.groupby(level=0).min().map(dict(enumerate(order)))


def choose_kinds(nodes: Rows, preferred: Collection[str] = ()) -> Rows:
    """Where `kind` lists labels as `A|B`, choose one, and keep them all as the property `labels`."""
    listed = pd.Series(as_text(nodes.frame.kind)).astype(str)
    if not listed.str.contains("|", regex=False).any():
        return nodes
    kinds = most_specific(listed.str.split("|").explode().str.strip(), preferred)
    return nodes.assign(kind=kinds.to_numpy(), **{PROPERTY + "labels": split_lists(listed, "|")})


def all_nodes(contents: Contents) -> list[Rows]:
    """The graph's nodes, each with a kind: those listed or, where no file lists them all, those mentioned."""
    listed = _identifiers(contents.nodes)
    parts = contents.nodes + [p.without(p.frame.identifier.isin(listed).to_numpy()) for p in contents.described]
    lacks_kinds = any("kind" not in part.frame for part in parts)
    mentioned = [_mentions(edges, end) for edges in contents.edges for end in ENDS if lacks_kinds or not contents.nodes]
    known = [part.frame for part in [*contents.nodes, *contents.described, *mentioned] if "kind" in part.frame]
    if not contents.nodes:
        described = _identifiers(contents.described)
        for part in mentioned:
            is_described = part.frame.identifier.isin(described).to_numpy() & ("kind" not in part.frame)
            parts.append(part.without(is_described))
    kindless = [part for part in parts if "kind" not in part.frame]
    if not kindless:
        return parts
    kinds = _kinds_of(_identifiers(kindless), known, mentioned)
    for part in contents.described:  # an ontology's terms are of one kind, if other files give it to some of them
        is_term = kinds.index.isin(part.frame.identifier) if "kind" not in part.frame else []
        if any(is_term) and len(given := set(kinds[is_term].unique()) - {DEFAULT_KIND}) == 1:
            kinds[is_term] = given.pop()
    return [part if "kind" in part.frame else part.having(_with_kinds(part.frame, kinds)) for part in parts]


def _identifiers(parts: list[Rows]) -> pd.Series:
    columns = [part.frame.identifier.astype(str) for part in parts]
    return pd.concat(columns, ignore_index=True).drop_duplicates() if columns else pd.Series([], dtype=str)


def _mentions(edges: Rows, end: str) -> Rows:
    """The nodes at one end of the edges."""
    frame = edges.frame
    if ("source_kind" in frame) != ("target_kind" in frame):
        given = "source_kind" if "source_kind" in frame else "target_kind"
        raise InputError(
            f"{edges.file} gives the kind of only one end. It needs source_kind and target_kind, "
            f"or else --column {given}= to use neither."
        )
    roles = {end: "identifier"} | {f"{end}_{role}": role for role in ("kind", "default_kind", "name", "space")}
    nodes = distinct(frame.filter(roles))[1].rename(columns=roles)
    return edges.having(nodes.assign(kind=nodes.space) if "space" in nodes and "kind" not in nodes else nodes)


def _kinds_of(identifiers: pd.Series, known: list[pd.DataFrame], mentioned: list[Rows]) -> pd.Series:
    """Kinds by identifier: as another file states, or else as a format implies, or else from a prefix."""
    prefixed = identifiers.str.contains(KIND_PREFIX)
    kinds = pd.Series(DEFAULT_KIND, identifiers.index)
    if 2 * prefixed.sum() > len(prefixed):  # the `Gene` of `Gene::2157`
        kinds = identifiers.str.replace(r"::.*", "", regex=True).where(prefixed, DEFAULT_KIND)
    kinds = kinds.set_axis(identifiers).rename("kind")
    implied = [part.frame.set_index("identifier").default_kind for part in mentioned if "default_kind" in part.frame]
    if implied and len(labels := pd.concat(implied).str.split("|").explode().loc[lambda texts: texts != ""]):
        kinds.update(most_specific(labels))
    if not known:
        return kinds
    stated = pd.concat([frame[["identifier", "kind"]].astype(str) for frame in known]).drop_duplicates()
    return pd.concat([stated.set_index("identifier").kind, kinds[~kinds.index.isin(stated.identifier)]])


def _with_kinds(nodes: pd.DataFrame, kinds: pd.Series) -> pd.DataFrame:
    return nodes.astype({"identifier": str}).join(kinds, on="identifier")
