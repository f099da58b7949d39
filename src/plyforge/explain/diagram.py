"""A searched tree, cut down to a size that can be read, and drawn as text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from plyforge.textbook.nodes import Node, Tree
from plyforge.textbook.refined import MAX_DEPTH

_READABLE_BOXES = 70

Kind = Literal["proof", "forecast", "bound", "table", "cut"]


@dataclass
class Box:
    """A move and what the search found after it. One of the kind "cut" lists moves left out."""

    move: str
    value: str
    kind: Kind
    note: str = ""
    maximises: bool | None = None  # whether the root's side moves next; None if nobody does
    is_best: bool = False  # it is on the line that the search expects
    children: list["Box"] = field(default_factory=list)

    @property
    def heading(self) -> str:
        mark = {True: "▲", False: "▼", None: ""}[self.maximises]
        return "  ".join(filter(None, (self.move, self.value, mark)))

    def walk(self) -> Iterator["Box"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def to_json(self) -> dict[str, object]:
        own = {"move": self.move, "value": self.value, "kind": self.kind, "note": self.note}
        return {**own, "best": self.is_best, "children": [c.to_json() for c in self.children]}


@dataclass(frozen=True)
class TreeDiagram:
    root: Box
    title: str
    legend: str

    def __str__(self) -> str:
        return "\n".join([self.title, self.legend, "", *_lines(self.root, "", "")])


def readable(draw: Callable[[int], TreeDiagram], levels: int | None) -> TreeDiagram:
    """The diagram with so many levels, or with as many as stay readable."""
    diagram = draw(levels or 1)
    for deeper in () if levels else map(draw, range(2, MAX_DEPTH)):
        if deeper == diagram or len(list(deeper.root.walk())) > _READABLE_BOXES:
            break
        diagram = deeper
    return diagram


def _lines(box: Box, lead: str, indent: str) -> Iterator[str]:
    note = f"  ({box.note})" if box.note else ""
    yield f"{lead}{'* ' if box.is_best and lead else ''}{box.heading}{note}"
    for child in box.children:
        branch, trunk = ("└─ ", "   ") if child is box.children[-1] else ("├─ ", "│  ")
        yield from _lines(child, indent + branch, indent + trunk)


def label(node: Node, move: str) -> str:
    return f"[{move}]" if isinstance(node, Tree) else node.label(move)


def mover(node: Node) -> str:
    return "the maximiser" if isinstance(node, Tree) else node.game.side_name(node.to_move)
