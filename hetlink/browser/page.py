"""Draws paths between two nodes on one HTML page, with no script and nothing to fetch."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hetlink.browser.style import PREDICTION_COLOUR, TEXT_COLOUR, colours

WIDTH, ROW_HEIGHT, NODE_WIDTH = 1200, 56, 170


class Node(NamedTuple):
    kind: str
    identifier: str | int
    name: str


class Step(NamedTuple):
    verb: str
    forward: bool | None  # None if the relation is symmetric

    def __str__(self) -> str:
        return {None: "-{}-", True: "-{}->", False: "<-{}-"}[self.forward].format(self.verb)


@dataclass(frozen=True)
class KnownPath:
    nodes: list[Node]
    steps: list[Step]
    weight: float
    evidence: str | None

    def __str__(self) -> str:
        rest = (f"{step} {node.name}" for step, node in zip(self.steps, self.nodes[1:], strict=True))
        return " ".join([self.nodes[0].name, *rest])


class Point(NamedTuple):
    x: float
    y: float


def write_page(file: Path, title: str, summary: str, paths: list[KnownPath], prediction: str | None) -> None:
    """`prediction` is the caption of an edge from the paths' first node to their last, if there is one."""
    from jinja2 import Environment, PackageLoader

    places = _layout(paths)
    edges = {(a, step, b) for path in paths for a, step, b in zip(path.nodes, path.steps, path.nodes[1:], strict=False)}
    templates = Environment(loader=PackageLoader("hetlink.browser", "."), autoescape=True, trim_blocks=True)
    page = templates.get_template("page.html").render(
        title=title,
        summary=summary,
        paths=paths,
        prediction=prediction,
        places=places,
        edges=sorted(((places[a], step, places[b]) for a, step, b in edges), key=str),
        colours=colours(node.kind for node in places),
        prediction_colour=PREDICTION_COLOUR,
        text_colour=TEXT_COLOUR,
        width=WIDTH,
        height=max((place.y for place in places.values()), default=0) + ROW_HEIGHT,
        node_width=NODE_WIDTH,
    )
    file.write_text(page, encoding="utf-8")


def _layout(paths: list[KnownPath]) -> dict[Node, Point]:
    """Each path that brings a new node gets a row. The two ends stand at the sides, half-way down."""
    places: dict[Node, Point] = {}
    y = ROW_HEIGHT
    for path in paths:
        gap = (WIDTH - NODE_WIDTH - 2) / len(path.steps)
        new = {node: i for i, node in enumerate(path.nodes[1:-1], 1) if node not in places}
        y += ROW_HEIGHT if new else 0
        places |= {node: Point(NODE_WIDTH / 2 + 1 + i * gap, y) for node, i in new.items()}
    if paths:
        middle = y / 2 + ROW_HEIGHT
        places[paths[0].nodes[0]] = Point(NODE_WIDTH / 2 + 1, middle)
        places[paths[0].nodes[-1]] = Point(WIDTH - NODE_WIDTH / 2 - 1, middle)
    return places
