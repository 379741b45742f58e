"""Names and parents of the classes of an OBO ontology."""

import re
from pathlib import Path

import pandas as pd

from hetlink.errors import InputError
from hetlink.loaders.files import Rows, text_lines

# A value ends at a comment or at trailing {modifiers}, unless their marks are escaped.
_TRAILER = re.compile(r"(\s+\{[^{}]*=[^{}]*\})?(\s+!.*)?$")


def read_obo(path: Path) -> tuple[Rows, Rows]:
    """The classes that are not obsolete (`identifier`, `name`) and their is_a links (`source`, `target`)."""
    terms: list[dict[str, str]] = []
    links: dict[int, tuple[int, str]] = {}
    in_term = False
    for number, line in enumerate(text_lines(path), 1):
        tag, _, value = line.strip().partition(":")
        if tag.startswith("["):
            if in_term := tag == "[Term]":
                terms.append({"line": str(number), "id": "", "name": "", "is_obsolete": ""})
        elif in_term and tag in ("id", "name", "is_a", "is_obsolete"):
            value = re.sub(r"\\(.)", r"\1", _TRAILER.sub("", value.strip(), count=1))
            if tag == "is_a":
                links[number] = len(terms) - 1, value
            else:
                terms[-1][tag] = value
    if not terms:
        raise InputError(f"{path} has no [Term] stanza, so it is not an OBO ontology.")
    frame = pd.DataFrame(terms)
    frame.index = frame.line.astype(int).to_numpy()
    classes = Rows(frame.rename(columns={"id": "identifier"}), path, "line {}".format)
    classes.refuse(frame.id == "", "the term has no id")
    live = frame.is_obsolete != "true"
    identifiers, is_live = frame.id.tolist(), live.tolist()
    parents = {line: (identifiers[term], parent) for line, (term, parent) in links.items() if is_live[term]}
    return (
        classes.having(classes.frame.loc[live, ["identifier", "name"]]),
        classes.having(pd.DataFrame(parents.values(), index=list(parents), columns=["source", "target"])),
    )
