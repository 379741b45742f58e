"""Draws paths between two nodes on one HTML page, with no script and nothing to fetch."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hetlink.browser.style import PREDICTION_COLOUR, TEXT_COLOUR, colours

WIDTH, TOP, ROW_HEIGHT, NODE_WIDTH = 1240, 90, 46, 170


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


class Spot(NamedTuple):
    x: float
    y: float
    node: Node


def write_page(file: Path, title: str, summary: str, paths: list[KnownPath], prediction: str | None) -> None:
    """`prediction` is the caption of an edge from the paths' first node to their last, if there is one."""
    from jinja2 import Environment, PackageLoader

    routes = _layout(paths)
    spots = dict.fromkeys(spot for route in routes for spot in route)
    edges = dict.fromkeys(
        edge
        for path, route in zip(paths, routes, strict=True)
        for edge in zip(route, path.steps, route[1:], strict=False)
    )
    templates = Environment(loader=PackageLoader("hetlink.browser", "."), autoescape=True, trim_blocks=True)
    page = templates.get_template("page.html").render(
        title=title,
        summary=summary,
        paths=paths,
        prediction=prediction,
        routes=routes,
        spots=spots,
        edges=edges,
        colours=colours(spot.node.kind for spot in spots),
        prediction_colour=PREDICTION_COLOUR,
        text_colour=TEXT_COLOUR,
        width=WIDTH,
        height=max((spot.y for spot in spots), default=0) + ROW_HEIGHT,
        node_width=NODE_WIDTH,
    )
    file.write_text(page, encoding="utf-8")


def _layout(paths: list[KnownPath]) -> list[list[Spot]]:
    """A row for each path, between the two ends. Paths of one kind share the nodes that they have in one column."""
    left, right = NODE_WIDTH / 2 + 1, WIDTH - NODE_WIDTH / 2 - 1
    middle = TOP + ROW_HEIGHT * (len(paths) - 1) / 2
    placed: dict[tuple[str | None, float, Node], Spot] = {}
    routes = []
    for row, path in enumerate(paths):
        route = [Spot(left, middle, path.nodes[0])]
        for column, node in enumerate(path.nodes[1:-1], 1):
            x = left + (right - left) * column / len(path.steps)
            route.append(placed.setdefault((path.evidence, x, node), Spot(x, TOP + ROW_HEIGHT * row, node)))
        routes.append([*route, Spot(right, middle, path.nodes[-1])])
    return routes
