"""All that a user passes as nodes and edges: files, folders of parts and frames, read into checked rows."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from hetlink.errors import InputError
from hetlink.loaders.columns import NODE_ROLES, check_roles
from hetlink.loaders.delimited import opening
from hetlink.loaders.denials import mark_denials
from hetlink.loaders.files import find_files, plain_name, series_name
from hetlink.loaders.node_index import BLANK
from hetlink.loaders.readers.neo4j_csv import has_admin_header, read_admin_file
from hetlink.loaders.readers.primekg import join_by_index
from hetlink.loaders.reading import Reading
from hetlink.loaders.recognition import Side, checked_format, file_format, read_source, side_by_name
from hetlink.loaders.rows import ENDS, FOLD, Contents, Rows
from hetlink.loaders.text_columns import constant, matches
from hetlink.progress import notice
from hetlink.schema import PREDICTED

Source: TypeAlias = str | Path | pd.DataFrame
Sources: TypeAlias = Source | Sequence[Source] | None

# What lies beside the data in a folder.
_NOT_DATA = re.compile(r"_.*|(?:readme|licen[cs]e).*|.*\.(?:md|sh|ps1|py|log|report|crc|ya?ml|toml|pdf|html|png)|~\$.*")
_FOLD_NAMES = {"train": "train", "valid": "validation", "validation": "validation", "dev": "validation", "test": "test"}


def listed(sources: Sources) -> list[Path | pd.DataFrame]:
    if sources is None:
        return []
    several = [sources] if isinstance(sources, str | Path | pd.DataFrame) else sources
    if not isinstance(several, Sequence) or not all(isinstance(source, Source) for source in several):
        raise InputError("Nodes and edges are paths or pandas frames. Put other rows in a `pd.DataFrame` first.")
    return [source if isinstance(source, pd.DataFrame) else Path(source).expanduser() for source in several]


def read_inputs(nodes: Sources, edges: Sources, folds: Mapping[str, Sources], reading: Reading) -> Contents:
    """Rows without blank ends, and with denials marked. Edges have a relation if a file or an option gives one."""
    check_roles(reading.columns)
    reading.format = reading.format and checked_format(reading.format)
    if len(reading.kinds) not in (0, len(ENDS)):
        raise InputError("--kinds takes the kind of the sources and that of the targets, as in --kinds Drug,Disease.")
    contents, seen = Contents(), set[tuple[Path, Side]]()
    contents.extend(_read_all(listed(edges), "edges", reading, seen))
    for fold, sources in folds.items():
        part = _read_all(listed(sources), "edges", reading, set())
        part.edges = [_in_fold(rows, fold) for rows in part.edges]
        contents.extend(part)
    contents.extend(_read_all(listed(nodes), "nodes", reading, seen))
    _check_columns_used(reading)
    join_by_index(contents)
    contents.edges = [_checked(mark_denials(_with_options(rows, reading), reading), reading) for rows in contents.edges]
    return contents


def _read_all(
    sources: list[Path | pd.DataFrame], side: Side, reading: Reading, seen: set[tuple[Path, Side]]
) -> Contents:
    contents, header_file, parts = Contents(), None, []
    for source, holds in [entry for given in sources for entry in _expanded(given, side)]:
        if isinstance(source, pd.DataFrame):
            contents.extend(read_source(source, holds, reading))
            continue
        if not _is_admin(source, reading):
            header = _header_beside(source, reading) or header_file
            files = [(source, header if file_format(source, reading, holds) == "table" else None)]
        elif len(opening(source, reading.encoding)[1]) > 1:
            files = [(source, source)]
        else:  # a header alone: of the parts beside it, and of the files after it
            header_file = source if source in [s for s in sources if isinstance(s, Path)] else None
            files = [(path, source) for path in _series(source) if path != source]
        for path, header in files:
            if (key := (path.resolve(), "edges" if header else holds)) not in seen:
                seen.add(key)
                found = read_admin_file(path, header, reading) if header else read_source(path, holds, reading)
                parts.append((path, found))
    _name_after_files(parts, reading)
    for _, found in parts:
        contents.extend(found)
    return contents


def _expanded(source: Path | pd.DataFrame, side: Side) -> list[tuple[Path | pd.DataFrame, Side]]:
    """A folder's files, each with what its name says that it holds."""
    if isinstance(source, pd.DataFrame) or not source.is_dir():
        return [(source, side)]
    paths = [
        path for path in find_files(source, "*") if path.is_file() and not _NOT_DATA.fullmatch(plain_name(path).name)
    ]
    has_named_nodes = any(side_by_name(path.name) == "nodes" for path in paths)
    entries = [(path, side_by_name(path.name) or ("edges" if has_named_nodes else side)) for path in paths]
    if not any(holds == side for _, holds in entries):
        raise InputError(f"The folder {source} has no file of {side}.")
    return [(path, holds) for path, holds in entries if side == "edges" or holds == "nodes"]


def _is_admin(path: Path, reading: Reading) -> bool:
    is_text = reading.format in (None, "neo4j") and file_format(path, reading) == "table"
    return is_text and has_admin_header(path, reading.encoding)


def _series(path: Path) -> list[Path]:
    pattern = f"*{plain_name(path).suffix}"
    return [other for other in find_files(path.parent, pattern) if series_name(other) == series_name(path)]


def _header_beside(path: Path, reading: Reading) -> Path | None:
    names = (f"{series_name(path)}{mark}header{plain_name(path).suffix}" for mark in "-_.")
    return next((file for name in names if (file := path.with_name(name)).is_file() and _is_admin(file, reading)), None)


def _name_after_files(parts: list[tuple[Path, Contents]], reading: Reading) -> None:
    """Files that differ in more than a part number hold different things, which their names then tell."""
    names = {path: re.sub(r"[-_. ]*\d+$", "", series_name(path)) for path, _ in parts}
    with_edges = {names[path] for path, found in parts if found.edges}
    for path, found in parts:
        name = names[path]
        if len(with_edges) > 1 and with_edges <= _FOLD_NAMES.keys():
            found.edges = [_in_fold(rows, _FOLD_NAMES[name]) for rows in found.edges]
        elif len(with_edges) > 1 and not reading.relation:
            found.edges = [_filled(rows, "relation", name, announce=True) for rows in found.edges]


def _filled(rows: Rows, role: str, value: str, *, announce: bool = False) -> Rows:
    if role in rows.frame:
        return rows
    if announce:
        notice(f"{Path(rows.file).name} has no column for the {role}, so that is {value!r}, after the file.")
    return rows.assign(**{role: constant(value, len(rows.frame))})


def _in_fold(rows: Rows, fold: str) -> Rows:
    return rows.assign(**{FOLD: constant(fold, len(rows.frame))})


def _with_options(rows: Rows, reading: Reading) -> Rows:
    values = dict(zip(("source_kind", "target_kind"), reading.kinds, strict=False)) | {"relation": reading.relation}
    for role, value in values.items():
        rows = _filled(rows, role, value) if value else rows
    return rows


def _check_columns_used(reading: Reading) -> None:
    used = {role for roles in reading.roles.values() for role in roles}
    for role, header in reading.columns.items():
        if header and role not in used:
            advice = (
                "It is for the node file: pass that with --nodes." if role in NODE_ROLES else "They have no columns."
            )
            raise InputError(f"--column {role}={header} does not apply to these files. {advice}")


def _checked(rows: Rows, reading: Reading) -> Rows:
    for end in ENDS:
        rows = reading.reject(rows, matches(rows.frame[end], BLANK), f"the {end} is empty", partial(_blank_end, end))
    for role in ("relation", "source_kind", "target_kind"):
        if role in rows.frame:
            rows = reading.reject(rows, matches(rows.frame[role], ""), f"the {role.replace('_', ' ')} is empty")
    if "relation" not in rows.frame:
        return rows
    return reading.reject(
        rows,
        matches(rows.frame.relation, PREDICTED + ".*"),
        "the edge is a prediction",
        lambda row: f"the relation {row.relation!r} starts with {PREDICTED}, which marks hetlink's predictions.",
    )


def _blank_end(end: str, edge: pd.Series) -> str:
    return f"the {end} {edge[end]!r} is an empty identifier." if edge[end] else f"the {end} is empty."
