"""Kinds of path, as the steps that they take."""

from typing import NamedTuple

from hetlink.schema import EdgeType


class Step(NamedTuple):
    """A relation, followed in one direction. A symmetric one is always followed forward."""

    relation: EdgeType
    forward: bool = True

    @property
    def start(self) -> str:
        return self.relation[0 if self.forward else 2]

    @property
    def end(self) -> str:
        return self.relation[2 if self.forward else 0]

    def __str__(self) -> str:
        return describe_path((self,))


Path = tuple[Step, ...]  # a kind of path


def describe_path(path: Path) -> str:
    """Such as `Drug -binds-> Gene <-involves- Disease`."""
    arrows = (("-{}-> {}" if step.forward else "<-{}- {}").format(step.relation[1], step.end) for step in path)
    return " ".join([path[0].start, *arrows])
