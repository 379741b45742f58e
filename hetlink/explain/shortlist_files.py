"""A shortlist as a frame, and as a CSV file, a workbook or a page."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from pathlib import Path

import pandas as pd

from hetlink.errors import InputError
from hetlink.explain.adjacency import Adjacency
from hetlink.explain.findings import Candidate, Provenance
from hetlink.explain.rendering import write_page
from hetlink.explain.wording import path_text, question
from hetlink.graph.steps import Step
from hetlink.spreadsheet import write_csv

SUFFIXES = (".csv", ".xlsx", ".html")
CANDIDATE_COLUMNS = ["rank", "rank_low", "rank_high", "identifier", "name", "score", "prior", "like", "against"]
CANDIDATE_COLUMNS += ["mechanism", "strength", "tops_all", "kind"]
SOURCE_COLUMNS = ["relation", "method", "run", "stale", "graph"]
WIDEST_COLUMN = 500  # pixels


def check_suffix(out: str | Path) -> Path:
    if Path(out).suffix.casefold() not in SUFFIXES:
        raise InputError(f"Cannot write {out}: the name must end in {', '.join(SUFFIXES)}.")
    return Path(out)


def shortlist_frame(adjacency: Adjacency, candidates: Sequence[Candidate], provenance: Provenance) -> pd.DataFrame:
    rows = []
    for candidate in candidates:
        findings = candidate.findings
        row = {
            "identifier": adjacency.identifier(candidate.node),
            "name": adjacency.name(candidate.node),
            "kind": adjacency.kind(candidate.node),
            "like": None if candidate.like is None else adjacency.name(candidate.like),
            "against": "; ".join(findings.against) or None,
            "mechanism": path_text(adjacency, findings.mechanisms[0].edges) if findings.mechanisms else None,
        }
        if estimate := findings.estimate:
            row |= vars(estimate) | {"strength": estimate.strength}
        rows.append(vars(candidate) | vars(provenance) | row)
    return pd.DataFrame(rows, columns=CANDIDATE_COLUMNS + SOURCE_COLUMNS)


def write_shortlist(
    path: Path,
    adjacency: Adjacency,
    asked: tuple[int, Step],
    candidates: Sequence[Candidate],
    frame: pd.DataFrame,
    provenance: Provenance,
    notes: Sequence[str],
) -> None:
    """`asked` is the node, and the step from it to its candidates."""
    title = question(adjacency, *asked)
    match path.suffix.casefold():
        case ".csv":
            write_csv(frame, path)
        case ".xlsx":
            about = [("question", title), *asdict(provenance).items(), ("written", date.today().isoformat())]
            _write_workbook(path, frame, pd.DataFrame([*about, *(("note", note) for note in notes)]))
        case _:
            write_page(path, "shortlist.html", adjacency, provenance, notes, title=title, candidates=candidates)


def _write_workbook(path: Path, frame: pd.DataFrame, about: pd.DataFrame) -> None:
    """Cells are written by type, since pandas would let text that looks like a formula or a link become one."""
    import xlsxwriter

    with path.open("wb") as file, xlsxwriter.Workbook(file) as workbook:
        for name, table, has_header in (("shortlist", frame, True), ("about", about, False)):
            sheet = workbook.add_worksheet(name)
            sheet.add_write_handler(str, type(sheet).write_string)
            if has_header:
                sheet.write_row(0, 0, table.columns, workbook.add_format({"bold": True}))
                sheet.freeze_panes(1, 0)
                sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
            for row, cells in enumerate(table.astype(object).where(table.notna(), None).to_numpy(), has_header):
                sheet.write_row(row, 0, cells)
            sheet.autofit(WIDEST_COLUMN)
