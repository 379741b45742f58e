"""Neo4j's own CSV: the input of `neo4j-admin import`, as BioCypher also writes it, and the export of APOC."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hetlink.errors import InputError
from hetlink.loaders.delimited import find_delimiter, opening, read_delimited
from hetlink.loaders.files import series_name
from hetlink.loaders.kinds import DEFAULT_KIND, choose_kinds
from hetlink.loaders.properties import MISSING, arrow_column, split_lists
from hetlink.loaders.readers.plain import edge_rows, node_rows
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import ENDS, Contents, Rows
from hetlink.loaders.sheet import Sheet
from hetlink.loaders.text_columns import constant, in_use, matches, recode

# A field of the header: name:type[](ID space){options}
_FIELD = re.compile(r"(.*?):(\w+)(\[\])?(?:\(([^)]*)\))?(?:\{(.*)\})?(?:\(([^)]*)\))?")
_ADMIN_HEADER = re.compile(r":(?:START_ID|END_ID|ID)(?:[({,;|\t\"'\r\n]|$)")
_INTEGERS, _FLOATS = ("int", "long", "short", "byte"), ("float", "double")
_TYPES = dict.fromkeys(_INTEGERS, pa.int64()) | dict.fromkeys(_FLOATS, pa.float64()) | {"boolean": pa.bool_()}
_TOLD_FROM_TEXT = ("date", "datetime", "localdatetime")
_APOC = {"_id": "id", "_labels": "label", "_start": "start_id", "_end": "end_id", "_type": "type"}


class Field(NamedTuple):
    name: str
    type: str = ""
    is_array: bool = False
    space: str = ""
    options: str = ""


def is_admin_header(cells: list[str]) -> bool:
    types = {_field(cell).type for cell in cells if _ADMIN_HEADER.search(cell)}
    return {"start_id", "end_id"} <= types or "id" in types


def is_apoc_header(cells: list[str]) -> bool:
    names = {_field(cell).name.lower() for cell in cells}
    return {"_id", "_labels"} <= names or {"_start", "_end", "_type"} <= names


def has_admin_header(path: Path, encoding: str) -> bool:
    lines = opening(path, encoding)[1]
    return bool(lines) and is_admin_header(re.split(r"[\t,;|]", re.sub("[\"'\r\n]", "", lines[0])))


def read_admin_file(path: Path, header_file: Path, reading: Reading) -> Contents:
    """A file that starts with its header, or a part whose header is a file of its own."""
    delimiter = find_delimiter(header_file, opening(header_file, reading.encoding)[1][:1])
    lines = opening(path, reading.encoding)[1]
    if not lines:
        return Contents()
    # BioCypher quotes with ' and separates the elements of an array with |.
    quoted = Counter(mark for line in lines for mark in re.findall(rf"(?:^|[{delimiter}])([\"'])", line))
    quote = "'" if quoted["'"] > quoted['"'] else '"'
    sheet = read_delimited(path, reading, delimiter=delimiter, quote=quote)
    header = next(iter((sheet if path == header_file else read_delimited(header_file, reading)).head.values()))
    line = next(iter(sheet.head))
    sheet = sheet.headed_by(line) if sheet.head[line] == header else replace(sheet, header=header)
    padding = {position: constant("", len(sheet.cells)) for position in range(sheet.cells.shape[1], len(header))}
    sheet = replace(sheet, cells=pd.DataFrame({**sheet.cells, **padding}))
    return read_admin(sheet, reading, "|" if quote == "'" or delimiter == ";" else ";")


def read_admin(sheet: Sheet, reading: Reading, array_delimiter: str = ";") -> Contents:
    fields = [_field(cell) for cell in sheet.header]
    # `neo4j-admin` takes a missing label or type from its command line. The file's name stands in for that.
    series = series_name(Path(sheet.file))
    sheet = _typed(sheet, fields, array_delimiter, untyped=pa.string())
    if not _positions(fields, "start_id"):
        return Contents(nodes=[_nodes(sheet, fields, reading, series)])
    edges = _edges(sheet, fields, reading)
    if "relation" not in edges.frame and not reading.relation:
        edges = edges.assign(relation=constant(series, len(edges.frame)))
    return Contents([edges])


def read_apoc(sheet: Sheet, reading: Reading) -> Contents:
    """One table of nodes and then relationships. `_id` joins them, and is the identifier unless a property is."""
    fields = [field._replace(type=_APOC.get(field.name.lower(), field.type)) for field in map(_field, sheet.header)]
    is_edge = np.zeros(len(sheet.cells), bool)
    for position in _positions(fields, "start_id") + _positions(fields, "end_id"):
        is_edge |= (sheet.text(position) != "").to_numpy()
    sheet, contents = _typed(sheet, fields, ";", untyped=None), Contents()
    if not is_edge.all():
        nodes, node_fields = _part(sheet, fields, ~is_edge, ("id", "label"))
        contents.nodes.append(_nodes(nodes, node_fields, reading, DEFAULT_KIND, nodes.identifying_columns()))
    if is_edge.any():
        contents.edges.append(_edges(*_part(sheet, fields, is_edge, ("start_id", "end_id", "type")), reading))
    return contents


def label_kinds(nodes: Rows, names: Sequence[str] = ()) -> Rows:
    """A kind from labels such as `A;B` or `:A:B`: one of `names`, or one that some node has alone, or the rarest."""

    def listed(texts: pd.Series) -> pd.Series:
        by_colon = texts.str[1:].str.replace(":", "|")
        return texts.str.replace(";", "|").mask(texts.str.startswith(":"), by_colon)

    nodes = nodes.assign(kind=recode(nodes.frame.kind, listed))
    sets = [set(labels.split("|")) for labels in in_use(nodes.frame.kind)] or [set()]
    alone = {min(labels) for labels in sets if len(labels) == 1} - set.intersection(*sets)
    return choose_kinds(nodes, set(names) & set.union(*sets) or alone)


def _field(cell: str) -> Field:
    if not (match := _FIELD.fullmatch(cell)):
        return Field(cell)
    name, type_, array, space, options, later_space = match.groups(default="")
    return Field(name, type_.casefold(), bool(array), space or later_space, options)


def _positions(fields: list[Field], type_: str) -> list[int]:
    return [position for position, field in enumerate(fields) if field.type == type_]


def _part(sheet: Sheet, fields: list[Field], rows: np.ndarray, types: Sequence[str]) -> tuple[Sheet, list[Field]]:
    """Some rows, with the columns of these types and the others that they fill."""
    positions = [p for p, field in enumerate(fields) if field.type in types or (sheet.text(p)[rows] != "").any()]
    cells = sheet.cells.loc[rows, positions].set_axis(range(len(positions)), axis=1)
    return replace(sheet, cells=cells, header=[sheet.header[p] for p in positions]), [fields[p] for p in positions]


def _nodes(sheet: Sheet, fields: list[Field], reading: Reading, series: str, identifier: Sequence[int] = ()) -> Rows:
    keys, labels = _positions(fields, "id"), _positions(fields, "label")
    if len(keys) != 1:
        raise InputError(f"{sheet.file} has {len(keys)} :ID columns, and hetlink reads one: {sheet.header}.")
    key = fields[keys[0]]
    cells = sheet.cells.copy()
    for position in labels[1:]:
        joined = cells[labels[0]].astype(str) + ";" + cells[position].astype(str)
        cells[labels[0]] = joined.str.strip(";").astype("category")
    usual = {"id": str([*identifier, keys[0]][0] + 1)} | ({"kind": str(labels[0] + 1)} if labels else {})
    if key.name == "name":
        usual["name"] = usual["id"]
    ignore = keys + labels + _positions(fields, "ignore")
    nodes = node_rows(replace(sheet, cells=cells), reading, usual, ignore=ignore)
    nodes = nodes.assign(key=sheet.text(keys[0]).loc[nodes.frame.index].array, space=key.space)
    option = re.search(r"label:\s*['\"]?(\w+)", key.options)
    unlabelled = option[1] if option else key.space or series
    kinds = nodes.frame.kind if "kind" in nodes.frame else pd.Series(constant("", len(nodes.frame)))
    nodes = nodes.assign(kind=recode(kinds, lambda texts: texts.replace("", unlabelled)))
    return label_kinds(nodes, [series, key.space])


def _edges(sheet: Sheet, fields: list[Field], reading: Reading) -> Rows:
    columns = {"source": "start_id", "target": "end_id", "relation": "type"}
    usual = {role: str(p + 1) for role, type_ in columns.items() for p in _positions(fields, type_)}
    no_kinds = {f"{end}_{role}": "" for end in ENDS for role in ("kind", "name")}
    edges = edge_rows(sheet, reading, usual | no_kinds, ignore=_positions(fields, "ignore"))
    spaces = {f"{end}_space": fields[int(usual[end]) - 1].space for end in ENDS}
    return edges.assign(**{role: constant(space, len(edges.frame)) for role, space in spaces.items() if space})


def _typed(sheet: Sheet, fields: list[Field], array_delimiter: str, untyped: pa.DataType | None) -> Sheet:
    """Each property under its bare name and in its declared type."""
    cells, header = sheet.cells.copy(), list(sheet.header)
    for position, field in enumerate(fields):
        if field.type in ("id", "start_id", "end_id", "label", "type", "ignore"):
            continue
        header[position] = field.name
        type_ = _TYPES.get(field.type, pa.string() if field.type else untyped)
        if type_ is None or cells[position].dtype != "category" or field.type in _TOLD_FROM_TEXT:
            continue
        if field.is_array:
            values, type_ = pa.array(split_lists(cells[position], array_delimiter)), pa.list_(type_)
        else:
            values = pa.array(cells[position].astype(str))
            values = pc.if_else(matches(cells[position], "" if type_ == pa.string() else MISSING), None, values)
        try:
            cells[position] = arrow_column(values.cast(type_))
        except pa.ArrowInvalid as error:
            raise InputError(
                f"{sheet.file}: the column {sheet.header[position]!r} has another type: {error}."
            ) from error
    return replace(sheet, cells=cells, header=header)
