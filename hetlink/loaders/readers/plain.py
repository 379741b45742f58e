"""A plain table of edges or nodes, with a header or without. Formats that are tables build on it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from hetlink.errors import InputError
from hetlink.loaders.columns import (
    EDGE_ROLES,
    NODE_ROLES,
    Header,
    NotHeader,
    column_option,
    edge_columns,
    is_numbered,
    node_columns,
)
from hetlink.loaders.delimited import read_delimited
from hetlink.loaders.denials import find_denial_columns, is_yes_or_no
from hetlink.loaders.properties import NUMBER
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import ENDS, Rows
from hetlink.loaders.sheet import Sheet, folded
from hetlink.loaders.text_columns import in_use, matches

TRIPLE = {"source": "1", "relation": "2", "target": "3"}
PAIR = {"source": "1", "target": "2"}
CELLS_QUOTED = 30
NODES_IN_THE_MIDDLE = 0.2  # the share of a column's values that, also being sources, show it to hold nodes
_COMPARISON = r"'?(?:[<>]=?|<<|>>|[-=~≤≥])?'?"  # as before a measured value in DrugCentral and ChEMBL
_MAY_BE_RELATION = r"(?<!cor)relat|predicate|type"

Chooser = Callable[[list[str], Mapping[str, str]], Header]


def given_columns(reading: Reading, roles: Sequence[str]) -> dict[str, str]:
    return {role: header for role, header in reading.columns.items() if role in roles}


def header_fit(choose: Chooser, given: Mapping[str, str]) -> Callable[[list[str]], int]:
    """How many of a row's cells would have a role if it were the header."""
    named = {role: header for role, header in given.items() if not header.isdecimal()}

    def fit(cells: list[str]) -> int:
        try:
            return len(set(choose(cells, named if is_numbered(given) else given).roles.values()))
        except NotHeader:
            return 0
        except InputError:  # a header, but one that raises a question
            return len(ENDS)

    return fit


def read_edge_table(sheet: Sheet, reading: Reading) -> Rows:
    given = given_columns(reading, EDGE_ROLES)
    if reading.format == "triples":
        return edge_rows(sheet, reading, TRIPLE if sheet.cells.shape[1] > 2 else PAIR)
    if headed := sheet.find_header(header_fit(edge_columns, given)):
        return edge_rows(headed, reading, ask=True)
    if is_numbered(given) and all(given.get(end) for end in ENDS):
        return edge_rows(with_any_header(sheet, [int(given[end]) - 1 for end in ENDS]), reading)
    if not any(given.values()) and not sheet.header and (layout := headerless_layout(sheet, reading)):
        return edge_rows(sheet.starting_at(sheet.first_full_row()) if sheet.head else sheet, reading, layout)
    raise no_header(sheet, edge_columns, given)


def read_node_table(sheet: Sheet, reading: Reading) -> Rows:
    given = given_columns(reading, NODE_ROLES)
    if is_numbered(given) and given.get("id"):
        return node_rows(with_any_header(sheet, [int(given["id"]) - 1]), reading)
    if headed := sheet.find_header(header_fit(node_columns, given)):
        return node_rows(headed, reading, ask=True)
    raise no_header(sheet, node_columns, given)


def edge_rows(
    sheet: Sheet, reading: Reading, usual: Mapping[str, str] = {}, *, ask: bool = False, ignore: Sequence[int] = ()
) -> Rows:
    """The edges of a sheet. `usual` has a format's own columns; with `ask`, a doubtful column stops the load."""
    with _quoting_header(sheet):
        header = edge_columns(_header_cells(sheet), _present(sheet, usual) | given_columns(reading, EDGE_ROLES))
        if "relation" in header.roles and "relation" not in header.given:
            _check_relation(sheet, header)
        if doubtful := find_denial_columns(sheet, header):
            raise InputError(
                f"the column {doubtful!r} says yes and no, so it may mark non-edges. "
                f"Pass {column_option('label', doubtful)} if its 0 or no does, {column_option('negated', doubtful)} "
                "if its 1, yes or NOT does, or --column label= if every row is an edge"
            )
        header.fill("relation", [["label"]])
        if ask and not reading.relation:
            header.refuse_guess("relation", _MAY_BE_RELATION)
    # A qualifier says more than NOT, so it is kept as a property too.
    keep = [p for role, p in header.roles.items() if role == "negated" and "qualifier" in header.names[p]]
    return sheet.rows(header.roles, reading, ignore=ignore, keep=keep)


def node_rows(
    sheet: Sheet, reading: Reading, usual: Mapping[str, str] = {}, *, ask: bool = False, ignore: Sequence[int] = ()
) -> Rows:
    with _quoting_header(sheet):
        header = node_columns(_header_cells(sheet), _present(sheet, usual) | given_columns(reading, NODE_ROLES))
        if ask:
            header.refuse_guess("kind", r"kind|type|categor|class|group")
            header.refuse_guess("name", r"name")
    rows = sheet.rows(header.roles, reading, ignore=ignore)
    return rows.having(rows.frame.rename(columns={"id": "identifier"}))


def with_any_header(sheet: Sheet, node_positions: Sequence[int]) -> Sheet:
    """A sheet whose columns are known by position, without its titles and under its header if it has one."""
    if sheet.header or not sheet.head:
        return sheet
    line = sheet.first_full_row()
    if sheet.reads_as_header(line, node_positions):
        return sheet.headed_by(line)
    return replace(sheet.starting_at(line), header=sheet.commented * (sheet.delimiter != " "))


def headerless_layout(sheet: Sheet, reading: Reading) -> dict[str, str] | None:
    """The columns of a list of pairs or of triples, if the cells show that the sheet is one."""
    width = max((p + 1 for p in range(sheet.width) if (sheet.text(p) != "").any()), default=0)
    if width not in (2, 3):
        return None
    is_certain = reading.found_triples
    if sheet.head:
        line = sheet.first_full_row()
        cells = sheet.head[line]
        is_certain |= all("::" in cell for cell in cells[: width : width - 1])  # DRKG
        is_certain |= any(folded(cell) in reading.verbs for cell in cells[1 : width - 1])
        if not (is_certain or sheet.reads_as_data(line, range(width))) or sheet.reads_as_header(line, [0, width - 1]):
            return None
    if width == 2:
        return PAIR
    if not _has_relation_in_the_middle(sheet, is_certain):
        return None
    reading.found_triples = True
    return TRIPLE


def _has_relation_in_the_middle(sheet: Sheet, is_certain: bool) -> bool:
    """Three columns may as well be a source, a target and a relation or a weight."""
    first, middle, last = (in_use(sheet.text(position)).loc[lambda texts: texts != ""] for position in range(3))
    ends_in_number = matches(last, NUMBER).all() and not matches(first, NUMBER).all()
    holds_nodes = middle.isin(first).mean() > NODES_IN_THE_MIDDLE or len(last) < len(middle)
    return is_certain or not (ends_in_number or holds_nodes or is_yes_or_no(sheet.text(2)))


def no_header(sheet: Sheet, choose: Chooser, given: Mapping[str, str]) -> InputError:
    """The error for a sheet without the columns that are needed. It quotes the likeliest header."""
    place, cells = sheet.file, sheet.header
    if sheet.head and not cells:
        line = sheet.first_full_row()
        if sheet.commented and sheet.reads_as_data(line, range(len(sheet.commented))):
            cells = sheet.commented
        else:
            place, cells = f"{sheet.file}, {sheet.unit} {line}", sheet.head[line]
    try:
        choose(cells, given)
        cause = "the header follows rows of data. Move it to the top"
    except InputError as error:
        cause = str(error)
    return NotHeader(f"{place}: {cause}. Its cells are {cells[:CELLS_QUOTED]}.")


def _check_relation(sheet: Sheet, header: Header) -> None:
    """A column that is called `relation` may hold something else."""
    column, label = sheet.text(header.roles["relation"]), sheet.label(header.roles["relation"])
    insist = f"{column_option('relation', label)} if it does hold relations"
    if matches(column, _COMPARISON).all() and matches(column, ".*[<=>].*").any():
        others = [header.cells[p] for p in header.free([n for n in header.names if re.search(_MAY_BE_RELATION, n)])]
        raise InputError(
            f"the column {label!r} holds comparison signs, not relations. Name another, as in "
            f"{column_option('relation', [*others, 'HEADER'][0])}, or pass --column relation= for none"
        )
    if is_yes_or_no(column):
        raise InputError(
            f"the column {label!r} says yes and no, so it may mark non-edges. "
            f"Pass {column_option('label', label)} if its 0 or no does, or {insist}"
        )


def _header_cells(sheet: Sheet) -> list[str]:
    return sheet.header or [""] * sheet.cells.shape[1]


def _present(sheet: Sheet, usual: Mapping[str, str]) -> dict[str, str]:
    return {role: cell for role, cell in usual.items() if not cell or cell.isdecimal() or folded(cell) in sheet.names}


@contextmanager
def _quoting_header(sheet: Sheet) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        lines = [line for line, cells in sheet.head.items() if cells == sheet.header]
        place = f"{sheet.file}, {sheet.unit} {lines[0]}" if lines else sheet.file
        header = f" The header is {sheet.header[:CELLS_QUOTED]}." * bool(sheet.header)
        raise InputError(f"{place}: {error}.{header}") from error


def named_columns(path: Path, reading: Reading, **headers: str) -> Rows:
    """Only these columns, each by its role, from a table that must have them."""
    sheet = read_delimited(path, reading)
    if not (headed := sheet.find_header(header_fit(Header, headers))):
        raise no_header(sheet, Header, headers)
    return headed.rows(Header(headed.header, headers).roles, reading, ignore=range(len(headed.header)))
