"""Nodes with no known edge of a relation, such as an untreated disease. Only a split by node scores them fairly."""

from collections.abc import Mapping
from dataclasses import replace

from hetlink.cypher.database import Database
from hetlink.cypher.runs import read_runs
from hetlink.explain.adjacency import Adjacency
from hetlink.graph.steps import Step
from hetlink.pipeline.reviewing.answerers import Answerer


def suited_to(
    db: Database, adjacency: Adjacency, answerer: Answerer, ends: Mapping[str, int]
) -> tuple[Answerer, list[str]]:
    """The run to ask about these nodes, each under `source` or `target`, and a note for each that it does not suit.

    For an unlinked node, the method's latest run that hid whole nodes of that end is preferred.
    """
    onward = Step(answerer.relation.edge_type, True)
    steps = {"source": onward, "target": adjacency.backward(onward)}
    unlinked = {end: node for end, node in ends.items() if not len(adjacency.neighbours(node, steps[end]))}
    if answerer.run and unlinked and not any(_hid(answerer, end) for end in unlinked):
        others = [
            replace(answerer, run=run, negatives=tuple(run.get("negatives", ())))
            for run in read_runs(db, answerer.graph)
            if (run["status"], run["method"]) == ("finished", answerer.method)
            and answerer.relation.full_name in run["relations"]
        ]
        suited = [other for other in others if other.has_model and any(_hid(other, end) for end in unlinked)]
        answerer = suited[-1] if suited else answerer
    if any(_hid(answerer, end) for end in unlinked):
        return answerer, []
    command = f"hetlink run {answerer.graph} --relation {answerer.relation.type} --split"
    scores_low = f"has no known {adjacency.verb(onward.relation)} edge, and this run scores such nodes low"
    return answerer, [
        f"{adjacency.name(node)} {scores_low}. For them, use `{command} cold-{end}`." for end, node in unlinked.items()
    ]


def _hid(answerer: Answerer, end: str) -> bool:
    kind = answerer.given.split.kind if answerer.given else (answerer.run or {}).get("split_kind", "")
    return kind.endswith(("-source", "-target") if answerer.relation.symmetric else f"-{end}")
