"""Brings what is stored about a graph up to date with users' edits, before a command answers from it."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hetlink import folders
from hetlink.cypher import catalog
from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database


def refresh(db: Database, records: Iterable[GraphRecord] | None = None) -> None:
    """Set `stale`, remove predictions that have become known edges, and finish interrupted writes.

    That reads the graph, so it is skipped if nothing has been written to the database since the last time.
    """
    commit = catalog.last_commit(db)
    for record in catalog.graph_records(db) if records is None else records:
        checked = _checked_file(record)
        if not (commit and checked.is_file() and checked.read_text() == commit):
            from hetlink.pipeline.reconciling import reconcile  # slow to import, and seldom needed

            if reconcile(db, record.name):
                with suppress(OSError):  # it only saves time
                    checked.parent.mkdir(parents=True, exist_ok=True)
                    checked.write_text(commit)


def _checked_file(record: GraphRecord) -> Path:
    return folders.home() / "checked" / hashlib.sha256(record.name.encode()).hexdigest()[:16]
