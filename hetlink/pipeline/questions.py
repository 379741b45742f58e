"""What a split lets one measure: the ends that can be ranked, and the test edges that are novel."""

import numpy as np

from hetlink.errors import InputError
from hetlink.evaluate.outcome import Question
from hetlink.graph.audit import Audit, Auditor
from hetlink.graph.folds import Seen, Split
from hetlink.graph.steps import Steps
from hetlink.pipeline.probabilities import Calibrator
from hetlink.schema import EdgeType


def audit_split(split: Split) -> dict[EdgeType, Audit]:
    """Audit each relation against the most that any tested model may have seen."""
    seen, whole = (Steps(task.graph, task.train) for task in map(split.task, (Seen.VALIDATION, Seen.ALL)))
    auditor = Auditor(seen, split.origin.describe, whole=None if split.kind == "given" else whole)
    return {
        relation: auditor.audit(relation, split.candidates(relation, Seen.VALIDATION), folds.test)
        for relation, folds in split.edges.items()
    }


def question_of(split: Split, relation: EdgeType, audit: Audit, *, heads: bool) -> Question:
    can_rank_tails, can_rank_heads = _rankable_ends(split, relation)
    return Question(
        test=split.edges[relation].test,
        negatives=split.negatives[relation].test,
        kinds=(relation[0], relation[2]),
        is_novel=audit.is_novel,
        tails=can_rank_tails,
        heads=can_rank_heads and heads,
        calibrated_on=Calibrator(split, relation).tested_pairs(),
    )


def check_rankable(split: Split) -> None:
    if not any(any(_rankable_ends(split, relation)) for relation in split.edges):
        raise InputError(
            f"No test edge of {next(iter(split.edges))[1]} can be ranked. From each end, either the answer is always "
            "the same node or every candidate is an edge, so any method would look perfect."
        )


def _rankable_ends(split: Split, relation: EdgeType) -> tuple[bool, bool]:
    """Whether to rank the targets, and the sources: there must be a wrong answer, and more than one right one.

    A given split follows the literature, which ranks a relation with a single answer like any other.
    """
    candidates = split.candidates(relation, Seen.ALL)
    test = candidates.directed(split.edges[relation].test)
    tails, heads = (
        bool(np.any(from_end.counts(askers) > 0))
        and (split.kind == "given" or np.ptp(from_end.directed(from_end.known)[1]) > 0)
        for from_end, askers in ((candidates, test[0]), (candidates.reversed(), test[1]))
    )
    return bool(tails), bool(heads)
