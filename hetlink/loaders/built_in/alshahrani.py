"""The knowledge graph of Alshahrani, Thafar and Essack (2021), as RDF or as the authors' edge list."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from hetlink.errors import InputError
from hetlink.loaders.build import build
from hetlink.loaders.delimited import read_delimited
from hetlink.loaders.files import data_folder, find_file, find_files
from hetlink.loaders.readers.obo import read_hierarchy
from hetlink.loaders.readers.rdf import FORMATS, is_rdf, local_name, read_statements
from hetlink.loaders.reading import Reading, refuse
from hetlink.loaders.rows import ENDS, Rows
from hetlink.loaders.tables import GraphTables
from hetlink.loaders.text_columns import matches
from hetlink.progress import notice
from hetlink.schema import Relation

HOW_TO_GET = (
    "Download edgelist_RDFGraph.txt and mapping_RDFGraph.txt in a browser from "
    "https://www.dropbox.com/sh/ux6omlvv2f1t10e/AAAIBRWDGmlZYIpsU5lMbNHEa?dl=0 and run "
    "`hetlink load alshahrani --source FOLDER`. The folder may hold N-Triples or Turtle instead."
)
SUBCLASS = "subClassOf"

# As in the authors' scripts, the last segment of an IRI tells its kind.
_KINDS = {
    "Gene": r"\d+",
    "Drug": r"CID\w+",
    "Disease": r"DOID:\d+",
    "Phenotype": r"HP:\d+",
    "Function": r"GO:\d+",
}


def read_alshahrani(source: Path | None, mapping: Path | None, edges: Path | None, reading: Reading) -> GraphTables:
    """Read an RDF file or an edge list, or a folder with either and any ontologies."""
    if source and not source.is_dir():
        source, edges = None, source
    folder = source or (None if edges else data_folder("alshahrani"))
    if edges and is_rdf(edges):
        rdf_files, edges = [edges], None
    else:
        rdf_files = []
    if folder and not edges:
        rdf_files += [path for path in find_files(folder, *(f"*{s}" for s in FORMATS)) if path not in rdf_files]

    parts: list[Rows] = []
    names: dict[str, str] = {}
    for path in rdf_files:
        statements = read_statements(path)
        labels = statements.best("name")
        parts.append(_select(Rows(statements.triples, str(path), "")))
        names.update(zip(_identifiers(labels), labels.values(), strict=True))
    if not _has_relations(parts):
        edges = edges or (find_file(folder, "edgelist*") if folder else None)
        if edges:
            parts.append(_select(_read_edge_list(edges, mapping or find_file(edges.parent, "mapping*"), reading)))
    if not _has_relations(parts):
        place = parts[-1].file if parts else folder
        found = f"{place} has no edges of the Alshahrani graph." if place else "The graph's files are not here."
        raise InputError(f"{found} {HOW_TO_GET}")
    for path in find_files(folder, "*.obo") if folder else []:
        terms, parents = read_hierarchy(path, reading)
        parts.append(_select(parents.having(parents.frame.assign(relation=SUBCLASS))))
        names = dict(terms.frame.to_numpy()) | names

    used = pd.Index(list({text for part in parts for end in ENDS for text in part.frame[end].unique()}))
    nodes = pd.DataFrame({"kind": _kinds(used), "identifier": used, "name": [names.get(i, "") for i in used]})
    return build([Rows(nodes, parts[0].file, "")], parts, lambda found, _: [_describe(r) for r in found], reading)


def _describe(found: Relation) -> Relation:
    verb, same_kind = found.type, found.source == found.target
    return Relation(
        found.source,
        "SUBCLASS_OF" if verb == SUBCLASS else verb.upper(),
        found.target,
        verb,
        symmetric=same_kind and verb == "has_interaction",
        hierarchy=same_kind and verb == SUBCLASS,
    )


def _has_relations(parts: list[Rows]) -> bool:
    return any((part.frame.relation != SUBCLASS).any() for part in parts)


def _identifiers(iris: Iterable[str]) -> pd.Index:
    """`DOID:9351` for `http://purl.obolibrary.org/obo/DOID_9351`."""
    segments = pd.Index(list(iris), dtype=str).str.replace(r".*[/#]", "", regex=True)
    return segments.str.replace(r"^(DOID|HP|GO)_", r"\1:", regex=True)


def _kinds(identifiers: pd.Index) -> pd.Index:
    kinds = pd.Index([""] * len(identifiers), dtype=str)
    for kind, pattern in _KINDS.items():
        kinds = kinds.where(~identifiers.str.fullmatch(pattern), kind)
    return kinds


def _select(rows: Rows) -> Rows:
    """The graph's own relations and hierarchies, without rdf:type and other OWL vocabulary."""
    predicates = rows.frame.relation.astype("category").cat.remove_unused_categories().cat
    verbs = pd.Categorical(predicates.categories.map(local_name))[predicates.codes.to_numpy()]
    edges = pd.DataFrame({"relation": verbs}, index=rows.frame.index)
    known = pd.Series(True, edges.index)
    for end in ENDS:
        iris = rows.frame[end].astype("category").cat
        identifiers, codes = _identifiers(iris.categories.tolist()), iris.codes.to_numpy()
        edges[end] = pd.Categorical(identifiers)[codes]
        known &= (_kinds(identifiers) != "")[codes]
    is_relation = edges.relation.isin([verb for verb in verbs.categories if verb.startswith("has_")])
    if strangers := int((is_relation & ~known).sum()):
        notice(f"{Path(rows.file).name}: left out {strangers:,} edges with an end that is no {', '.join(_KINDS)}.")
    return rows.having(edges[known & (is_relation | (edges.relation == SUBCLASS))])


def _read_edge_list(path: Path, mapping_file: Path | None, reading: Reading) -> Rows:
    edges = _numbers_last(path, reading, "source", "target", "relation")
    if not mapping_file:
        raise InputError(f"{path} needs mapping_RDFGraph.txt beside it, or named with --nodes. {HOW_TO_GET}")
    mapping = _numbers_last(mapping_file, reading, "iri", "number")
    pairs = mapping.frame.astype(str).drop_duplicates()
    refuse(mapping.having(pairs), pairs.number.duplicated(), "the number {number} stands for two IRIs")
    numbers, iris = pd.Index(pairs.number), pd.Categorical(pairs.iri)
    columns = {}
    for role, cells in edges.frame.items():
        positions = numbers.get_indexer(cells.cat.categories)[cells.cat.codes]
        refuse(edges, positions < 0, f"the {role} {{{role}!r}} is not in the mapping")
        columns[role] = iris[positions]
    return edges.having(pd.DataFrame(columns, index=edges.frame.index))


def _numbers_last(path: Path, reading: Reading, *roles: str) -> Rows:
    """A table with no header, whose rows end in a number."""
    sheet = read_delimited(path, reading)
    line = sheet.first_full_row()
    if len(sheet.head[line]) < len(roles):
        raise InputError(f"{path}, line {line}: expected rows of {', '.join(roles)}.")
    rows = sheet.starting_at(line).rows({role: position for position, role in enumerate(roles)}, reading)
    rows = rows.having(rows.frame[list(roles)])
    refuse(rows, ~matches(rows.frame[roles[-1]], r"\d+"), f"expected rows of {', '.join(roles)}")
    return rows
