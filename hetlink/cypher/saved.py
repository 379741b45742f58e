"""The saved queries: `queries/NAME.cypher`, whose header describes each and gives its parameters' defaults."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, Self

from hetlink.cypher.templates import quote
from hetlink.errors import InputError, near_matches
from hetlink.schema import PREDICTED

NODE_PARAMETERS = ("node", "source", "target")  # where the header has a value for one, that is only an example

# Neo4j 5 scans the whole database for what a query does not spell out, so hetlink rewrites these parts.
NODE_SEARCH = re.compile(r"MATCH \((\w+)\) WHERE coalesce\(graph\.label.*\n.*toString\(\$\1\)(?:.*\n){2}.*")
NODE_SEEK = r"UNWIND $\1[graph.name] AS \1_id MATCH (\1) WHERE elementId(\1) = \1_id"
ANY_TYPE = "$any(types)"
DEGREE = "COUNT { (inner)-[e]-() WHERE type(e) = type }"


@dataclass(frozen=True)
class SavedQuery:
    name: str
    text: str

    @property
    def comments(self) -> list[str]:
        """What the query answers, then notes."""
        return [line.removeprefix("// ") for line in self.text.partition("// :param ")[0].splitlines()]

    @property
    def header(self) -> dict[str, Any]:
        values = self.text.partition("// :param ")[2].splitlines()[0]
        return json.loads(re.sub(r"(\w+): ", r'"\1": ', values))

    @property
    def required(self) -> list[str]:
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

    def with_node_ids(self) -> Self:
        """The query with each node parameter a map from a graph's name to element ids."""
        return replace(self, text=NODE_SEARCH.sub(NODE_SEEK, self.text))

    def with_types(self, known: Sequence[str], predicted: Sequence[str]) -> Self:
        """The query for graphs whose edges and predictions have only these types."""
        degrees = (f"WHEN {json.dumps(type_)} THEN COUNT {{ (inner)-[:{quote(type_)}]-() }}" for type_ in known)
        text = self.text.replace(DEGREE, f"CASE type {' '.join(degrees)} END") if known else self.text
        return replace(self, text=text.replace(ANY_TYPE, "|".join(map(quote, predicted or [PREDICTED]))))


def standalone(text: str, values: dict[str, Any]) -> str:
    """Cypher with these values written in, so that it runs with no parameters."""
    quoted_or_parameter = r"""`[^`]*`|"(?:\\.|[^"\\])*"|\$(\w+)"""
    body = re.sub(r"// :param .*\n", "", text)
    return re.sub(quoted_or_parameter, lambda match: json.dumps(values[match[1]]) if match[1] else match[0], body)


@cache
def saved_queries() -> dict[str, SavedQuery]:
    folder = files("hetlink.cypher") / "queries"
    texts = {file.name.removesuffix(".cypher"): file.read_text(encoding="utf-8") for file in folder.iterdir()}
    return {name: SavedQuery(name, texts[name]) for name in sorted(texts)}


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
