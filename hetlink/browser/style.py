"""Colours by kind, and the style sheet that gives them to Neo4j Browser."""

import itertools
import json
from collections.abc import Iterable

from hetlink.schema import PREDICTED

# Light enough for dark captions.
USUAL_COLOURS = {"Compound": "#FFC454", "Drug": "#FFC454", "Disease": "#F7A1A1", "Gene": "#8CCBF0"}
OTHER_COLOURS = ("#9FD8A4", "#D3B5E8", "#7FD6CB", "#E3D5B8", "#F5B7DC", "#C9DB74", "#B3BCF5", "#F9B98A")
PREDICTION_COLOUR = "#C2187A"
TEXT_COLOUR = "#1F2430"


def colours(kinds: Iterable[str]) -> dict[str, str]:
    others = itertools.cycle(OTHER_COLOURS)
    return {kind: USUAL_COLOURS.get(kind) or next(others) for kind in dict.fromkeys(kinds)}


def style_sheet(graph_labels: Iterable[str], captions: dict[str, str], verbs: dict[str, str]) -> str:
    """GraSS for kinds, each with the property that names its nodes, and for types, each with its verb.

    It is written as JSON, since Browser's other syntax cannot hold a name with a space.
    """
    rules = {
        "node": {"diameter": "68px", "border-width": "1px", "border-color": "#6B7280", "font-size": "10px"},
        "relationship": {"color": "#A5ABB6", "shaft-width": "1px", "font-size": "8px", "padding": "3px"},
    }
    rules["node"] |= {"color": "#C8CDD3", "text-color-internal": TEXT_COLOUR}
    rules["relationship"] |= {"caption": "<type>", "text-color-external": TEXT_COLOUR, "text-color-internal": "#FFFFFF"}
    # Later rules win. Without this one Browser would add its own for a graph's label, last, and hide the kinds.
    for label in graph_labels:
        rules[_selector("node", label)] = {"color": rules["node"]["color"], "caption": "{name}"}
    for kind, colour in colours(captions).items():
        rules[_selector("node", kind)] = {"color": colour, "caption": f"{{{captions[kind]}}}"}
    for type_, verb in verbs.items():
        rules[_selector("relationship", type_)] = {"caption": verb}
        predicted = {"color": PREDICTION_COLOUR, "shaft-width": "2px", "caption": "{score}"}
        rules[_selector("relationship", PREDICTED + type_)] = predicted
    return json.dumps(rules, separators=(",", ":"))


def _selector(element: str, name: str) -> str:
    return element + "." + name.replace(".", "\\.")
