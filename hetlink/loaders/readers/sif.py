"""Cytoscape's SIF: on each line a source, a relation and any number of targets, or a node alone."""

import sys
from array import array
from pathlib import Path

import numpy as np
import pandas as pd

from hetlink.loaders.files import check_length, text_lines
from hetlink.loaders.readers.plain import TRIPLE
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import Contents, Rows
from hetlink.loaders.text_columns import text_column


def read_sif(path: Path, reading: Reading) -> Contents:
    # Spaces separate names only in a file that has no tab.
    delimiter = "\t" if any("\t" in line for line in text_lines(path, reading.encoding)) else None
    sources, relations, targets, lines = list[str](), list[str](), list[str](), array("q")
    alone = {}
    for number, line in enumerate(text_lines(path, reading.encoding), 1):
        if not line.strip() or line.startswith("#"):
            continue
        source, *rest = map(sys.intern, line.rstrip().split(delimiter))
        if not rest:
            alone[number] = source
            continue
        for target in [cell for cell in rest[1:] if cell.strip()] or [""]:
            sources.append(source)
            relations.append(rest[0])
            targets.append(target)
            lines.append(number)
        check_length(path, len(lines))
    reading.roles[str(path)] = dict(TRIPLE)
    columns = {"source": sources, "relation": relations, "target": targets}
    edges = pd.DataFrame({role: text_column(texts) for role, texts in columns.items()}, np.asarray(lines))
    nodes = pd.DataFrame({"identifier": text_column(list(alone.values()))}, list(alone))
    return Contents([Rows(edges, str(path))], described=[Rows(nodes, str(path))] * bool(alone))
