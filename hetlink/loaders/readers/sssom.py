"""SSSOM, a table of mappings between terms under a block of commented metadata."""

from hetlink.loaders.readers.plain import edge_rows
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import Contents
from hetlink.loaders.sheet import Sheet, folded
from hetlink.loaders.text_columns import matches

COLUMNS = {
    "source": "subject_id",
    "relation": "predicate_id",
    "target": "object_id",
    "source_name": "subject_label",
    "target_name": "object_label",
    "negated": "predicate_modifier",
    # `subject_type` tells classes from literals, and `subject_category` is free text that most rows lack.
    "source_kind": "",
    "target_kind": "",
}
NO_TERM = "sssom:NoTermFound|https://w3id.org/sssom/NoTermFound"


def is_sssom_header(cells: list[str]) -> bool:
    return {"subjectid", "predicateid", "objectid"} <= set(map(folded, cells))


def read_sssom(sheet: Sheet, reading: Reading) -> Contents:
    edges = edge_rows(sheet, reading, COLUMNS)
    unmapped = matches(edges.frame.source, NO_TERM) | matches(edges.frame.target, NO_TERM)
    return Contents([reading.leave_out(edges, unmapped, "no term was found to map to")])
