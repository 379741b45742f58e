"""The reports of the Comparative Toxicogenomics Database, whose header is a comment."""

import pandas as pd

from hetlink.loaders.readers.plain import edge_rows
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import ENDS, Contents, Rows
from hetlink.loaders.sheet import Sheet, folded
from hetlink.loaders.text_columns import as_text, constant

# For each column of identifiers, the kind and the column of names.
NODES = {
    "ChemicalID": ("Chemical", "ChemicalName"),
    "GeneID": ("Gene", "GeneSymbol"),
    "DiseaseID": ("Disease", "DiseaseName"),
    "PathwayID": ("Pathway", "PathwayName"),
    "GOTermID": ("GOTerm", "GOTermName"),
    "GOID": ("GOTerm", "GOName"),
}
RELATIONS = ("DirectEvidence", "InteractionActions")


def is_ctd_header(cells: list[str]) -> bool:
    names = set(map(folded, cells))
    return sum({folded(header), folded(name)} <= names for header, (_, name) in NODES.items()) == len(ENDS)


def read_ctd(sheet: Sheet, reading: Reading) -> Contents:
    usual = {"relation": next((header for header in RELATIONS if folded(header) in sheet.names), "")}
    edges = with_node_columns(sheet, reading, NODES, usual)
    relation = folded(reading.roles[sheet.file].get("relation", ""))
    if relation == folded("DirectEvidence"):
        inferred = (edges.frame.relation == "").to_numpy()
        edges = reading.leave_out(edges, inferred, "CTD only infers the edge, with no direct evidence")
    return Contents([_one_relation_each(edges) if relation in map(folded, RELATIONS) else edges])


def with_node_columns(sheet: Sheet, reading: Reading, nodes: dict[str, tuple[str, str]], usual: dict[str, str]) -> Rows:
    """The edges of a format in which the header of an end tells its kind and the column of its names.

    Unless the user chooses, the ends are the first two of `nodes` that the sheet has.
    """
    known = {folded(header): node for header, node in nodes.items() if folded(header) in sheet.names}
    usual = usual | dict(zip(ENDS, known, strict=False))
    ends = {end: known.get(folded(reading.columns.get(end, usual[end]))) for end in ENDS}
    edges = edge_rows(sheet, reading, usual | {f"{end}_name": found[1] for end, found in ends.items() if found})
    kinds = {f"{end}_default_kind": constant(found[0], len(edges.frame)) for end, found in ends.items() if found}
    return edges.assign(**kinds)


def _one_relation_each(edges: Rows) -> Rows:
    """A row of `marker/mechanism|therapeutic` states two edges."""
    cells = as_text(edges.frame.relation)
    parts = pd.Series(cells.categories).str.split("|").explode().astype("category").rename("relation")
    joined = pd.DataFrame({"code": cells.codes}).join(parts, on="code")
    return edges.having(edges.frame.iloc[joined.index].assign(relation=joined.relation.array))
