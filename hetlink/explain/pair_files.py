"""What is said about one pair, as a sentence, a frame and a page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from hetlink.explain.adjacency import Adjacency, Edge
from hetlink.explain.digits import probability_text
from hetlink.explain.findings import Findings, Provenance, support
from hetlink.explain.rendering import write_page
from hetlink.explain.wording import kind_of_path, listed, path_text, statement

PATH_COLUMNS = ["path", "weight", "evidence", "names", "identifiers", "kinds", "types"]
PAIR_COLUMNS = ["relation", "score", "prior", "method", "stale", "graph", "note"]
ANSWER_COLUMNS = ["question", "summary", "score_without", "edges"]
MORE_PATHS = "There are more paths than these. Raise the limit to see them."


def summary(adjacency: Adjacency, findings: Findings, provenance: Provenance) -> str:
    source, target, estimate = adjacency.name(findings.source), adjacency.name(findings.target), findings.estimate
    known = f"Known: {listed([statement(adjacency, edge) for edge in findings.known])}. " if findings.known else ""
    if estimate is None:
        return known.strip() if known and provenance.method else f"{known}No model scores {source} with {target}."
    prior = f", {estimate.against_prior} of {probability_text(estimate.prior or 0)}" if estimate.against_prior else ""
    hidden = ", as if it were hidden" if findings.scored_as_hidden else ""
    scored = (
        f"{provenance.method} scores {source} -{provenance.relation}-> {target} at {probability_text(estimate.score)}"
    )
    return f"{known}{scored}{hidden}{prior}: {estimate.strength}."


def pair_frame(adjacency: Adjacency, findings: Findings, provenance: Provenance, has_more: bool) -> pd.DataFrame:
    def row(question: str, edges: Sequence[Edge], /, **columns: Any) -> dict[str, Any]:
        nodes = [edges[0].start, *(edge.end for edge in edges)]
        return columns | {
            "question": question,
            "path": path_text(adjacency, edges),
            "names": list(map(adjacency.name, nodes)),
            "identifiers": list(map(adjacency.identifier, nodes)),
            "kinds": list(map(adjacency.kind, nodes)),
            "types": [edge.step.relation[1] for edge in edges],
        }

    def triple(edge: Edge) -> list[Any]:
        source, _, target = edge if edge.step.forward else adjacency.turned(edge)
        return [adjacency.identifier(source), edge.step.relation[1], adjacency.identifier(target)]

    rows = [
        row("mechanism", m.edges, weight=m.weight, summary=support(adjacency, m) or None) for m in findings.mechanisms
    ]
    rows += [row("other path", path.edges, weight=path.weight) for path in findings.other_paths]
    for reason in findings.reasons:
        evidence = None if reason.effect is None else kind_of_path(adjacency, reason.example)
        columns = {
            "summary": reason.summary,
            "score_without": reason.score_without,
            "edges": list(map(triple, reason.edges)),
        }
        rows.append(row("reason", reason.example, weight=reason.effect, evidence=evidence, **columns))
    rows += [row("known edge", [edge], summary=f"{statement(adjacency, edge)}.") for edge in findings.known]
    of_pair = vars(provenance) | (vars(findings.estimate) if findings.estimate else {})
    of_pair["note"] = MORE_PATHS if has_more else None
    names = PATH_COLUMNS + PAIR_COLUMNS + ANSWER_COLUMNS
    return pd.DataFrame([[(of_pair | own).get(name) for name in names] for own in rows], columns=names)


def write_pair_page(
    path: Path, adjacency: Adjacency, findings: Findings, provenance: Provenance, notes: Sequence[str]
) -> None:
    write_page(path, "pair.html", adjacency, provenance, notes, findings=findings)
