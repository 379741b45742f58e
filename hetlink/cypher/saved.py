"""The saved queries: `queries/NAME.cypher`, whose header describes each and gives its parameters' defaults."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from hetlink.cypher.composing import NODE_PARAMETERS, compose, general_slots, read_folder
from hetlink.errors import InputError, near_matches

PARAMETER_LINE = "// :param "  # ends the header. Without its slashes, it is a command of Neo4j Browser


@dataclass(frozen=True)
class SavedQuery:
    name: str
    source: str  # the file, with its slots

    @property
    def text(self) -> str:
        """Cypher to paste. The parameters' line stands in a block comment, so that it can be pasted too."""
        comments, _, rest = self.source.partition(PARAMETER_LINE)
        header = f"/* In Neo4j Browser, first run this line with your values:\n:param {rest.splitlines()[0]}\n*/"
        return f"{comments}{header}\n{self.composed({})}\n"

    @property
    def comments(self) -> list[str]:
        """What the query answers, then notes."""
        return [line.removeprefix("// ") for line in self.source.partition(PARAMETER_LINE)[0].splitlines()]

    @property
    def header(self) -> dict[str, Any]:
        values = self.source.partition(PARAMETER_LINE)[2].splitlines()[0]
        return json.loads(re.sub(r"(\w+): ", r'"\1": ', values))

    @property
    def required(self) -> list[str]:
        """Where the header has a value for a node, that is only an example."""
        return [name for name, value in self.header.items() if name in NODE_PARAMETERS and value is not None]

    @property
    def usage(self) -> str:
        optional = (name if value is None else f"{name}={value}" for name, value in self.header.items())
        return " ".join([*self.required, *(f"[{text}]" for text in list(optional)[len(self.required) :])])

    def values(self, given: dict[str, Any]) -> dict[str, Any]:
        """Every parameter's value, of the type that its default has. Those without a default are text."""
        header, given = self.header, {name: value for name, value in given.items() if value is not None}
        if unknown := [name for name in given if name not in header]:
            raise InputError(f"{self.name} has no parameter {unknown[0]!r}. It takes: {self.usage}")
        if missing := [name for name in self.required if name not in given]:
            example = f'--param "{missing[0]}={header[missing[0]]}"'
            raise InputError(f"{self.name} needs the parameter {missing[0]!r}, as in {example}.")
        return header | {name: _typed(name, str(value), header[name]) for name, value in given.items()}

    def composed(self, slots: Mapping[str, str], values: Mapping[str, Any] | None = None) -> str:
        """The query without its header, with faster `slots`. With `values` written in, it needs no parameters."""
        body = self.source.partition(PARAMETER_LINE)[2].partition("\n")[2]
        return compose(body, general_slots(values) | dict(slots))


@cache
def saved_queries() -> dict[str, SavedQuery]:
    return {name: SavedQuery(name, source) for name, source in sorted(read_folder("queries").items())}


def is_name(text: str) -> bool:
    """Whether the text is one word, which no Cypher statement is."""
    return bool(re.fullmatch(r"[\w.-]*", text.strip()))


def saved_query(name: str) -> SavedQuery:
    queries = saved_queries()
    if found := queries.get(name.strip().casefold().replace("_", "-")):
        return found
    raise InputError(f"No saved query {name!r}.{near_matches(name, queries)} The choices are: {', '.join(queries)}.")


def _typed(name: str, text: str, default: Any) -> Any:
    if isinstance(default, int):
        if not re.fullmatch(r"[0-9]{1,8}", text) or not int(text):
            raise InputError(f"{name} must be a whole number from 1 to 99999999, not {text!r}.")
        return int(text)
    if isinstance(default, float):
        try:
            return float(text)
        except ValueError:
            raise InputError(f"{name} must be a number, not {text!r}.") from None
    return text
