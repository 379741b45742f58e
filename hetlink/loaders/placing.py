"""Which relation of a loaded graph an added edge belongs to, and so the kinds of its ends."""

from typing import NamedTuple

from hetlink.loaders.stored_nodes import Mention
from hetlink.schema import Relation

# How well a cell fits a kind.
_NOT_AT_ALL, _AS_NEW_NODE, _BY_NAME, _BY_IDENTIFIER = range(4)


class End(NamedTuple):
    """All that the choice needs to know of an end. Many edges share it."""

    stated: str
    by_identifier: tuple[str, ...]
    by_name: tuple[str, ...]

    @classmethod
    def of(cls, mention: Mention) -> "End":
        return cls(mention.kind, *(tuple(sorted({k for k, _ in t})) for t in (mention.by_identifier, mention.by_name)))

    @property
    def kinds(self) -> tuple[str, ...]:
        return self.by_identifier or self.by_name or ((self.stated,) if self.stated else ())

    def fit(self, kind: str) -> int:
        if kind in self.by_identifier:
            return _BY_IDENTIFIER
        if kind in self.by_name:
            return _BY_NAME
        return _AS_NEW_NODE if self.kinds in ((), (kind,)) else _NOT_AT_ALL


class Place(NamedTuple):
    """The kinds are those of the ends as the file lists them. With a `fault`, there is no place."""

    relation: str = ""
    source_kind: str = ""
    target_kind: str = ""
    turned: bool = False
    fault: str = ""


def place(name: str, source: End, target: End, relations: list[Relation], kinds: list[str]) -> Place:
    """`name` is a verb, an abbreviation or a type, or is empty to leave the choice to the kinds."""
    relations = [relation for relation in relations if not relation.denies]
    named = [r for r in relations if name in (r.type, r.full_name)] or [
        r for r in relations if not name or name.casefold() in map(str.casefold, (r.type, r.verb, r.abbreviation))
    ]
    for turned, (start, end) in ((False, (source, target)), (True, (target, source))):
        fits = {r: start.fit(r.source) * end.fit(r.target) for r in named}
        best = [r for r, fit in fits.items() if fit and fit == max(fits.values())]
        if len(best) == 1:
            (found,) = best
            ends = (found.target, found.source) if turned else (found.source, found.target)
            return Place(found.type, *ends, turned)
        if best:
            advice = "Write its ends as Kind::identifier" if name else "Name it with --relation"
            return Place(fault=f"may be {' or '.join(r.full_name for r in best[:6])}. {advice}")
    if not name:
        return Place(fault="has no relation, and none in the graph joins such nodes. Name one with --relation")
    # The type of a built-in relation names its two kinds, so it can join no others.
    if named and all(relation.abbreviation for relation in named):
        joins = " or ".join(f"a {r.source} to a {r.target}" for r in named)
        found_ends = " to ".join(f"a {' or '.join(end.kinds) or 'new node'}" for end in (source, target))
        return Place(fault=f"joins {found_ends}, but {name} joins {joins}")
    source_kinds, target_kinds = source.kinds or kinds, target.kinds or kinds
    if len(source_kinds) != 1 or len(target_kinds) != 1:
        return Place(fault="has an end whose kind cannot be told. Write it as Kind::identifier, or list it in --nodes")
    return Place(named[0].type if named else name, source_kinds[0], target_kinds[0])
