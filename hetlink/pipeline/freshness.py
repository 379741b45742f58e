"""Brings what is stored about a graph up to date with users' edits, before a command answers from it."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from hetlink import folders
from hetlink.cypher import catalog, survey
from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database

if TYPE_CHECKING:
    from hetlink.cypher.stored import StoredGraph


def refresh(db: Database, records: Iterable[GraphRecord] | None = None) -> None:
    """Set `stale`, remove predictions that have become known edges, and finish interrupted writes.

    That reads the graph, so it is skipped if nothing has been written to the database since the last time.
    """
    commit = catalog.last_commit(db)
    for record in catalog.graph_records(db) if records is None else records:
        if not _is_checked(record, commit):
            from hetlink.pipeline.reconciling import reconcile  # slow to import, and seldom needed

            if reconcile(db, record.name):
                _mark_checked(record, commit)


@contextmanager
def writing_a_run(graph: "StoredGraph") -> Iterator[None]:
    """Refresh from a current view, and spare the next command reading the graphs again after the block's writes.

    Those change no graph. Another client's edit in that time shows in the counts of nodes and edges, or else at the
    next write to the database. The caller holds the write lock.
    """
    from hetlink.pipeline.reconciling import reconcile_with

    db, commit = graph.db, graph.last_commit
    others = [r for r in catalog.graph_records(db) if r.name != graph.record.name and _is_checked(r, commit)]
    counts = [(record, survey.count(db, record)) for record in (graph.record, *others)]
    if not _is_checked(graph.record, commit):
        reconcile_with(graph)
    yield
    commit = catalog.last_commit(db)
    for record, before in counts:
        if survey.count(db, record) == before:
            _mark_checked(record, commit)


def _is_checked(record: GraphRecord, commit: str) -> bool:
    checked = _checked_file(record)
    return bool(commit) and checked.is_file() and checked.read_text() == commit


def _mark_checked(record: GraphRecord, commit: str) -> None:
    checked = _checked_file(record)
    with suppress(OSError):  # it only saves time
        checked.parent.mkdir(parents=True, exist_ok=True)
        checked.write_text(commit)


def _checked_file(record: GraphRecord) -> Path:
    return folders.home() / "checked" / hashlib.sha256(record.name.encode()).hexdigest()[:16]
