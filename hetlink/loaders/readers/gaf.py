"""GAF 2.0 to 2.2, the Gene Ontology's annotations of gene products."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from hetlink.errors import InputError
from hetlink.loaders.delimited import read_delimited
from hetlink.loaders.denials import NOT
from hetlink.loaders.kinds import camel_case
from hetlink.loaders.properties import split_lists
from hetlink.loaders.readers.plain import edge_rows
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import PROPERTY, Contents, Rows
from hetlink.loaders.sheet import Sheet
from hetlink.loaders.text_columns import distinct, matches, recode

FIELDS = """
    db object_id symbol qualifier go_id reference evidence with_from aspect description synonyms object_type taxon
    date assigned_by extension product_form
"""
REQUIRED_FIELDS = 15
NOT_ABOUT_THE_EDGE = ("db", "description", "synonyms", "object_type", "aspect")
# Each aspect's kind, and its relation where the qualifier names none, as before GAF 2.2.
ASPECTS = {
    "F": ("MolecularFunction", "enables"),
    "P": ("BiologicalProcess", "involved_in"),
    "C": ("CellularComponent", "located_in"),
}


def read_gaf(path: Path, reading: Reading) -> Contents:
    sheet = read_delimited(path, reading, delimiter="\t", comment="!")
    line, first = next(iter(sheet.head.items()))
    if sheet.cells.shape[1] < REQUIRED_FIELDS:
        raise InputError(f"{path}, line {line}: GAF has 17 cells separated by tabs, and this has {len(first)}.")
    has_header = first[8:9] in (["aspect"], ["Aspect"])  # some tools add one
    sheet = replace(sheet, header=FIELDS.split()[: sheet.cells.shape[1]], cells=sheet.cells.iloc[int(has_header) :])
    sheet = _with_plain_cells(sheet)
    usual = {"source": "object_id", "source_name": "symbol", "relation": "qualifier", "target": "go_id"}
    ignore = [sheet.header.index(name) for name in NOT_ABOUT_THE_EDGE]
    edges = edge_rows(sheet, reading, usual | {"source_kind": "", "target_kind": ""}, ignore=ignore)
    no_data = matches(sheet.column("evidence").loc[edges.frame.index], "ND")
    edges = reading.leave_out(edges, no_data, "the evidence is ND: no data")
    kinds = {aspect: kind for aspect, (kind, _) in ASPECTS.items()}
    aspects = sheet.column("aspect").loc[edges.frame.index]
    edges = edges.assign(target_default_kind=recode(aspects, lambda texts: texts.map(kinds).fillna("")))
    return Contents([edges], described=[_products(sheet, edges)])


def _products(sheet: Sheet, edges: Rows) -> Rows:
    """The gene products, which each of their rows describes."""
    frame = edges.frame
    about = {name: sheet.column(name).loc[frame.index] for name in ("object_type", "description", "synonyms")}
    rows = distinct(pd.DataFrame({"identifier": frame.source, "name": frame.get("source_name", ""), **about}))[1]
    rows = rows[rows.identifier != ""]
    kinds = rows.object_type.groupby(rows.identifier).transform("min").replace("", "gene_product").map(camel_case)
    properties = {"description": rows.description.astype("category"), "synonyms": split_lists(rows.synonyms, "|")}
    nodes = rows[["identifier", "name"]].assign(kind=kinds)
    return edges.having(nodes.assign(**{PROPERTY + name: values for name, values in properties.items()}))


def _with_plain_cells(sheet: Sheet) -> Sheet:
    """Identifiers as CURIEs, a relation in every qualifier, and ISO dates."""
    cells, position = sheet.cells.copy(), sheet.header.index

    codes, products = distinct(cells[[position("db"), position("object_id")]])
    curies = [f"{db}:{local}" if local else "" for db, local in products.to_numpy()]
    cells[position("object_id")] = pd.Categorical(curies)[codes]

    codes, qualifiers = distinct(cells[[position("qualifier"), position("aspect")]])
    relations = []
    for (qualifier, aspect), denied in zip(qualifiers.to_numpy(), matches(qualifiers.iloc[:, 0], NOT), strict=True):
        words = [word for word in qualifier.split("|") if word.upper() not in ("", "NOT")]
        relation = words[0] if words else ASPECTS.get(aspect, ("", ""))[1]
        relations.append(f"NOT|{relation}" if denied and relation else relation)
    cells[position("qualifier")] = pd.Categorical(relations)[codes]

    iso = r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"
    cells[position("date")] = recode(cells[position("date")], lambda dates: dates.str.replace(*iso, regex=True))
    return replace(sheet, cells=cells)
