"""Writes docs/api.md from the docstrings of the public names: python -m tests.api_reference"""

import inspect
import re
from pathlib import Path

import hetlink

PAGE = Path(__file__).parent.parent / "docs" / "api.md"
METHODS_OF = {
    "Predictor": ["score", "predict", "embeddings", "on", "save"],
    "Split": ["to_frame", "save"],
}
HEAD = """# API reference

Every name of the `hetlink` package, from its docstring. [Scripts](python.md) shows how they fit together. `db` is a
connection from `connect`.
"""


def public():
    """Each name, with its function or class."""
    for name in sorted(hetlink.__all__, key=lambda name: (name[0].isupper(), name)):
        member = getattr(hetlink, name)
        yield name, member
        yield from ((f"{name}.{method}", getattr(member, method)) for method in METHODS_OF.get(name, []))


def call(name, function):
    signature = inspect.signature(inspect.unwrap(function))
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    return f"{name}{inspect.Signature(parameters)}"


def section(name, member):
    text = inspect.getdoc(member).partition("As a subpackage")[0]
    text = re.sub(r"^Args:\n((?: .*\n?)*)", lambda match: _table(match[1]), text, flags=re.M)
    text = re.sub(
        r"^Returns:\n((?: .*\n?)*)", lambda match: f"Returns: {' '.join(match[1].split())}\n", text, flags=re.M
    )
    text = re.sub(r"^Example:\n((?: .*\n?)*)", lambda match: _example(match[1]), text, flags=re.M)
    heading = f"## `{name}`\n\n" + ("" if inspect.isclass(member) else f"`{call(name, member)}`\n\n")
    return heading + text.strip() + "\n"


def page():
    return "\n".join([HEAD, *(section(name, member) for name, member in public())])


def _table(lines):
    rows = [" ".join(row.split()).replace("|", r"\|").split(": ", 1) for row in re.split(r"\n(?= {4}\S)", lines)]
    return "| Parameter | Meaning |\n|---|---|\n" + "".join(f"| `{name}` | {meaning} |\n" for name, meaning in rows)


def _example(lines):
    return "```pycon\n" + inspect.cleandoc("\n" + lines) + "\n```\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
