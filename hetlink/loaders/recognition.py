"""Which reader reads a file or a sheet: as `--format` says, or else by its suffix or its header."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import pandas as pd

from hetlink.errors import InputError, near_matches
from hetlink.loaders import sheet_sources
from hetlink.loaders.columns import EDGE_ROLES, NODE_ROLES, edge_columns, node_columns
from hetlink.loaders.delimited import opening, read_delimited
from hetlink.loaders.files import plain_name
from hetlink.loaders.readers import ctd, kgx, neo4j_csv, phenotype_annotations, plain, primekg, rdf, sssom
from hetlink.loaders.readers.gaf import read_gaf
from hetlink.loaders.readers.graphml import read_graphml
from hetlink.loaders.readers.obo import read_obo
from hetlink.loaders.readers.owl import read_rdf
from hetlink.loaders.readers.sif import read_sif
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import Contents
from hetlink.loaders.sheet import Sheet
from hetlink.progress import notice

Side = Literal["nodes", "edges"]

# Tables that are told by their header, whatever holds them.
LAYOUTS: dict[str, tuple[Callable[[list[str]], bool], Callable[[Sheet, Reading], Contents]]] = {
    "apoc": (neo4j_csv.is_apoc_header, neo4j_csv.read_apoc),
    "neo4j": (neo4j_csv.is_admin_header, neo4j_csv.read_admin),
    "primekg": (primekg.is_primekg_header, primekg.read_primekg),
    "sssom": (sssom.is_sssom_header, sssom.read_sssom),
    "kgx": (kgx.is_kgx_header, kgx.read_kgx),
    "hpoa": (phenotype_annotations.is_hpo_header, phenotype_annotations.read_hpo_annotations),
    "ctd": (ctd.is_ctd_header, ctd.read_ctd),
}
# Files with a syntax of their own.
READERS = {"sif": read_sif, "graphml": read_graphml, "gaf": read_gaf, "obo": read_obo, "rdf": read_rdf}
CONTAINERS = ("excel", "parquet", "json", "jsonl")
ALIASES = {"csv": "table", "tsv": "table", "drkg": "triples", "owl": "rdf", "xlsx": "excel", "hpo": "hpoa"}
ALIASES |= dict.fromkeys(("neo4j-admin", "biocypher"), "neo4j")
FORMATS = ("table", "triples", *LAYOUTS, *READERS, *CONTAINERS)

_SUFFIXES = {f".{name}": name for name in (*READERS, "parquet", "json", "jsonl")}
_SUFFIXES |= {".pq": "parquet", ".ndjson": "jsonl"} | dict.fromkeys(rdf.FORMATS, "rdf")
_SUFFIXES |= dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel")
_OPENINGS = {
    "gaf": r"!\s*gaf-version",
    "obo": r"format-version:|\[Term\]",
    "graphml": r"(?s:<.*<graphml|<graphml)",
    "rdf": r"@prefix|(?s:<.*<rdf:RDF)|<\w+:[^>\s]*>\s+<\w+:[^>\s]*>\s.*\.\s*\n",
    "jsonl": r'\{\s*".*\}\s*\n\s*\{',
    "json": r'\[\s*\{|\{\s*"',
    "XML": r"<\?xml|<!DOCTYPE|<html",
    "GML": r"graph\s*\[|Creator \"",
}
_NODE_NAME, _EDGE_NAME = (
    re.compile(rf"(?i)(?<![a-z])(?:{w})(?![a-z])") for w in ("nodes?", "edges?|links|relationships")
)


def checked_format(name: str) -> str:
    format_ = ALIASES.get(name.casefold(), name.casefold())
    if format_ not in FORMATS:
        raise InputError(
            f"Unknown format {name!r}.{near_matches(name, FORMATS)} The formats are: {', '.join(FORMATS)}."
        )
    return format_


def side_by_name(name: str) -> Side | None:
    """What a file in a folder, or a sheet in a workbook, says that it holds."""
    return "edges" if _EDGE_NAME.search(name) else "nodes" if _NODE_NAME.search(name) else None


def file_format(path: Path, reading: Reading, side: Side = "edges") -> str:
    suffix = plain_name(path).suffix
    if suffix in (".tar", ".tgz", ".7z", ".rar"):
        raise InputError(f"{path} is an archive. Unpack it, and pass its files or its folder.")
    # Beside edges in a syntax of their own, the nodes are a table.
    if reading.format in CONTAINERS or (reading.format in READERS and side == "edges"):
        return reading.format
    format_ = _SUFFIXES.get(suffix, "table")
    if format_ not in ("table", "sif", "json", "gaf"):
        return format_
    comments, lines = opening(path, reading.encoding)
    if format_ in ("sif", "gaf") and reading.format:
        return "table"
    if format_ == "sif":  # Hetionet's and Pathway Commons' are tables with a header
        has_header = lines and plain.header_fit(edge_columns, {})(re.split(r"[\t ]", lines[0].strip()))
        is_triple = plain.given_columns(reading, EDGE_ROLES).items() <= plain.TRIPLE.items()
        return "sif" if is_triple and not has_header else "table"
    starts = "".join(lines[:20]).lstrip(), *comments[:20]
    found = next((name for name, pattern in _OPENINGS.items() if any(re.match(pattern, s) for s in starts)), format_)
    if found not in FORMATS:
        raise InputError(f"{path} is {found}, which hetlink does not read. Save it as GraphML or as a table.")
    return found


def open_sheets(source: Path | pd.DataFrame, side: Side, reading: Reading) -> dict[str, Sheet]:
    """The tables that a file or frame holds, by name if it can hold several."""
    if isinstance(source, pd.DataFrame):
        return {"": sheet_sources.frame_sheet(source, f"the frame of {side}")}
    match file_format(source, reading, side):
        case "excel":
            return sheet_sources.read_workbook(source)
        case "json":
            return sheet_sources.read_json(source, reading.encoding)
        case "jsonl":
            return {"": sheet_sources.read_json_lines(source, reading.encoding)}
        case "parquet":
            return {"": sheet_sources.read_parquet(source)}
    return {"": read_delimited(source, reading)}


def read_source(source: Path | pd.DataFrame, side: Side, reading: Reading) -> Contents:
    if isinstance(source, Path) and (reader := READERS.get(file_format(source, reading, side))):
        contents = reader(source, reading)
        return contents if side == "edges" else Contents([], contents.nodes, contents.described)
    contents, sheets = Contents(), open_sheets(source, side, reading)
    for name in _chosen_sheets(sheets, side, reading):
        holds = (side_by_name(name) if len(sheets) > 1 else None) or side
        contents.extend(_read_sheet(sheets[name], holds, reading))
    return contents


def _read_sheet(sheet: Sheet, side: Side, reading: Reading) -> Contents:
    if reading.format not in ("table", "triples"):
        for name, (recognises, read) in LAYOUTS.items():
            # Any table of edges may have an `id` and a `category`, and the columns of a report may describe nodes.
            suits = side == "edges" or name not in ("sssom", "hpoa", "ctd")
            if suits and reading.format in (None, name, *CONTAINERS) and (headed := sheet.find_header(recognises)):
                if name == "kgx" and (side == "edges") != ("subject" in headed.names):
                    break
                return read(headed, reading)
    if side == "nodes":
        return Contents(nodes=[kgx.with_one_category(plain.read_node_table(sheet, reading))])
    if reading.format in LAYOUTS:
        header = sheet.header or sheet.head[sheet.first_full_row()]
        raise InputError(f"{sheet.file} lacks the header of the format {reading.format}. It starts with {header}.")
    return Contents([plain.read_edge_table(sheet, reading)])


def _chosen_sheets(sheets: dict[str, Sheet], side: Side, reading: Reading) -> list[str]:
    if len(sheets) == 1 and not (reading.sheets and "" not in sheets and side == "edges"):
        return list(sheets)
    file = next(iter(sheets.values())).file.rpartition(" [")[0]
    by_name = [name for name in sheets if side_by_name(name) in (side, "nodes")]
    if reading.sheets:
        chosen = [
            name for name in sheets if name in reading.sheets and (side, side_by_name(name)) != ("nodes", "edges")
        ]
    elif any(side_by_name(name) == side for name in sheets):
        chosen = by_name
    else:
        choose, roles = (edge_columns, EDGE_ROLES) if side == "edges" else (node_columns, NODE_ROLES)
        fit = plain.header_fit(choose, plain.given_columns(reading, roles))
        chosen = [name for name, sheet in sheets.items() if any(map(fit, list(sheet.head.values())[:10]))]
        chosen *= len(chosen) == 1
    if not chosen:
        raise InputError(f"{file} has the sheets {list(sheets)}. Say which hold the {side}, with --sheet NAME.")
    if others := [name for name in sheets if name not in chosen and not side_by_name(name)]:
        notice(f"{Path(file).name}: read the sheets {chosen}, and not {others}.")
    return chosen
