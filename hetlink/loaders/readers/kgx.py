"""KGX, the Biolink exchange format, as TSV or JSON."""

from dataclasses import replace

from hetlink.loaders.kinds import choose_kinds
from hetlink.loaders.properties import split_lists
from hetlink.loaders.readers.plain import edge_rows, node_rows
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import ENDS, PROPERTY, Contents, Rows
from hetlink.loaders.sheet import Sheet, folded
from hetlink.loaders.text_columns import matches

_BIOLINK = ".*biolink:.*"
# Slots that hold several values, which TSV separates with |.
_LISTS = """
    synonym synonyms exact_synonym related_synonym broad_synonym narrow_synonym xref same_as provided_by publications
    has_evidence qualifiers aggregator_knowledge_source supporting_data_source equivalent_identifiers subsets
"""


def is_kgx_header(cells: list[str]) -> bool:
    names = set(map(folded, cells))
    return ({"subject", "object"} <= names and bool({"predicate", "edgelabel"} & names)) or {"id", "category"} <= names


def read_kgx(sheet: Sheet, reading: Reading) -> Contents:
    cells = sheet.cells.copy()
    for position, name in enumerate(sheet.header):
        if name in _LISTS.split() and cells[position].dtype == "category" and _is_biolink(sheet):
            cells[position] = split_lists(cells[position], "|")
    sheet = replace(sheet, cells=cells)
    if "subject" not in sheet.names:
        nodes = node_rows(sheet, reading)
        if PROPERTY + "synonyms" not in nodes.frame:
            nodes = nodes.having(nodes.frame.rename(columns={PROPERTY + "synonym": PROPERTY + "synonyms"}))
        return Contents(nodes=[with_one_category(nodes)])
    # Older KGX calls the predicate `edge_label`, beside a `relation` that refines it.
    edges = edge_rows(sheet, reading, {"relation": "predicate" if "predicate" in sheet.names else "edge_label"})
    if _is_biolink(sheet):  # an identifier is one node, whatever category an edge gives it
        edges = edges.having(edges.frame.rename(columns={f"{end}_kind": f"{end}_default_kind" for end in ENDS}))
    return Contents([edges])


def with_one_category(nodes: Rows) -> Rows:
    """Of several Biolink categories, the most specific is the kind."""
    return choose_kinds(nodes) if "kind" in nodes.frame and matches(nodes.frame.kind, _BIOLINK).any() else nodes


def _is_biolink(sheet: Sheet) -> bool:
    """A plain table may have the same headers."""
    names = [name for name in ("predicate", "edgelabel", "category") if name in sheet.names]
    return any(matches(sheet.column(name), _BIOLINK).any() for name in names)
