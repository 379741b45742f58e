"""Which column of a user's table plays which role."""

import re
import shlex
from collections.abc import Iterable, Mapping

from hetlink.errors import InputError, near_matches
from hetlink.loaders.rows import ENDS
from hetlink.loaders.sheet import folded

EDGE_ROLES = (*ENDS, "relation", "source_kind", "target_kind", "source_name", "target_name", "label", "negated")
NODE_ROLES = ("id", "name", "kind")

# Headers are compared folded: `Source ID`, `source_id` and `:SOURCE_ID` are all "sourceid".
END_STEMS = [
    ("source", "target"),
    ("subject", "object"),
    ("head", "tail"),
    ("from", "to"),
    ("start", "end"),
    ("src", "dst"),
    ("x", "y"),
    ("node1", "node2"),
]
_RARER_STEMS = [("sourcenode", "targetnode"), ("fromnode", "tonode"), ("h", "t")] + [
    (stem + first, stem + second)
    for stem in ("node", "entity", "protein", "gene", "drug", "participant", "interactor", "id")
    for first, second in ("12", "ab")
]
_KIND = ["kind", "type", "category"]
# For each role, groups of headers. A later group counts only if no header of an earlier one is there.
_RELATION = [
    ["predicate"],  # KGX also has `relation` and `type`
    ["relation", "relationship", "metaedge", "rel", "relationtype", "relationshiptype", "reltype", "edgetype"],
    ["type", "interaction", "edge", "edgelabel", "kind", "verb", "interactiontype"],
    ["r"],
]
_NODE = {
    "id": [["id", "identifier", "nodeid"], ["curie", "node"]],
    "name": [["name", "nodename"], ["symbol", "title"]],
    "kind": [["category"], ["kind", "type", "nodekind", "nodetype", "entitytype"], ["labels"]],
}


class NotHeader(InputError):
    """A row lacks the columns that are needed."""


def check_roles(columns: Mapping[str, str]) -> None:
    roles = EDGE_ROLES + NODE_ROLES
    for role in columns:
        if role not in roles:
            hint = near_matches(role, roles)
            raise InputError(f"Unknown column role {role!r}.{hint} The roles are: {', '.join(roles)}.")


def column_option(role: str, header: str) -> str:
    """The option that gives a column a role, ready to paste."""
    return "--column " + shlex.quote(f"{role}={header}")


def is_numbered(given: Mapping[str, str]) -> bool:
    """Whether columns are given by number alone, so that the file needs no header."""
    return any(given.values()) and all(header.isdecimal() for header in given.values() if header)


def end_columns(cells: list[str], given: Mapping[str, str]) -> "Header":
    header = Header(cells, given)
    if not set(ENDS) <= header.roles.keys():
        pairs = (
            header.pairs(END_STEMS, "", "id", "identifier")
            or header.pairs(END_STEMS, "index", "name")
            or header.pairs(_RARER_STEMS, "", "id")
        )
        if len(pairs) > 1 and header.lacks("source") and header.lacks("target"):
            options = " ".join(
                column_option(e, cells[header.names.index(n)]) for e, n in zip(ENDS, pairs[0], strict=True)
            )
            raise InputError(f"several pairs of columns may be the ends of an edge. Choose one, as in {options}")
        for side, end in enumerate(ENDS):
            header.fill(end, [[pair[side] for pair in pairs or END_STEMS]])
    if not set(ENDS) <= header.roles.keys():
        raise NotHeader(
            "found no header with a source and a target column. Name them with --column source=HEADER "
            "--column target=HEADER --column relation=HEADER, or with numbers from 1 if there is no header"
        )
    if header.roles["source"] == header.roles["target"]:
        raise InputError("the source and the target cannot be one column")
    return header


def edge_columns(cells: list[str], given: Mapping[str, str]) -> "Header":
    header = end_columns(cells, given)
    for side, end in enumerate(ENDS):
        own = header.names[header.roles[end]].removesuffix("id")
        stems = [stem for stem in (own, *(pair[side] for pair in END_STEMS)) if stem]
        header.fill(f"{end}_kind", [[stem + suffix for suffix in _KIND] for stem in stems])
        header.fill(f"{end}_name", [[stem + "name"] for stem in stems])
    header.fill("relation", _RELATION if header.names[header.roles["source"]] == "h" else _RELATION[:-1])
    return header


def node_columns(cells: list[str], given: Mapping[str, str]) -> "Header":
    header = Header(cells, given)
    for role, groups in _NODE.items():
        header.fill(role, groups)
    if "id" not in header.roles:
        if "name" not in header.roles:
            raise NotHeader("found no header with an id column. Name it with --column id=HEADER")
        header.refuse_guess("id", r"id$")
        header.roles["id"] = header.roles["name"]
    if header.free(["label"]):
        missing = [role for role in ("kind", "name") if header.lacks(role)]
        if len(missing) == 2:
            raise InputError("'label' may hold names or kinds. Pass --column name=label or --column kind=label")
        for role in missing:
            header.fill(role, [["label"]])
    return header


class Header:
    """A row that may be the header, and the roles given to its columns so far. Its cells may all be empty."""

    def __init__(self, cells: list[str], given: Mapping[str, str]) -> None:
        self.cells = cells
        self.names = [folded(cell) for cell in cells]
        self.given = given
        self.roles = {role: self._position(role, header) for role, header in given.items() if header}

    def lacks(self, role: str) -> bool:
        """An empty header in `given` says that the role has no column."""
        return role not in self.roles and role not in self.given

    def free(self, names: Iterable[str]) -> list[int]:
        return [p for p, name in enumerate(self.names) if name in names and p not in self.roles.values()]

    def pairs(self, stems: list[tuple[str, str]], *suffixes: str) -> list[tuple[str, str]]:
        pairs = [(source + suffix, target + suffix) for source, target in stems for suffix in suffixes]
        return [pair for pair in pairs if set(pair) <= set(self.names)]

    def fill(self, role: str, groups: Iterable[list[str]]) -> None:
        for names in groups:
            if self.lacks(role) and (positions := self.free(names)):
                self.roles[role] = self._only(role, positions)

    def refuse_guess(self, role: str, pattern: str) -> None:
        """Ask, where a role has no column but one that is left over looks as if it might be it."""
        if self.lacks(role) and (likely := self.free([n for n in self.names if re.search(pattern, n)])):
            cell = self.cells[likely[0]]
            raise InputError(
                f"the column {cell!r} may hold the {role}. "
                f"Pass {column_option(role, cell)} if it does, or --column {role}= if no column does"
            )

    def _position(self, role: str, header: str) -> int:
        if header.isdecimal() and 1 <= int(header) <= len(self.cells):
            return int(header) - 1
        wanted = folded(header), folded(header.partition(":")[0])  # Neo4j's `title:string` is the column `title`
        positions = [p for p, cell in enumerate(self.cells) if cell == header] or [
            p for p, name in enumerate(self.names) if name and name in wanted
        ]
        if not positions:
            raise NotHeader(f"there is no column {header!r} for the {role}")
        return self._only(role, positions)

    def _only(self, role: str, positions: list[int]) -> int:
        if len(positions) > 1:
            choices = " or ".join(repr(self.cells[position]) for position in positions)
            first = self.cells[positions[0]]
            option = column_option(role, first if self.cells.count(first) == 1 else str(positions[0] + 1))
            raise InputError(f"the {role} may be the column {choices}. Choose one, as in {option}")
        return positions[0]
