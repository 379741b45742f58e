"""The sets on which the default method's design is judged, and the ranks of their validation edges."""

from dataclasses import replace

import numpy as np

from benchmarks import protocols
from benchmarks.accuracy import BY_STRUCTURE, GIVEN, LATER
from hetlink.embed.array_task import ArrayTask
from hetlink.evaluate.ranking import rank_edges
from hetlink.evaluate.scorer import Reversed, Scorer, oriented
from hetlink.schema import EdgeType

MANY_PAIRS, RANKED_NODES = 1e7, 300  # a relation with more pairs is ranked for only so many nodes

# The graph, the relations, the keywords of `hetlink.split`, and how many seeds are pooled.
SETS = {
    "treats": ("hetionet", "treats", {}, 5),
    "associates": ("hetionet", "associates", {}, 1),
    "causes": ("hetionet", "causes", {}, 1),
    "regulates": ("hetionet", "regulates", {}, 1),
    "GpBP": ("hetionet", "GpBP", {}, 1),
    "untreated diseases": ("hetionet", "treats", {"split": "cold-target"}, 5),
    "new compounds' genes": (protocols.WITH_STRUCTURES, "binds", BY_STRUCTURE, 1),
    "ogbl-ddi": ("ogbl-ddi", "interacts", GIVEN, 1),
    "umls": ("umls", ["affects", "isa", "location_of", "process_of", "result_of"], GIVEN, 1),
    "genes' diseases": ("hpo-time", "gene_of", LATER, 1),
    "later phenotypes": ("hpo-time", "has_phenotype", LATER, 1),
}


def ranks(task: ArrayTask, relation: EdgeType, scorer: Scorer) -> np.ndarray:
    """Given the source or, where the split holds out targets, given the target."""
    candidates = task.candidates(relation)
    scorer, edges = oriented(scorer, candidates.symmetric), candidates.directed(task.validation[relation])
    candidates = replace(candidates, known=candidates.directed(candidates.known), symmetric=False)
    if task.split_kind.endswith("-target"):
        scorer, edges, candidates = Reversed(scorer), edges[::-1].copy(), candidates.reversed()
    if np.prod(candidates.shape) > MANY_PAIRS:
        edges = edges[:, np.isin(edges[0], np.random.default_rng(0).permutation(np.unique(edges[0]))[:RANKED_NODES])]
    return rank_edges(scorer, edges, candidates).filtered


def figures(found: np.ndarray) -> str:
    """Filtered MRR, and the geometric mean of the rank."""
    usual_rank = np.exp(np.log(found).mean())
    return f"{np.mean(1 / found):.3f} ({usual_rank:,.{2 if usual_rank < 10 else 1 if usual_rank < 100 else 0}f})"
