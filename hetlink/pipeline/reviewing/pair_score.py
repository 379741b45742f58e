"""What a run says of one pair: its score, and the reasons for it."""

from dataclasses import replace

from hetlink.cypher.database import Database
from hetlink.cypher.finding import Found
from hetlink.cypher.templates import statement
from hetlink.explain.adjacency import Edge
from hetlink.explain.findings import Estimate, Findings, Provenance
from hetlink.graph.steps import Step
from hetlink.pipeline.reviewing.ablation import tested_reasons, untested_reasons
from hetlink.pipeline.reviewing.answerers import Answerer
from hetlink.pipeline.reviewing.live_model import live_model
from hetlink.pipeline.reviewing.snapshot import Snapshot
from hetlink.pipeline.reviewing.unlinked import suited_to
from hetlink.schema import PREDICTED


def best_answerer(
    db: Database, snapshot: Snapshot, answering: list[Answerer], first: Found, second: Found
) -> tuple[Answerer | None, tuple[Found, Found], Estimate | None]:
    """Of the runs between the two kinds: that of a known edge, else of the best stored score, else the latest."""
    choices = []
    for answerer in answering:
        relation = answerer.relation
        for source, target in ((first, second), (second, first)):
            if (source.graph, source.kind, target.kind) == (answerer.graph, relation.source, relation.target):
                stored = _stored_prediction(db, answerer, source, target)
                partners = snapshot.adjacency.neighbours(snapshot.node(source), Step(relation.edge_type, True))
                is_as_asked = source == first or source.kind != target.kind
                merit = is_as_asked, snapshot.node(target) in partners, stored.score if stored else 0
                choices.append(((*merit, (answerer.run or {}).get("created", "")), answerer, (source, target), stored))
    return max(choices, key=lambda choice: choice[0])[1:] if choices else (None, (first, second), None)


def _stored_prediction(db: Database, answerer: Answerer, source: Found, target: Found) -> Estimate | None:
    if not answerer.run:
        return None
    text = statement("stored_prediction", type=PREDICTED + answerer.relation.type)
    ends = {"source": source.element_id, "target": target.element_id}
    rows = db.read(text, run=answerer.run["id"], symmetric=answerer.relation.symmetric, **ends)
    return Estimate(**rows[0]) if rows else None


def ask_model(
    db: Database,
    snapshot: Snapshot,
    answerer: Answerer,
    findings: Findings,
    stored: Estimate | None,
    *,
    with_reasons: bool,
) -> tuple[Findings, Provenance, list[str]]:
    """Adds the pair's score and the reasons for it. A known edge is scored as if it were hidden."""
    adjacency = snapshot.adjacency
    pair = Edge(findings.source, Step(answerer.relation.edge_type, True), findings.target)
    untested = "Its reasons are the nearest known analogues, and are not tested."
    if not answerer.has_model:
        findings = replace(findings, estimate=stored, reasons=untested_reasons(adjacency, pair) if with_reasons else [])
        is_stale = bool(answerer.run and answerer.run["stale"])
        return findings, answerer.provenance(is_stale), [f"{answerer.missing_model} {untested}"]
    answerer, unlinked_notes = suited_to(db, adjacency, answerer, {"target": pair.end, "source": pair.start})
    model = live_model(db, snapshot, answerer)
    provenance = answerer.provenance(model.is_stale)
    notes = [answerer.staleness(model.reads_graph)] if model.is_stale else []
    if not (model.knows(pair.start) and model.knows(pair.end)):
        return findings, provenance, notes
    notes += model.caveats(pair.start, pair.end)
    hidden = findings.known if model.reads_graph and pair in findings.known else []
    if hidden and model.is_large and not with_reasons:
        return findings, provenance, [*notes, "Scoring it as if it were hidden is slow: leave out --through for that."]
    estimate, log_odds = model.estimate(pair, hidden)
    findings = replace(findings, estimate=estimate, scored_as_hidden=bool(hidden))
    notes += unlinked_notes if estimate.strength == "weak" else []
    if with_reasons and model.reads_graph:
        findings = replace(findings, reasons=tested_reasons(adjacency, model, pair, hidden, log_odds))
        notes += [] if findings.reasons else ["No group of edges near the pair carries its score."]
    elif with_reasons:
        findings = replace(findings, reasons=untested_reasons(adjacency, pair))
        notes += [f"This {answerer.method} model reads no edges when it scores. {untested}"] if findings.reasons else []
    return findings, provenance, notes
