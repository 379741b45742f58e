"""Which column of a user's table plays which role."""

import re
from collections.abc import Iterable, Mapping

from hetlink.errors import InputError, near_matches
from hetlink.loaders.build import ENDS
from hetlink.loaders.tabular import NotHeader, folded

EDGE_ROLES = ("source", "relation", "target", "source_kind", "target_kind", "source_name", "target_name")
NODE_ROLES = ("id", "name", "kind")

# Headers are compared folded: `Source ID`, `source_id` and `:SOURCE_ID` are all "sourceid".
_END_STEMS = [
    ("source", "target"),
    ("subject", "object"),
    ("head", "tail"),
    ("from", "to"),
    ("start", "end"),
    ("src", "dst"),
    ("x", "y"),
    ("node1", "node2"),
]
_KIND = ["kind", "type", "category"]
# For each role, groups of headers. A later group counts only if no header of an earlier one is there.
_RELATION = [
    ["predicate"],  # KGX also has `relation` and `type`
    [
        "relation",
        "relationship",
        "metaedge",
        "rel",
        "relationtype",
        "relationshiptype",
        "reltype",
        "edgetype",
    ],
    ["type", "interaction", "edge", "edgelabel", "kind", "verb", "interactiontype"],
]
_NODE = {
    "id": [["id", "identifier", "nodeid"], ["curie", "node"]],
    "name": [["name", "nodename"], ["symbol", "title"]],
    "kind": [["category"], ["kind", "type", "nodekind", "nodetype", "entitytype"], ["labels"]],
}


def check_roles(columns: Mapping[str, str]) -> None:
    roles = EDGE_ROLES + NODE_ROLES
    for role in columns:
        if role not in roles:
            hint = near_matches(role, roles)
            raise InputError(f"Unknown column role {role!r}.{hint} The roles are: {', '.join(roles)}.")


def edge_columns(cells: list[str], given: Mapping[str, str]) -> dict[str, int]:
    header = _Header(cells, given)
    if is_numbered(given) and sum(map(bool, cells)) < 2:
        raise NotHeader("expected a source and a target")
    if not {"source", "target"} <= header.roles.keys():
        pairs = _end_pairs(header, "", "id", "identifier") or _end_pairs(header, "index", "name")
        if len(pairs) > 1 and header.lacks("source") and header.lacks("target"):
            raise InputError(
                "several pairs of columns may be the ends of an edge. "
                "Choose with --column source=HEADER --column target=HEADER"
            )
        for side, end in enumerate(ENDS):
            header.fill(end, [[pair[side] for pair in pairs or _END_STEMS]])
    if not {"source", "target"} <= header.roles.keys():
        raise NotHeader(
            "found no header with a source and a target column. Name them with --column source=HEADER "
            "--column target=HEADER --column relation=HEADER, or with numbers from 1 if there is no header"
        )
    if header.roles["source"] == header.roles["target"]:
        raise InputError("the source and the target cannot be one column")
    if is_numbered(given) and tuple(header.names[header.roles[end]] for end in ENDS) in _END_STEMS[:3]:
        raise InputError("this is a header, so give --column its words and not numbers")
    for side, end in enumerate(ENDS):
        own = header.names[header.roles[end]].removesuffix("id")
        stems = [own, *(pair[side] for pair in _END_STEMS)]
        header.fill(f"{end}_kind", [[stem + suffix for suffix in _KIND] for stem in stems])
        header.fill(f"{end}_name", [[stem + "name"] for stem in stems])
    header.fill("relation", _RELATION)
    header.fill("negated", [["negated"]])
    # `label` may hold a relation, or the 0 and 1 of a training set, whose zeros are not edges.
    header.fill("label", [["label"]])
    header.refuse_guess("relation", r"(?<!cor)relat|predicate|type")
    if header.names[header.roles["source"]].endswith("index"):  # PrimeKG's edges.csv
        header.roles["by_index"] = header.roles["source"]
    return header.roles


def node_columns(cells: list[str], given: Mapping[str, str], by_index: bool) -> dict[str, int]:
    header = _Header(cells, given)
    for role, groups in _NODE.items():
        header.fill(role, groups)
    if by_index:
        header.fill("key", [["nodeindex", "index"]])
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
    header.refuse_guess("kind", r"kind|type|categor|class|group")
    header.refuse_guess("name", r"name")
    return header.roles


def is_numbered(given: Mapping[str, str]) -> bool:
    """Whether columns are given by number alone, which says that the file has no header."""
    return any(given.values()) and all(header.isdecimal() for header in given.values() if header)


def _end_pairs(header: "_Header", *suffixes: str) -> list[tuple[str, str]]:
    pairs = [(source + suffix, target + suffix) for source, target in _END_STEMS for suffix in suffixes]
    return [pair for pair in pairs if set(pair) <= set(header.names)]


class _Header:
    """A row that may be the header, and the roles given to its columns so far."""

    def __init__(self, cells: list[str], given: Mapping[str, str]) -> None:
        self.cells = cells
        self.names = [folded(cell) for cell in cells]
        self.given = given
        self.roles = {role: self._position(role, header) for role, header in given.items() if header}

    def lacks(self, role: str) -> bool:
        """An empty header in `given` says that the role has no column."""
        return role not in self.roles and role not in self.given

    def free(self, names: Iterable[str]) -> list[int]:
        if is_numbered(self.given):
            return []
        return [p for p, name in enumerate(self.names) if name in names and p not in self.roles.values()]

    def fill(self, role: str, groups: Iterable[list[str]]) -> None:
        for names in groups:
            if self.lacks(role) and (positions := self.free(names)):
                self.roles[role] = self._only(role, positions)

    def refuse_guess(self, role: str, pattern: str) -> None:
        """Ask, where a role has no column but one that is left over looks as if it might be it."""
        if self.lacks(role) and (likely := self.free([n for n in self.names if re.search(pattern, n)])):
            raise InputError(
                f"the column {self.cells[likely[0]]!r} may hold the {role}. "
                f"Pass --column {role}=HEADER, or --column {role}= if no column does"
            )

    def _position(self, role: str, header: str) -> int:
        if header.isdecimal() and 1 <= int(header) <= len(self.cells):
            return int(header) - 1
        positions = [p for p, cell in enumerate(self.cells) if cell == header] or [
            p for p, name in enumerate(self.names) if name and name == folded(header)
        ]
        if not positions:
            raise NotHeader(f"there is no column {header!r} for the {role}")
        return self._only(role, positions)

    def _only(self, role: str, positions: list[int]) -> int:
        if len(positions) > 1:
            choices = " or ".join(repr(self.cells[position]) for position in positions)
            raise InputError(f"the {role} may be the column {choices}. Choose with --column {role}=HEADER")
        return positions[0]
