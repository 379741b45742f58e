"""Matches a user's own list of nodes with a node's candidates, and accounts for each entry."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hetlink.errors import InputError, near_matches
from hetlink.explain.adjacency import Adjacency
from hetlink.explain.wording import noun
from hetlink.graph.matching import NAMES_WITH_HINTS, cell_text
from hetlink.graph.steps import Step
from hetlink.loaders.pairs import read_names
from hetlink.progress import notice

NodeList: TypeAlias = str | Path | pd.DataFrame | Iterable[Any]


def names_in(nodes: NodeList) -> list[str]:
    """Each name once."""
    texts = read_names(nodes) if isinstance(nodes, str | Path | pd.DataFrame) else map(cell_text, nodes)
    if not (names := list(dict.fromkeys(text for text in texts if text.strip()))):
        raise InputError("The list of nodes is empty.")
    return names


def match_list(
    adjacency: Adjacency, names: list[str], node: int, link: Step, is_candidate: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """A mask of the candidates that are listed, and the names that match no single node."""
    kind, known = link.end, set(adjacency.neighbours(node, link).tolist())
    is_listed, problems, left_out = np.zeros_like(is_candidate), [], defaultdict(list)
    unmatched: list[str] = []
    for name in names:
        found = adjacency.find(name, kind)
        if len(found) != 1:
            problems.append(_problem(adjacency, name, kind, found, with_hint=len(unmatched) < NAMES_WITH_HINTS))
            unmatched.append(name)
        elif is_candidate[position := adjacency.position(found[0])]:
            is_listed[position] = True
        else:
            reason = "Already known" if found[0] in known else "Known negatives, or otherwise no candidates"
            left_out[reason].append(name)
    report = "\n".join(problems)
    if len(unmatched) == len(names):
        raise InputError(f"None of the listed names matches one {noun(kind)}:\n{report}")
    if unmatched:
        notice(f"{len(unmatched):,} of {len(names):,} listed names could not be matched:\n{report}")
    for reason, of_reason in left_out.items():
        notice(f"{reason} for {adjacency.name(node)}, so not ranked: {', '.join(map(repr, of_reason))}.")
    return is_listed, unmatched


def _problem(adjacency: Adjacency, name: str, kind: str, found: list[int], *, with_hint: bool) -> str:
    if found:
        return f"{name!r} is ambiguous. Use one of: {', '.join(str(adjacency.identifier(node)) for node in found)}."
    return f"No {kind} is called {name!r}.{near_matches(name, adjacency.graph[kind].name) if with_hint else ''}"
