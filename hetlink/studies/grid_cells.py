"""What identifies a result of a benchmark, so that a rerun can tell which it already has."""

from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

VERSION = version("hetlink")


@dataclass(frozen=True)
class SplitKey:
    """All that determines a split."""

    graph: str
    fingerprint: str
    trained_on: list[str]  # empty for the whole graph
    held_out: list[str]
    setting: str
    seed: int
    validation_share: float
    test_share: float
    split: str  # the kind; the next three are empty where it does not use them
    by: str
    test_from: str
    validation_from: str


@dataclass(frozen=True)
class Cell:
    """All that determines one set of figures."""

    split_key: SplitKey
    method: str
    hyperparameters: dict[str, Any]  # the defaults too
    mode: str
    candidates: str
    heads: bool

    @property
    def key(self) -> dict[str, Any]:
        fields = asdict(self)
        return fields.pop("split_key") | fields | {"version": VERSION}
