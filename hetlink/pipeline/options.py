"""The choices and defaults that the steps share. The CLI's help reads them, so this imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from numbers import Integral
from typing import Final, Literal

from hetlink.errors import InputError
from hetlink.graph.dates import period_of

SETTINGS = ("partial", "free")
MODES = ("end-to-end", "features")
CANDIDATES = ("all", "linked")
SPLITS = ("random", "given", "time", "cold-source", "cold-target", "new-source", "new-target")
FEATURE_TYPES = ("text", "smiles", "sequence", "vector", "category")

DEFAULT_METHOD = "ensemble"
BASELINE_METHOD = "degree"
VALIDATION_SHARE = 0.1
TEST_SHARE = 0.2
TOP_K: Final = "auto"  # the best AUTO_DEPTH of each node, less the hopeless pairs of a large run
AUTO_DEPTH = 20
LIST_LIMIT = 20  # of a shortlist, and of the most doubted edges
PATH_LIMIT = 12

TopK = int | Literal["all", "auto"]
Names = str | Sequence[str]
Date = int | str | date


@dataclass(frozen=True)
class SplitOptions:
    """Which edges a split holds out. Making one checks it."""

    kind: str = "random"
    by: str | None = None  # the edge property that holds a fold or a date
    test_from: Date | None = None
    validation_from: Date | None = None
    validation: float = VALIDATION_SHARE
    test: float = TEST_SHARE

    def __post_init__(self) -> None:
        check_choice("split", self.kind, SPLITS)
        if not (self.validation > 0 and self.test > 0 and self.validation + self.test < 1):
            raise InputError("The validation and test shares must each be above 0, and together below 1.")
        if self.by and self.kind not in ("given", "time"):
            raise InputError("--by goes with --split given or --split time.")
        if self.kind == "time":
            test_from, validation_from = self.first_days()
            if validation_from and validation_from >= test_from:
                raise InputError("--validation-from must be earlier than --test-from.")
        elif self.test_from is not None or self.validation_from is not None:
            raise InputError("--test-from and --validation-from go with --split time.")

    @property
    def edge_property(self) -> str:
        """Empty for a split that reads none."""
        return self.by or ("fold" if self.kind == "given" else "")

    def first_days(self) -> tuple[int, int | None]:
        """Of a time split's test edges and, if they are named, its validation edges, as ordinals."""
        if not self.by or self.test_from is None:
            raise InputError(
                "A time split needs --by PROPERTY and --test-from DATE, such as --by year --test-from 2024."
            )
        return _first_day(self.test_from), None if self.validation_from is None else _first_day(self.validation_from)


def _first_day(value: Date) -> int:
    if period := period_of(value):
        return period.first
    raise InputError(f"{value!r} is not a date. Give a year, or ISO text such as 2021-03-04.")


def check_choice(option: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"Unknown {option} {value!r}. The choices are: {', '.join(choices)}.")


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise InputError(f"The seed must be between 0 and {2**31 - 1}, not {seed}.")


def check_top_k(top_k: object) -> None:
    if top_k not in ("all", "auto") and not (isinstance(top_k, Integral) and int(top_k) > 0):
        raise InputError(f"top-k must be a whole number above 0, 'all' or 'auto', not {top_k!r}.")


def list_depth(top_k: TopK) -> int | None:
    """The most pairs to store for a node, or None for all."""
    return None if top_k == "all" else AUTO_DEPTH if top_k == "auto" else int(top_k)


def check_limit(limit: object) -> None:
    if limit is not None and not (isinstance(limit, Integral) and int(limit) > 0):
        raise InputError(f"limit must be a whole number above 0, not {limit!r}.")


def listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def feature_types(features: str | Sequence[str]) -> dict[str, str | None]:
    """Each property of `NAME` or `NAME:TYPE`, with its type if one is given. A name may itself hold a colon."""
    parts = [(text, *text.rpartition(":")[::2]) for text in listed(features)]
    return dict((name, type_) if name and type_ in FEATURE_TYPES else (text, None) for text, name, type_ in parts)
