"""Tells an attribute's type from its values, where the user declared none."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from hetlink.embed.attributes.numeric import read_vector
from hetlink.embed.attributes.tokens import read_categories, read_sequence

SAMPLED_VALUES = 500
MAJORITY = 0.7  # of the values must look like a type. The rest may be dirty
SHORTEST_SEQUENCE = 20  # a shorter run of capitals is more likely a symbol or a word
SMILES = re.compile(r"(\[[^\]\s]+\]|Cl|Br|[BCNOPSFIbcnops*])(\[[^\]\s]+\]|Cl|Br|[BCNOPSFIbcnops*()=#$:/\\.%\d-]){2,}")
CATEGORY_WORDS = 4  # a longer value is text, however often it is repeated


def detect_type(values: Sequence[Any]) -> str:
    """Of values that are no gaps."""
    sample = values[:: max(len(values) // SAMPLED_VALUES, 1)]

    def most(test: Callable[[Any], object]) -> bool:
        return sum(bool(test(value)) for value in sample) >= MAJORITY * len(sample)

    if most(lambda value: not isinstance(value, bool) and read_vector(value) is not None):
        return "vector"
    if most(lambda value: isinstance(value, str) and SMILES.fullmatch(value.strip())):
        return "smiles"
    if most(_looks_like_a_sequence):
        return "sequence"
    items = [item for value in values for item in read_categories(value) or ()]
    is_short = most(lambda value: all(len(item.split()) <= CATEGORY_WORDS for item in read_categories(value) or ()))
    return "category" if is_short and 2 * len(set(items)) <= len(items) else "text"


def _looks_like_a_sequence(value: Any) -> bool:
    if len(read_sequence(value) or "") < SHORTEST_SEQUENCE:
        return False
    lines = [line.strip() for line in value.splitlines() if not line.lstrip().startswith(">")]
    return not any(" " in line for line in lines)
