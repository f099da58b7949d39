"""A study's tree of moves. Unlike a record's, its nodes have numbers that never change meaning.

So an address or a second tab can go on naming a move, whatever is edited around it. The main line
stops at `end`, and any moves that follow that node are variations. No record format can say that,
so there the last move is played again: `30. Qh4 (30. Qh4 Kg8)`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from plyforge.errors import InputError
from plyforge.records import Node
from plyforge.records.model import COUNT_PROPERTIES, SETUP_PROPERTIES
from plyforge.web.documents import Json

ROOT = 0
_NOTES = ("comment", "preface", "marks", "clock", "spent", "extras")


@dataclass(frozen=True, slots=True)
class StudyNode:
    """`rank` orders the children of a node. `move` and the notes are those of a record's `Node`."""

    parent: int | None = None
    rank: int = 0
    move: str | None = None
    comment: str = ""
    preface: str = ""
    marks: tuple[int, ...] = ()
    clock: float | None = None
    spent: float | None = None
    extras: dict[str, list[str]] | None = None
    result: dict[str, str] | None = None
    """The tags that give the game's result, if its main line ends here."""
    is_suggested: bool = False
    """Whether a review added it."""

    @property
    def has_notes(self) -> bool:
        return bool(self.comment or self.preface or self.marks or self.extras)

    def to_node(self) -> Node:
        return Node(self.move, **_notes_of(self))

    def to_json(self) -> Json:
        given = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in given if value != field.default}

    @classmethod
    def from_json(cls, saved: Json) -> StudyNode:
        return replace(cls(**saved), marks=tuple(saved.get("marks", ())))


Changes = Mapping[int, StudyNode | None]
"""Nodes by their numbers, with None for one that is not there."""


class MoveTree:
    """An edit is made on a `copy`. `review` is the time of the review whose notes are in it."""

    def __init__(
        self, nodes: Changes, end: int = ROOT, review: float | None = None, unused: int = 1
    ) -> None:
        self.nodes = {id: node for id, node in nodes.items() if node is not None}
        self.end, self.review, self._unused = end, review, unused
        self._children: defaultdict[int | None, list[int]] = defaultdict(list)
        for id in sorted(self.nodes, key=lambda id: self.nodes[id].rank):
            self._children[self.nodes[id].parent].append(id)
        is_whole = self._children[None] == [ROOT] and len(list(self.walk())) == len(self.nodes)
        if not (is_whole and end in self.nodes and max(self.nodes) < unused):
            raise InputError("this analysis is damaged in the server's database")

    def copy(self) -> MoveTree:
        return self.changed({}, self.end, self.review)

    def changed(self, changes: Changes, end: int, review: float | None) -> MoveTree:
        return MoveTree({**self.nodes, **changes}, end, review, self._unused)

    def changes_to(self, other: MoveTree) -> Changes:
        mine, theirs = self.nodes.get, other.nodes.get
        ids = self.nodes.keys() | other.nodes.keys()
        return {id: theirs(id) for id in ids if not _is_same(mine(id), theirs(id))}

    def to_json(self) -> Json:
        nodes = changes_to_json(self.nodes)
        return {"nodes": nodes, "end": self.end, "review": self.review, "unused": self._unused}

    @classmethod
    def from_json(cls, saved: Json) -> MoveTree:
        nodes = changes_from_json(saved["nodes"])
        return cls(nodes, saved["end"], saved["review"], saved["unused"])

    # Looking

    def __getitem__(self, id: int) -> StudyNode:
        if id not in self.nodes:
            raise InputError("that move has been deleted")
        return self.nodes[id]

    def walk(self, top: int = ROOT) -> Iterator[int]:
        """A node and all below it: each before its children, and main lines first."""
        waiting = [top]
        while waiting:
            yield (id := waiting.pop())
            waiting += reversed(self._children.get(id, ()))

    def path(self, id: int) -> list[int]:
        """The nodes from the root to this one."""
        path = [id]
        while (parent := self[path[-1]].parent) is not None:
            path.append(parent)
        return path[::-1]

    @property
    def moves(self) -> list[str]:
        """Those of the main line."""
        return [move for id in self.path(self.end) if (move := self.nodes[id].move) is not None]

    def own_children(self, id: int) -> list[int]:
        """Those that no review suggested."""
        return [child for child in self._children[id] if not self.nodes[child].is_suggested]

    # Editing

    def update(self, id: int, **notes: Any) -> None:
        if (node := replace(self[id], **notes)) != self[id]:
            self.nodes[id] = node

    def child(self, parent: int, move: str | None) -> int:
        """The node for a move, which is added if it is new."""
        known = (id for id in self._children[parent] if self.nodes[id].move == move)
        return next(known, None) or self._add(parent, move)

    def _add(self, parent: int, move: str | None, *, is_suggested: bool = False) -> int:
        id, siblings = self._unused, self._children[parent]
        rank = self.nodes[siblings[-1]].rank + 1 if siblings else 0
        self.nodes[id] = StudyNode(parent, rank, move, is_suggested=is_suggested)
        siblings.append(id)
        self._unused += 1
        return id

    def delete(self, id: int) -> None:
        """Cut off a node and all below it. If the main line is cut, a variation takes its place."""
        parent = self[id].parent
        if parent is None:
            raise InputError("the starting position cannot be deleted")
        for below in list(self.walk(id)):
            del self.nodes[below]
        self._children[parent].remove(id)
        if self.end not in self.nodes:
            heirs = self.own_children(parent)
            self.end_at(self.end_of_line(heirs[0]) if heirs else parent)

    def end_of_line(self, id: int) -> int:
        while self._children.get(id) and not self[id].result:
            id = self._children[id][0]
        return id

    def end_at(self, end: int) -> None:
        """Make the line to a node the main line."""
        for id in self.path(end)[1:]:
            self.update(id, is_suggested=False)
            siblings = self._children[self.nodes[id].parent]
            if siblings[0] != id:
                self.update(id, rank=self.nodes[siblings[0]].rank - 1)
                siblings.remove(id)
                siblings.insert(0, id)
        self.end = end

    def _prune(self, ids: Iterable[int]) -> None:
        """Delete those of some nodes, parents first, that lead to nothing that was written."""
        for id in reversed(list(ids)):
            if not (id == self.end or self._children[id] or self.nodes[id].has_notes):
                self.delete(id)

    # Records

    @classmethod
    def of(cls, root: Node, result: dict[str, str] | None) -> MoveTree:
        """The main line's nodes are numbered first, so a number is also a count of plies."""
        tree, length = cls({ROOT: StudyNode()}), len(root.main_line())
        tree._absorb(root, is_suggested=False)
        tree.end = length
        tree.update(length, result=result)
        return tree

    def follow_game(self, root: Node, result: dict[str, str] | None) -> None:
        """Make the main line that of a game in play. Moves taken back stay if they have notes."""
        before, id, last = self.path(self.end), ROOT, root
        self._set_ending(self.end, None, {})
        for last in root.main_line():
            id = self.child(id, last.move)
            self.update(id, spent=last.spent)
        self._set_ending(id, result, (result and last.extras) or {})
        self.end_at(id)
        self._prune(before)

    def _set_ending(
        self, id: int, result: dict[str, str] | None, count: Mapping[str, list[str]]
    ) -> None:
        extras = {k: v for k, v in (self[id].extras or {}).items() if k not in COUNT_PROPERTIES}
        self.update(id, result=result, extras={**extras, **count} or None)

    def drop_suggestions(self) -> None:
        self._prune(id for id in self.walk() if self.nodes[id].is_suggested)

    def take_review(self, root: Node) -> None:
        """Take the notes and the further lines of an annotated copy of this tree."""
        self._absorb(root, is_suggested=True)

    def _absorb(self, root: Node, *, is_suggested: bool) -> None:
        _join_last_move(root)
        waiting: list[tuple[Node, int | None]] = [(root, None)]
        taken = set[int]()  # a record may give the same move twice
        while waiting:
            node, parent = waiting.pop()
            id = ROOT
            if parent is not None:
                same = (
                    other
                    for other in (self._children[parent] if is_suggested else ())
                    if self.nodes[other].move == node.move and other not in taken
                )
                id = next(same, None) or self._add(parent, node.move, is_suggested=is_suggested)
            taken.add(id)
            self.update(id, **_notes_of(node))
            waiting += [(child, id) for child in reversed(node.children)]

    def to_nodes(self, *, past_end: bool = True) -> Node:
        """The root of a record's tree, with or without the variations that follow the end."""
        made = {id: self.nodes[id].to_node() for id in self.walk()}
        for id, node in made.items():
            node.children = [made[child] for child in self._children.get(id, ())]
        last, parent = made[self.end], self[self.end].parent
        if parent is not None and last.children:
            again, last.children = _repeated(last), []
            made[parent].children += [again] if past_end else []
        return made[ROOT]


def _is_same(node: StudyNode | None, other: StudyNode | None) -> bool:
    return node is other or node == other


def _notes_of(node: Node | StudyNode) -> dict[str, Any]:
    return {name: getattr(node, name) for name in _NOTES}


def _repeated(node: Node) -> Node:
    """A node that does the same on the board and has the same children, but no notes."""
    setup = {k: v for k, v in (node.extras or {}).items() if k in SETUP_PROPERTIES}
    return Node(node.move, children=node.children, extras=setup or None)


def _join_last_move(root: Node) -> None:
    """Where a variation only plays the last move again, hang what follows on that move."""
    *_, parent, last = Node(), root, *root.main_line()
    for other in parent.children[1:]:
        if other.children and other == replace(_repeated(last), children=other.children):
            parent.children = [child for child in parent.children if child is not other]
            last.children += other.children


def changes_to_json(changes: Changes) -> list[tuple[int, Json | None]]:
    return [(id, None if node is None else node.to_json()) for id, node in changes.items()]


def changes_from_json(saved: list[tuple[int, Json | None]]) -> Changes:
    return {id: None if node is None else StudyNode.from_json(node) for id, node in saved}
