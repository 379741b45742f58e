"""What a run showed, in a few plain lines."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hetlink.cli.output import print_metrics, print_rows, printable
from hetlink.schema import Relation

if TYPE_CHECKING:
    from hetlink.pipeline.figures import Evaluation

Metrics = Mapping[str, Any]
Details = Annotated[bool, Option("--details", help="Print every figure and the whole audit, in place of the summary.")]
Ranks = Annotated[Path | None, Option(help="Write each test edge with its score and both ranks to this CSV file.")]

# Below either count a share is printed as a count, and marked: its interval would be about 40 points wide.
FEW_EDGES, FEW_NODES = 20, 5
SHORT_LIST = 20  # among so few candidates the top 10 means little, so the first place is reported
SIGNIFICANT = 0.05
FINDINGS_SHOWN = 5
LEAST_SHARE_SHOWN = 0.02

HELD_OUT = {
    "random": "edges, hidden at random",
    "given": "given test edges",
    "time": "later edges",
    "cold-source": "edges of {source} nodes that had all of them hidden",
    "cold-target": "edges of {target} nodes that had all of them hidden",
    "new-source": "edges of {source} nodes that were left with no edge at all",
    "new-target": "edges of {target} nodes that were left with no edge at all",
    "list": "listed pairs",
}


def print_evaluation(evaluation: "Evaluation", *, details: bool = False) -> None:
    """The summary or, with `details`, every figure and the whole audit."""
    if not details:
        _print_summary(evaluation)
        return
    print_metrics(evaluation.method, evaluation.metrics, evaluation.baseline)
    if evaluation.is_sampled:
        _say("The ranks are those of a sample of the nodes. --exact asks them all.")
    if "relations" in evaluation.metrics:
        print()
        _print_relations(evaluation)
    if evaluation.audit:
        print()
        print_rows(list(evaluation.audit[0]), [list(row.values()) for row in evaluation.audit])


def _print_summary(evaluation: "Evaluation") -> None:
    metrics, relations = evaluation.metrics, evaluation.relations
    source, target = _kinds(relations)
    names = ", ".join(dict.fromkeys(relation.verb or relation.type for relation in relations))
    held_out = HELD_OUT[evaluation.split_kind].format(source=source, target=target)
    subject = names if len(relations) <= 3 else f"{len(relations)} relations"
    _say(f"{evaluation.method} on {subject}: {metrics['test_edges']:,} {held_out}. Brackets hold 95% intervals.")

    ends = [("filtered", source, target), ("heads", target, source)]
    if all(relation.symmetric for relation in relations):
        ends = ends[:1]
    for end, asker, answer in ends[:: -1 if evaluation.split_kind.endswith("target") else 1]:
        _say("", *_end_lines(evaluation, end, asker, answer))
    if "relations" in metrics:
        print()
        _print_relations(evaluation)
    if findings := list(_audit_lines(evaluation.audit)):
        _say("", *findings)
    print()
    if evaluation.split_kind == "random" and len(relations) == 1:
        _say_how_to_score_cold_nodes(evaluation, relations[0])
    _say("Novel edges are those that no path gives away and no near-copy makes obvious. --details has all figures.")


def _say_how_to_score_cold_nodes(evaluation: "Evaluation", relation: Relation) -> None:
    ends = list(
        zip(("source", "target"), (relation.source, relation.target), evaluation.cold_node_counts(), strict=True)
    )
    for end, kind, count in ends[:1] if relation.symmetric else ends:
        if count:
            _say(f"{kind} nodes with no known edge ({count:,}) score low here. For them, use --split cold-{end}.")


def _say(*lines: str) -> None:
    print(*map(printable, lines), sep="\n")


def _kinds(relations: Sequence[Relation]) -> tuple[str, str]:
    """The words for the two ends."""
    sources, targets = {relation.source for relation in relations}, {relation.target for relation in relations}
    if sources == targets == {relations[0].source} and not all(relation.symmetric for relation in relations):
        return f"source {relations[0].source}", f"target {relations[0].target}"
    return sources.pop() if len(sources) == 1 else "source", targets.pop() if len(targets) == 1 else "target"


def _end_lines(evaluation: "Evaluation", end: str, asker: str, answer: str) -> Iterator[str]:
    metrics, baseline = evaluation.metrics, evaluation.baseline
    given = f"Given {'an' if asker[0] in 'AEIOaeio' else 'a'} {asker}"
    if not metrics[end]:
        yield f"{given}, nothing is ranked: there is only one {answer} to choose, or every one is right."
        return
    questions = metrics["questions"][end]
    hits, place = ("hits@1", "ranked first") if questions["candidates"] <= SHORT_LIST else ("hits@10", "in the top 10")

    def beside_baseline(*keys: str) -> str:
        counts = _within(metrics["questions"], keys)
        share, baseline_share = (_within(figures, keys)[hits] for figures in (metrics, baseline))
        if counts["ranks"] < FEW_EDGES or counts["nodes"] < FEW_NODES:
            found, baseline_found = round(share * counts["ranks"]), round(baseline_share * counts["ranks"])
            few = "edges" if counts["ranks"] < FEW_EDGES else f"{asker} nodes ({counts['nodes']})"
            return f"{found} of {counts['ranks']}, against {baseline_found} by degree alone: too few {few} to judge"
        low, high = _within(metrics["intervals"], keys)[hits]
        interval = f"[{_percent(low)} to {_percent(high)}]"
        return f"{_percent(share)} {interval}, against {_percent(baseline_share)} by degree alone"

    yield f"{given}, the hidden {answer} is {place} for {beside_baseline(end)}."
    if questions["ranks"] >= FEW_EDGES and questions["nodes"] >= FEW_NODES:
        yield (
            f"  MRR {_mrr(metrics, end)} among {questions['candidates']:,.0f} candidates, "
            f"against {baseline[end]['mrr']:.3f}: {_verdict(evaluation.comparison[end]['mrr'])}."
        )
    if questions["sampled"]:
        yield f"  These rest on a sample of {questions['nodes']:,} {asker} nodes. --exact asks them all."
    if metrics["novel"][end]:
        yield f"  Of the {metrics['novel']['edges']:,} novel edges: {beside_baseline('novel', end)}."
    else:
        yield "  No test edge is novel, so this says nothing about discovery."
    cold = "cold" if end == "filtered" else "cold_heads"
    if 0 < metrics["questions"][cold]["ranks"] < questions["ranks"]:
        yield f"  Where the {asker} had no known edge: {beside_baseline(cold)}."


def _within(figures: Metrics, keys: Sequence[str]) -> Metrics:
    for key in keys:
        figures = figures[key]
    return figures


def _mrr(metrics: Metrics, end: str) -> str:
    low, high = metrics["intervals"][end]["mrr"]
    return f"{metrics[end]['mrr']:.3f} [{low:.3f} to {high:.3f}]"


def _percent(share: float) -> str:
    """A share that is not 0 or 1 is not rounded to either."""
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def _verdict(test: Metrics) -> str:
    if test["p"] >= SIGNIFICANT:
        return f"no clear difference (paired p = {test['p']:.2f})"
    p = "p < 0.001" if test["p"] < 0.001 else f"p = {test['p']:.3f}"
    return f"{'better' if test['difference'] > 0 else 'WORSE'} (paired {p})"


def _print_relations(evaluation: "Evaluation") -> None:
    def cell(metrics: Metrics, baseline: Metrics, end: str) -> str:
        if not metrics[end]:
            return "not ranked"
        if metrics["questions"][end]["ranks"] < FEW_EDGES:
            return "too few edges"
        return f"{_mrr(metrics, end)} ({baseline[end]['mrr']:.3f})"

    rows = [
        [name, metrics["test_edges"], metrics["novel"]["edges"]]
        + [cell(metrics, evaluation.baseline["relations"][name], end) for end in ("filtered", "heads")]
        for name, metrics in evaluation.metrics["relations"].items()
    ]
    print_rows(["relation", "edges", "novel", "MRR given a source (degree)", "MRR given a target (degree)"], rows)


def _audit_lines(audit: Sequence[Metrics]) -> Iterator[str]:
    commonest = sorted((row for row in audit if row["share"] >= LEAST_SHARE_SHOWN), key=lambda row: -row["share"])
    is_pooled = len({row["relation"] for row in audit}) > 1
    for row in commonest[:FINDINGS_SHOWN]:
        edges = f"{_percent(row['share'])} of the {row['relation'] + ' ' if is_pooled else ''}test edges"
        if row["hidden"]:
            yield f"Hidden from training, since it restates {edges}: {row['path']}"
        elif row["type"] == "near-copy":
            yield f"A near-copy makes {edges} obvious: {row['path']}"
        else:
            yield f"Gives away {edges}, which raises the figures above: {row['path']}"
    if others := len(audit) - len(commonest[:FINDINGS_SHOWN]):
        yield f"--details lists {others} more of the audit's findings."
