"""`hetlink.explain`: how a pair might work, and why its model ranks it."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from hetlink.cypher.database import Database
from hetlink.cypher.finding import Found
from hetlink.cypher.saved import saved_query
from hetlink.errors import InputError, near_matches
from hetlink.explain import wording
from hetlink.explain.adjacency import Adjacency
from hetlink.explain.findings import Findings, Provenance
from hetlink.explain.pair_files import pair_frame, summary, write_pair_page
from hetlink.pipeline.exploring.scope import Scope
from hetlink.pipeline.options import PATH_LIMIT, check_limit
from hetlink.pipeline.reviewing.answerers import Answerer, ModelArgument, answerers, opened
from hetlink.pipeline.reviewing.pair_score import ask_model, best_answerer
from hetlink.pipeline.reviewing.snapshot import Snapshot, snapshot_of
from hetlink.pipeline.run_files import check_output_path
from hetlink.progress import notice
from hetlink.schema import EdgeType, is_kind

ROWS_PER_REASON = 3  # reasons and known edges take up to a third of the limit, and what the mechanisms leave


def explain(
    db: Database,
    source: str | int,
    target: str | int,
    *,
    through: str | int | None = None,
    graph: str | None = None,
    relation: str | None = None,
    method: str | None = None,
    model: ModelArgument | None = None,
    limit: int | None = None,
    html: str | Path | None = None,
) -> pd.DataFrame:
    """The function `hetlink.explain`, whose docstring is that of the subpackage of the same name."""
    check_limit(limit)
    page = check_output_path(html) if html else None
    given, graph = opened(model, graph, method)
    parameters = {"source": source, "target": target, "relation": relation, "graph": graph}
    scope = Scope(db, saved_query("evidence"), parameters, method)
    (first,), (second,) = next(scope.readings()).values()
    snapshot = snapshot_of(db, first.graph)
    adjacency, limit = snapshot.adjacency, limit or PATH_LIMIT
    answerer, ends, stored = best_answerer(db, snapshot, answerers(db, scope, given), first, second)
    edge_type, (start, end) = _orient(snapshot, scope, answerer, ends)

    negatives = answerer.negatives if answerer else ()
    mechanisms = snapshot.mechanisms(adjacency.kind(start), adjacency.kind(end), edge_type, negatives)
    passed = None if through is None else _through(adjacency, str(through), start, end)
    findings = Findings(
        start,
        end,
        mechanisms=list(islice(mechanisms.between(start, end, passed), limit + 1)),
        known=adjacency.edges_between(start, end),
        against=snapshot.objections(edge_type, negatives).against(start, end) if edge_type else [],
    )
    provenance = Provenance(first.graph)
    notes: list[str] = []
    if answerer:
        findings, provenance, notes = ask_model(db, snapshot, answerer, findings, stored, with_reasons=passed is None)
    if passed is None and not (findings.mechanisms or findings.reasons):
        findings = replace(findings, other_paths=list(islice(mechanisms.through_anything(start, end), limit + 1)))
    shown, has_more = _within(findings, limit, with_known=passed is None)
    if not shown.mechanisms:
        avoiding = "that avoids look-alikes" if through is None else f"through {through}"
        notes.append(f"There is no known path of two to four steps {avoiding}.")

    for line in (summary(adjacency, findings, provenance), *(f"Against it: {t}." for t in findings.against), *notes):
        notice(line if line.isprintable() else repr(line))
    if page:
        write_pair_page(page, adjacency, replace(shown, known=findings.known), provenance, notes)
    return pair_frame(adjacency, shown, provenance, has_more)


def _orient(
    snapshot: Snapshot, scope: Scope, answerer: Answerer | None, ends: tuple[Found, Found]
) -> tuple[EdgeType | None, tuple[int, int]]:
    """The pair's relation, if that is plain, and its nodes in the order in which relations run between their kinds."""
    first, second = map(snapshot.node, ends)
    if answerer:
        return answerer.relation.edge_type, (first, second)
    between = [r for r in snapshot.record.relations if scope.includes(r) and not r.denies]
    onward, back = ([r for r in between if (r.source, r.target) == (a.kind, b.kind)] for a, b in (ends, ends[::-1]))
    if scope.values.get("relation") and not (onward or back):
        raise InputError(f"{scope.values['relation']} does not join the kinds {ends[0].kind} and {ends[1].kind}.")
    relations, nodes = (onward, (first, second)) if onward or not back else (back, (second, first))
    return relations[0].edge_type if len(relations) == 1 else None, nodes


def _through(adjacency: Adjacency, text: str, start: int, end: int) -> np.ndarray:
    """A mask of the nodes of the kind so called, or else of the nodes so called."""
    if kinds := [kind for kind in adjacency.kinds if is_kind(text, kind)]:
        return adjacency.of_kinds(*kinds)
    nodes = {node for kind in adjacency.kinds for node in adjacency.find(text, kind)}
    if not nodes:
        names = (name for kind in adjacency.kinds for name in adjacency.graph[kind].name)
        hint = near_matches(text, adjacency.kinds) or near_matches(text, names)
        raise InputError(f"No kind or node is called {text!r}.{hint} The kinds are: {wording.listed(adjacency.kinds)}.")
    if nodes <= {start, end}:
        raise InputError(f"{text!r} is an end of the pair, so no path passes through it.")
    return np.isin(np.arange(adjacency.node_count), list(nodes))


def _within(findings: Findings, limit: int, *, with_known: bool) -> tuple[Findings, bool]:
    """At most `limit` rows, and whether there are more."""
    paths, known = findings.mechanisms or findings.other_paths, findings.known if with_known else []
    other_rows = min(len(findings.reasons) + len(known), max(limit // ROWS_PER_REASON, limit - len(paths)))
    known_rows = min(len(known), max(other_rows - len(findings.reasons), other_rows // 2))
    shown = replace(
        findings,
        mechanisms=findings.mechanisms[: limit - other_rows],
        other_paths=findings.other_paths[: limit - other_rows],
        reasons=findings.reasons[: other_rows - known_rows],
        known=known[:known_rows],
    )
    return shown, len(paths) + len(findings.reasons) + len(known) > limit
