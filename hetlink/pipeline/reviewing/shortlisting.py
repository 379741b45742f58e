"""`hetlink.shortlist`: finds what the user asks for, and gives the list as a frame and a file."""

from itertools import islice
from pathlib import Path

import pandas as pd

from hetlink.cypher.database import Database
from hetlink.cypher.finding import Found
from hetlink.cypher.saved import saved_query
from hetlink.errors import InputError
from hetlink.explain.shortlist_files import check_suffix, shortlist_frame, write_shortlist
from hetlink.explain.wording import listed, noun
from hetlink.pipeline.exploring.scope import Scope
from hetlink.pipeline.options import LIST_LIMIT, check_choice, check_limit
from hetlink.pipeline.reviewing.answerers import Answerer, ModelArgument, answerers, opened
from hetlink.pipeline.reviewing.live_model import live_model
from hetlink.pipeline.reviewing.ranked_list import RankedList
from hetlink.pipeline.reviewing.snapshot import snapshot_of
from hetlink.pipeline.reviewing.unlinked import suited_to
from hetlink.pipeline.reviewing.user_list import NodeList, match_list, names_in
from hetlink.pipeline.run_files import check_output_path
from hetlink.progress import notice

ENDS = ("source", "target")


def shortlist(
    db: Database,
    node: str | int,
    *,
    relation: str | None = None,
    limit: int | None = None,
    among: NodeList | None = None,
    novel: bool = False,
    out: str | Path | None = None,
    end: str | None = None,
    graph: str | None = None,
    method: str | None = None,
    model: ModelArgument | None = None,
) -> pd.DataFrame:
    """A node's best candidates. They come from a run's model, so the list has no gaps at any depth.

    Args:
        db: An open connection.
        node: A name, an identifier or `Kind::identifier`, of either end of a relation that has a run.
        relation: Needed only if the node's kind has runs of several.
        limit: How many to list. By default 20, or all of `among`.
        among: Only these nodes: a file, a frame or a list of names. `attrs["unmatched"]` has those that match none.
        novel: Leave out each candidate that a known partner makes obvious.
        out: A `.csv`, `.xlsx` or `.html` file to write.
        end: Which end the node is, `source` or `target`, of a directed relation within one kind.
        graph: Needed only if several graphs have the node and a run.
        method: Whose run to ask. By default, the one that the saved query `candidates` uses.
        model: A model, its file or the id of its run, in place of that run's.

    Returns:
        `rank` among all of the node's candidates, its range `rank_low` to `rank_high`, `identifier`, `name`, `score`,
        `prior`, `like`, `against`, `mechanism`, `strength`, `tops_all`, and where the list came from.

    Example:
        >>> hetlink.shortlist(db, "multiple sclerosis", novel=True, out="meeting.html")
    """
    check_limit(limit)
    check_choice("end", end or ENDS[0], ENDS)
    path = check_output_path(check_suffix(out)) if out else None
    names = None if among is None else names_in(among)
    given, graph = opened(model, graph, method)
    scope = Scope(db, saved_query("candidates"), {"node": node, "relation": relation, "graph": graph, "method": method})
    found, answerer, as_source = _question(scope, answerers(db, scope, given), end)
    snapshot = snapshot_of(db, answerer.graph)
    asker = snapshot.node(found)
    answerer, notes = suited_to(db, snapshot.adjacency, answerer, {"source" if as_source else "target": asker})
    ranked = RankedList(snapshot, answerer, live_model(db, snapshot, answerer), asker, as_source)

    is_wanted = ranked.is_candidate
    unmatched: list[str] = []
    if names is not None:
        is_wanted, unmatched = match_list(snapshot.adjacency, names, ranked.node, ranked.link, ranked.is_candidate)
    limit = limit or (LIST_LIMIT if names is None else len(is_wanted))
    is_page = path is not None and path.suffix.casefold() == ".html"
    candidates = list(islice(ranked.candidates(is_wanted, novel=novel, in_detail=is_page), limit))
    notes += ranked.notes(candidates, limit)
    for note in notes:
        notice(note)

    provenance = answerer.provenance(ranked.model.is_stale)
    frame = shortlist_frame(snapshot.adjacency, candidates, provenance)
    frame.attrs["unmatched"] = unmatched
    if path:
        notes += ["Candidates that a known partner makes obvious are left out."] if novel else []
        notes += [f"Only the {len(names):,} listed nodes were considered."] if names is not None else []
        notes += [f"These match no {noun(ranked.link.end)}: {listed(unmatched)}."] if unmatched else []
        write_shortlist(path, snapshot.adjacency, (ranked.node, ranked.link), candidates, frame, provenance, notes)
    return frame


def _question(scope: Scope, answering: list[Answerer], end: str | None) -> tuple[Found, Answerer, bool]:
    """The one node, relation and end that the user can mean."""
    for reading in scope.readings():
        choices = [
            (found, answerer, as_source)
            for found in reading["node"]
            for answerer in answering
            for as_source in _ends_of(found, answerer, end)
        ]
        if choices:
            break
    else:
        found = reading["node"][0]
        raise InputError(
            f"No run predicts {scope.values.get('relation') or 'a relation'} for the {noun(found.kind)} {found.name!r}"
            f"{f' as its {end}' if end else ''}. Make one with `hetlink run {found.graph} --relation RELATION`."
        )
    choices = [choice for choice in choices if choice[0].name == scope.values["node"]] or choices
    if len(graphs := dict.fromkeys(found.graph for found, *_ in choices)) > 1:
        raise InputError(f"Several graphs have {scope.values['node']!r}. Name the graph: {', '.join(graphs)}.")
    if len(relations := dict.fromkeys(answerer.relation.full_name for _, answerer, _ in choices)) > 1:
        raise InputError(f"There are runs of several relations. Name one with --relation: {', '.join(relations)}.")
    if len(nodes := dict.fromkeys(f"{found.kind}::{found.identifier}" for found, *_ in choices)) > 1:
        raise InputError(f"{scope.values['node']!r} is ambiguous. Use one of: {', '.join(nodes)}.")
    if len(choices) > 1:
        notice(f"{choices[0][0].name} is taken for the source of {choices[0][1].relation.type}. See also --end target.")
    return choices[0]


def _ends_of(found: Found, answerer: Answerer, end: str | None) -> list[bool]:
    """Whether the node is the source, for each end that it can be."""
    relation = answerer.relation
    ends = [name for name in ENDS if found.graph == answerer.graph and getattr(relation, name) == found.kind]
    return [True] if ends and relation.symmetric else [name == "source" for name in ends if end in (None, name)]
