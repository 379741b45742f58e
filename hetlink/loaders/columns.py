"""Which column of a user's table plays which role."""

from collections.abc import Iterable, Mapping

from hetlink.errors import InputError, near_matches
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
    ["type", "interaction", "edge", "edgelabel", "kind"],
]
_NODE = {
    "id": [["id", "identifier", "nodeid"], ["curie", "node"]],
    "name": [["name", "nodename"], ["symbol", "title"]],
    "kind": [["category"], ["kind", "type", "nodekind", "nodetype"], ["labels"]],
}


def check_roles(columns: Mapping[str, str]) -> None:
    roles = EDGE_ROLES + NODE_ROLES
    for role in columns:
        if role not in roles:
            hint = near_matches(role, roles)
            raise InputError(f"Unknown column role {role!r}.{hint} The roles are: {', '.join(roles)}.")


def edge_columns(cells: list[str], given: Mapping[str, str]) -> dict[str, int]:
    header = _Header(cells, given)
    if not {"source", "target"} <= header.roles.keys():
        pairs = _end_pairs(header, "", "id", "identifier") or _end_pairs(header, "index", "name")
        if len(pairs) > 1 and not header.roles.keys() & {"source", "target"}:
            raise InputError(
                "several pairs of columns may be the ends of an edge. "
                "Choose with --column source=HEADER --column target=HEADER"
            )
        for side, end in enumerate(("source", "target")):
            header.fill(end, [[pair[side] for pair in pairs or _END_STEMS]])
    if not {"source", "target"} <= header.roles.keys():
        raise NotHeader(
            "found no header with a source and a target column. Name them with --column source=HEADER "
            "--column target=HEADER --column relation=HEADER, or with numbers from 1 if there is no header"
        )
    for side, end in enumerate(("source", "target")):
        own = header.names[header.roles[end]].removesuffix("id")
        stems = [own, *(pair[side] for pair in _END_STEMS)]
        header.fill(f"{end}_kind", [[stem + suffix for suffix in _KIND] for stem in stems])
        header.fill(f"{end}_name", [[stem + "name"] for stem in stems])
    header.fill("relation", _RELATION)
    header.fill("negated", [["negated"]])
    # `label` may hold a relation, or the 0 and 1 of a training set, whose zeros are not edges.
    header.fill("label", [["label"]])
    unused = [cell for position, cell in enumerate(cells) if cell and position not in header.roles.values()]
    if "relation" not in header.roles and any("relat" in folded(cell) for cell in unused):
        raise InputError("the relation's column is unclear. Name it with --column relation=HEADER")
    return header.roles


def node_columns(cells: list[str], given: Mapping[str, str]) -> dict[str, int]:
    header = _Header(cells, given)
    for role, groups in _NODE.items():
        header.fill(role, groups)
    header.fill("key", [["nodeindex"]])
    if "id" not in header.roles:
        if "name" not in header.roles or len(cells) == 1 and not cells[0].isalpha():
            raise NotHeader("found no header with an id column. Name it with --column id=HEADER")
        header.roles["id"] = header.roles["name"]
    if header.free(["label"]):
        missing = [role for role in ("kind", "name") if role not in header.roles]
        if len(missing) == 2:
            raise InputError(
                "the column 'label' may hold names or kinds. Say which: --column name=label or --column kind=label"
            )
        for role in missing:
            header.fill(role, [["label"]])
    return header.roles


def _end_pairs(header: "_Header", *suffixes: str) -> list[tuple[str, str]]:
    pairs = [(source + suffix, target + suffix) for source, target in _END_STEMS for suffix in suffixes]
    return [pair for pair in pairs if set(pair) <= set(header.names)]


class _Header:
    """A row that may be the header, and the roles given to its columns so far."""

    def __init__(self, cells: list[str], given: Mapping[str, str]) -> None:
        self.cells = cells
        self.names = [folded(cell) for cell in cells]
        self.roles = {role: self._position(role, header) for role, header in given.items()}

    def free(self, names: Iterable[str]) -> list[int]:
        return [p for p, name in enumerate(self.names) if name in names and p not in self.roles.values()]

    def fill(self, role: str, groups: Iterable[list[str]]) -> None:
        for names in groups:
            if role not in self.roles and (positions := self.free(names)):
                self.roles[role] = self._only(role, positions)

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
