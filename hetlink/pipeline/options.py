"""The choices and defaults that the steps share. The CLI's help reads them, so this imports nothing heavy."""

from collections.abc import Sequence
from numbers import Integral
from typing import Literal

from hetlink.errors import InputError

SETTINGS = ("partial", "free")
MODES = ("end-to-end", "features")
CANDIDATES = ("all", "linked")

DEFAULT_METHOD = "ensemble"
VALIDATION_SHARE = 0.1
TEST_SHARE = 0.2
TOP_K = 20

TopK = int | Literal["all"]


def check_choice(option: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"Unknown {option} {value!r}. The choices are: {', '.join(choices)}.")


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise InputError(f"The seed must be between 0 and {2**31 - 1}, not {seed}.")


def check_top_k(top_k: object) -> None:
    if top_k != "all" and not (isinstance(top_k, Integral) and int(top_k) > 0):
        raise InputError(f"top-k must be a whole number above 0, or 'all', not {top_k!r}.")


def listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
