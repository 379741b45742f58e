"""Finds where a node's text names another node."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np


class Mentions:
    """Finds the names of one kind's nodes in text, as whole words and in any letter case."""

    def __init__(self, names: Sequence[str]) -> None:
        self._nodes: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)  # of the names that start with a word
        for position, name in enumerate(names):
            if words := _words(name):
                self._nodes[words].append(position)
                self._lengths[words[0]].add(len(words))

    def pairs(self, values: Sequence[Any], holders: Iterable[int]) -> np.ndarray:
        """[2, n]: each of these holders of an attribute, and each node that its value names."""
        found = [(holder, node) for holder in holders for node in self._named_in(values[holder])]
        return np.array(found, dtype=np.int64).reshape(-1, 2).T

    def _named_in(self, value: Any) -> set[int]:
        texts = value if isinstance(value, list) else [value]
        return {
            node
            for words in (_words(text) for text in texts if isinstance(text, str))
            for start, word in enumerate(words)
            for length in self._lengths.get(word, ())
            for node in self._nodes.get(words[start : start + length], ())
        }


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))
