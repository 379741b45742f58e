"""Which of a user's relations are undirected. An edge listed twice would leak from test to training."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hetlink.errors import InputError
from hetlink.progress import notice
from hetlink.schema import RESTATED_SHARE, Relation, find_relations, is_hierarchy

_UNDIRECTED = re.compile(
    # Hetionet, alone or within DRKG
    r"(?:Hetionet::)?(?:CrC|DrD|GiG|GcG)(?:::.*)?"
    # DRKG
    r"|DRUGBANK::ddi-interactor-in::.*|bioarx::HumGenHumGen:.*|(?:STRING::BINDING|GNBR::[BH])::Gene:Gene"
    r"|INTACT::(?:ASSOCIATION|PHYSICAL ASSOCIATION|DIRECT INTERACTION|COLOCALIZATION)::Gene:Gene"
    # PrimeKG
    r"|protein_protein|drug_drug"
    # KGX
    r"|biolink:(?:\w*interacts_with|\w*correlated_with|\w*similar_to|(?:homo|ortho|para|xeno)logous_to"
    r"|coexpressed_with|colocalizes_with|in_\w+_with|associated_with|related_to|same_as"
    r"|(?:close|exact)_match)"
)
# Between two directions listed equally often, these kinds come first: drug -> disease.
_AGENTS = ("drug", "compound", "chemical", "exposure")


def describe(
    found: list[Relation], edges: pd.DataFrame, *, symmetric: Sequence[str], directed: Sequence[str]
) -> list[Relation]:
    """The relation that each one found becomes: symmetric, a hierarchy, turned round, or as it is."""
    undirected, one_way = set(find_relations(found, symmetric)), set(find_relations(found, directed))
    if both := undirected & one_way:
        raise InputError(f"{min(r.type for r in both)!r} cannot be both --symmetric and --directed.")
    undirected |= {relation for relation in found if _UNDIRECTED.fullmatch(relation.type)}
    rows = {found[number]: positions for number, positions in edges.groupby("relation").indices.items()}

    def ends(relation: Relation) -> list[np.ndarray]:
        return [edges[column].to_numpy()[rows[relation]] for column in ("source", "target")]

    def decide(relation: Relation) -> Relation:
        reverse = replace(relation, source=relation.target, target=relation.source)
        same_kind = reverse == relation
        plain = replace(relation, hierarchy=same_kind and is_hierarchy(relation.type))
        if reverse not in rows or {relation, reverse} & one_way:
            return plain
        if same_kind:
            mutual = relation in undirected or lists_both_directions(relation, *ends(relation))
            return replace(relation, symmetric=True) if mutual else plain
        forward, backward = _packed(*ends(relation)), _packed(*ends(reverse)[::-1])
        if not forward.isin(backward).any() and not {relation, reverse} & undirected:
            return plain
        if _precedence(relation, len(forward)) < _precedence(reverse, len(backward)):
            return plain
        notice(f"{relation.type} is listed in both directions and is loaded as {reverse.full_name}. {_undo(relation)}")
        return reverse

    return [replace(decide(relation), verb=relation.type) for relation in found]


def lists_both_directions(relation: Relation, sources: np.ndarray, targets: np.ndarray) -> bool:
    """Whether so many edges within one kind are also listed reversed that the relation is taken as symmetric."""
    mirrored = _packed(sources, targets).isin(_packed(targets, sources))
    if symmetric := bool(mirrored.size and mirrored.mean() >= RESTATED_SHARE):
        share = f"{mirrored.mean():.0%}"
        notice(f"{relation.full_name} is taken as symmetric: {share} is also listed reversed. {_undo(relation)}")
    return symmetric


def _packed(sources: np.ndarray, targets: np.ndarray) -> pd.Index:
    """The distinct edges as integers, without self-loops."""
    return pd.Index((sources.astype(np.int64) << 32 | targets)[sources != targets]).unique()


def _undo(relation: Relation) -> str:
    return f"Pass --directed {shlex.quote(relation.type)} to keep each direction."


def _precedence(relation: Relation, edges: int) -> tuple[int, bool, str]:
    return -edges, relation.source.casefold() not in _AGENTS, relation.source
