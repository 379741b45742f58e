"""Relations between kinds of node, and the names that users call them by."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hetlink.errors import InputError, near_matches

EdgeType = tuple[str, str, str]  # source kind, relationship type, target kind, as in PyG
PathKind = tuple[tuple[EdgeType, bool], ...]  # each step's relation, and whether it is followed forward

ALL = "all"
PREDICTED = "PREDICTED_"
DENIED = "NOT_"  # before a type, for its known negatives

# A relation that repeats this share of its edges in reverse says the same thing twice.
RESTATED_SHARE = 0.8


@dataclass(frozen=True)
class Relation:
    """A relationship type between one pair of kinds. Several relations may share a type."""

    source: str
    type: str
    target: str
    verb: str = ""
    abbreviation: str = ""
    symmetric: bool = False  # (a, b) and (b, a) are one edge; both ends are of one kind
    hierarchy: bool = False  # runs from a class to its parent
    denies: str = ""  # the type of which these are known negatives, between the same kinds

    @property
    def edge_type(self) -> EdgeType:
        return self.source, self.type, self.target

    @property
    def full_name(self) -> str:
        return ":".join(self.edge_type)


def find_relation(relations: Sequence[Relation], name: str) -> list[Relation]:
    """The relations of the one type that `name` stands for: one for each pair of kinds that it joins."""
    wanted = name.strip()
    # Letter case counts only where it tells two types apart.
    found = [r for r in relations if wanted in (r.type, r.full_name)] or [
        r for r in relations if wanted and wanted.casefold() in {alias.casefold() for alias in _names(r)}
    ]
    if not found:
        hint = near_matches(wanted, (alias for r in relations for alias in _names(r) if alias != r.full_name))
        raise InputError(f"Unknown relation {name!r}.{hint} The choices are: {_choices(relations)}.")
    if len({r.type for r in found}) > 1:
        raise InputError(f"The relation {name!r} is ambiguous. The choices are: {_choices(found)}.")
    return found


def find_relations(relations: Sequence[Relation], names: Iterable[str]) -> list[Relation]:
    """The relations that any of the names stands for, each once.

    Unless a relation is called so, `all` stands for every one but known negatives, and `R1,R2` for both.
    """
    aliases = {alias.casefold() for relation in relations for alias in _names(relation)}
    found = []
    for name in names:
        if name.strip().casefold() in aliases:
            found += find_relation(relations, name)
        elif name.strip().casefold() == ALL:
            found += [relation for relation in relations if not relation.denies]
        else:
            found += [r for part in name.strip(", ").split(",") for r in find_relation(relations, part)]
    return list(dict.fromkeys(found))


def _names(relation: Relation) -> list[str]:
    return [n for n in (relation.type, relation.verb, relation.abbreviation, relation.full_name) if n]


def _choices(relations: Iterable[Relation]) -> str:
    labels = (f"{r.type} ({r.verb})" if r.verb not in ("", r.type) else r.type for r in relations)
    return ", ".join(dict.fromkeys(labels))


def is_kind(text: str, kind: str) -> bool:
    """Whether the text names the kind. `Biological Process` is the label `BiologicalProcess`."""
    return len({re.sub(r"[\W_]", "", spelling.casefold()) for spelling in (text, kind)}) == 1


def is_hierarchy(type_: str) -> bool:
    """Whether a type's name says that it runs from a class to its parent, as `rdfs:subClassOf` does."""
    local_name = re.split(r"[:/#]", type_)[-1]
    return re.sub(r"[\W_]", "", local_name).casefold() in ("subclassof", "isa")
