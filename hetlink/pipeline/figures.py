"""A method's figures on held-out edges, beside the baseline's."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from hetlink.evaluate.metrics import Metrics, summarise
from hetlink.evaluate.outcome import Outcome
from hetlink.evaluate.significance import Comparison, compare_outcomes
from hetlink.graph.audit import Audit
from hetlink.graph.folds import Seen, Split
from hetlink.graph.naming import named_pairs
from hetlink.schema import EdgeType, Relation

Outcomes = Mapping[EdgeType, Outcome]


@dataclass(frozen=True)
class Evaluation:
    """`metrics`, `baseline`, `audit` and `comparison` are as in `run --json`. `ranks()` lists every test edge."""

    method: str
    split_kind: str  # or `list`, for an outside list
    metrics: Metrics
    baseline: Metrics  # the degree baseline on the same edges
    audit: list[dict[str, Any]]
    comparison: Comparison  # the paired test against the baseline
    split: Split = field(compare=False, repr=False)
    outcomes: Outcomes = field(compare=False, repr=False)
    exactly: "Callable[[], Evaluation] | None" = field(default=None, compare=False, repr=False)

    @property
    def is_sampled(self) -> bool:
        """Whether only a sample of the nodes asked, at either end of some relation."""
        return any(self.metrics["questions"][end]["sampled"] for end in ("filtered", "heads"))

    @property
    def relations(self) -> list[Relation]:
        return [self.split.origin.relation(relation) for relation in self.outcomes]

    def cold_node_counts(self) -> tuple[int, int]:
        """How many sources, and how many targets, have no edge of the first relation in any fold."""
        candidates = self.split.candidates(next(iter(self.outcomes)), Seen.ALL)
        return int((candidates.degrees() == 0).sum()), int((candidates.reversed().degrees() == 0).sum())

    def summary(self) -> dict[str, Any]:
        return {"metrics": self.metrics, "baseline": self.baseline, "audit": self.audit, "comparison": self.comparison}

    def ranks(self) -> pd.DataFrame:
        """Each test edge with its names, `score`, `rank`, `reverse_rank` and `novel`.

        `rank` is the target's filtered rank given the source, and `reverse_rank` the source's given the target.
        Where the metrics rest on a sample, this ranks all the other edges too, which takes longer.
        """
        if self.is_sampled and self.exactly:
            return self.exactly().ranks()
        parts = [
            named_pairs(self.split.arrays, relation, _ranks(outcome)) for relation, outcome in self.outcomes.items()
        ]
        return pd.concat(parts, ignore_index=True)


def evaluation_fields(
    outcomes: Outcomes, baseline: Outcomes, audits: Mapping[EdgeType, Audit], *, pooled_hits: bool = False
) -> dict[str, Any]:
    """The fields of an `Evaluation` that follow from a method's and the baseline's outcomes."""
    metrics = _metrics(outcomes, pooled_hits)
    return {
        "metrics": metrics,
        "baseline": metrics if baseline is outcomes else _metrics(baseline, pooled_hits),
        "audit": [row for relation in outcomes for row in audits[relation].rows()],
        "comparison": compare_outcomes(list(outcomes.values()), list(baseline.values())),
        "outcomes": outcomes,
    }


def _metrics(outcomes: Outcomes, pooled_hits: bool) -> Metrics:
    """Pooled and, if there are several relations, under `relations` for each: by its type, if no other has that."""
    metrics = summarise(list(outcomes.values()), pooled_hits=pooled_hits)
    if len(outcomes) > 1:
        types = Counter(relation[1] for relation in outcomes)
        metrics["relations"] = {
            relation[1] if types[relation[1]] == 1 else ":".join(relation): summarise(
                [outcome], pooled_hits=pooled_hits
            )
            for relation, outcome in outcomes.items()
        }
    return metrics


def _ranks(outcome: Outcome) -> pd.DataFrame:
    edges = outcome.pairs[outcome.pairs["is_edge"]]
    tails, heads = outcome.tails, outcome.heads
    is_symmetric = np.any(tails["mirrored"])
    return pd.DataFrame(
        {
            "source": edges["asker"],
            "target": edges["other_end"],
            "score": expit(edges["odds"]),
            "rank": tails[~tails["mirrored"]].set_index("edge")["rank"],
            "reverse_rank": (tails[tails["mirrored"]] if is_symmetric else heads).set_index("edge")["rank"],
            "novel": edges["novel"],
        },
        index=edges.index,
    )
