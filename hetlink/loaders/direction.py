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

# Every predicate with `symmetric: true` in the Biolink Model 4.4.6, then two that earlier versions had.
BIOLINK_SYMMETRIC = """
    associated_with binds chemically_similar_to close_match coexists_with coexpressed_with colocalizes_with
    correlated_with directly_physically_interacts_with exact_match gene_fusion_with genetic_association
    genetic_neighborhood_of genetically_associated_with genetically_interacts_with homologous_to
    in_cell_population_with in_complex_with in_linkage_disequilibrium_with in_pathway_with
    indirectly_physically_interacts_with interacts_with negatively_correlated_with occurs_together_in_literature_with
    opposite_of orthologous_to overlaps paralogous_to pharmacologically_interacts_with physically_interacts_with
    positively_correlated_with related_condition related_to related_to_at_concept_level related_to_at_instance_level
    same_as similar_to temporally_related_to xenologous_to
    directly_interacts_with molecularly_interacts_with
"""
_UNDIRECTED = re.compile(
    # Hetionet, alone or within DRKG
    r"(?:Hetionet::)?(?:CrC|DrD|GiG|GcG)(?:::.*)?|RESEMBLES_CrC|RESEMBLES_DrD|INTERACTS_GiG|COVARIES_GcG"
    # DRKG
    r"|DRUGBANK::ddi-interactor-in::.*|bioarx::HumGenHumGen:.*|(?:STRING::BINDING|GNBR::[BH])::Gene:Gene"
    r"|INTACT::(?:ASSOCIATION|PHYSICAL ASSOCIATION|DIRECT INTERACTION|COLOCALIZATION)::Gene:Gene"
    # PrimeKG
    r"|protein_protein|drug_drug"
    # SSSOM
    r"|skos:(?:exact|close|related)Match|owl:(?:sameAs|equivalentClass)"
    rf"|biolink:(?:{'|'.join(BIOLINK_SYMMETRIC.split())})"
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
    positions = {found[number]: rows for number, rows in edges.groupby("relation").indices.items()}

    def decide(relation: Relation) -> Relation:
        reverse = replace(relation, source=relation.target, target=relation.source)
        same_kind = reverse == relation
        plain = replace(relation, hierarchy=same_kind and is_hierarchy(relation.type))
        if reverse not in positions or {relation, reverse} & one_way:
            return plain
        listed = edges.iloc[positions[relation] if same_kind else np.append(positions[relation], positions[reverse])]
        stated = listed[~listed.denied]
        if not same_kind and _precedence(relation, found, stated) < _precedence(reverse, found, stated):
            return plain  # the rarer direction decides, as it is the one that would be turned
        if not {relation, reverse} & undirected and not _has_no_direction(relation, stated, listed.undirected.all()):
            return plain
        if plain.hierarchy:
            notice(f"{relation.full_name} has no direction, so its hierarchy is lost. List only child to parent.")
        return replace(relation, symmetric=True) if same_kind else reverse

    return [replace(decide(relation), verb=relation.type) for relation in found]


def lists_both_directions(relation: Relation, sources: np.ndarray, targets: np.ndarray) -> bool:
    """Whether so many edges are also listed reversed that the relation is taken to have no direction."""
    mirrored = _mirrored(sources, targets)
    mutual, same_kind = bool(mirrored.size and mirrored.mean() >= RESTATED_SHARE), relation.source == relation.target
    if mutual and same_kind:
        share = f"{mirrored.mean():.0%}"
        notice(f"{relation.full_name} is taken as symmetric: {share} is also listed reversed. {_undo(relation)}")
    elif mutual:
        notice(
            f"{relation.type} lists {mirrored.sum() // 2:,} pairs in both directions and {(~mirrored).sum():,} in one. "
            f"Each is loaded once, from {relation.target} to {relation.source}. {_undo(relation)}"
        )
    return mutual


def _has_no_direction(relation: Relation, edges: pd.DataFrame, declared: bool) -> bool:
    is_known, ends = declared or bool(_UNDIRECTED.fullmatch(relation.type)), edges[["source", "target"]].to_numpy().T
    if "fold" in edges and (crossing := _mirrored_across_folds(edges)):
        # Joining the two directions would change the folds, which others' results rest on.
        if is_known or _mirrored(*ends).mean() >= RESTATED_SHARE:
            notice(f"{relation.full_name} stays directed: the reverse of {crossing:,} of its edges is in another fold.")
        return False
    return is_known or lists_both_directions(relation, *ends)


def _mirrored(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each distinct edge, whether its reverse is listed too."""
    return _packed(sources, targets).isin(_packed(targets, sources))


def _mirrored_across_folds(edges: pd.DataFrame) -> int:
    edges = edges[edges.fold >= 0]
    source, target = (edges[end].to_numpy(np.int64) for end in ("source", "target"))
    folds = pd.Series(edges.fold.to_numpy(), source << 32 | target)
    mirrors = folds[~folds.index.duplicated()].reindex(target << 32 | source, fill_value=-1).to_numpy()
    return int(((mirrors >= 0) & (mirrors != folds.to_numpy()) & (source != target)).sum())


def _packed(sources: np.ndarray, targets: np.ndarray) -> pd.Index:
    """The distinct edges as integers, without self-loops."""
    return pd.Index((sources.astype(np.int64) << 32 | targets)[sources != targets]).unique()


def _undo(relation: Relation) -> str:
    return f"Pass --directed {shlex.quote(relation.type)} to keep each direction."


def _precedence(relation: Relation, found: list[Relation], edges: pd.DataFrame) -> tuple[int, bool, str]:
    own = edges[edges.relation == found.index(relation)]
    count = len(_packed(own.source.to_numpy(), own.target.to_numpy()))
    return -count, relation.source.casefold() not in _AGENTS, relation.source
