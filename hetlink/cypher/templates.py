"""Reads the named statements, and fills in the labels and types that parameters cannot carry."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files


class PropertyMap(tuple[str, ...]):
    """Keys, which fill a slot as the map of the `i`-th value of each list in `$columns`."""


def statement(file: str, /, **names: str | Sequence[str]) -> str:
    """The text of `statements/FILE.cypher` with each `<slot>` filled in."""
    return fill(template(file), **names)


@cache
def template(file: str) -> str:
    text = (files("hetlink.cypher") / "statements" / f"{file}.cypher").read_text(encoding="utf-8")
    return re.sub(r"^\s*//.*\n", "", text, flags=re.MULTILINE)


def fill(text: str, /, **names: str | Sequence[str]) -> str:
    """Several names in one slot are alternatives."""

    def quoted_slot(match: re.Match[str]) -> str:
        name = names[match[1]]
        if isinstance(name, PropertyMap):
            return "{" + ", ".join(f"{quote(key)}: $columns[{column}][i]" for column, key in enumerate(name)) + "}"
        return quote(name) if isinstance(name, str) else "|".join(map(quote, name))

    return re.sub(r"`<(\w+)>`", quoted_slot, text)


def quote(name: str) -> str:
    """Any text as a label, type or property name."""
    # Cypher expands \u0060 to a backtick before it parses, so a backslash is escaped too.
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"
