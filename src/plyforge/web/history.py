"""Undo and redo for a study's tree. A step holds only the nodes that its edit changed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import accumulate

from plyforge.errors import InputError
from plyforge.web import limits
from plyforge.web.documents import Json
from plyforge.web.move_tree import Changes, MoveTree, changes_from_json, changes_to_json


@dataclass(frozen=True)
class HistoryStep:
    """The way from one tree to another. It leads from the node `origin` to the node `target`."""

    name: str
    origin: int
    target: int
    changes: Changes
    end: int
    review: float | None

    @classmethod
    def between(
        cls, name: str, origin: int, target: int, old: MoveTree, new: MoveTree
    ) -> HistoryStep:
        return cls(name, origin, target, old.changes_to(new), new.end, new.review)

    def take(self, tree: MoveTree) -> tuple[MoveTree, HistoryStep]:
        """The tree that it leads to, and the step back."""
        new = tree.changed(self.changes, self.end, self.review)
        return new, self.between(self.name, self.target, self.origin, new, tree)

    def to_json(self) -> Json:
        return vars(self) | {"changes": changes_to_json(self.changes)}

    @classmethod
    def from_json(cls, saved: Json) -> HistoryStep:
        return replace(cls(**saved), changes=changes_from_json(saved["changes"]))


_Steps = tuple[HistoryStep, ...]


@dataclass(frozen=True)
class EditHistory:
    """The steps that lead `back` from the present tree, and `forward` again, the nearest first."""

    back: _Steps = ()
    forward: _Steps = ()

    def after(self, way_back: HistoryStep) -> EditHistory:
        """The history after a new edit. Its oldest steps go once it is past its limits."""
        steps = (way_back, *self.back)[: limits.UNDO_STEPS]
        sizes = accumulate(len(step.changes) for step in steps)
        return EditHistory(steps[: sum(size <= limits.UNDO_MOVES for size in sizes) or 1])

    def undo(self, tree: MoveTree) -> tuple[MoveTree, EditHistory, int]:
        """The earlier tree, its history, and the node to show."""
        if not self.back:
            raise InputError("there is nothing to undo")
        tree, redo = self.back[0].take(tree)
        return tree, EditHistory(self.back[1:], (redo, *self.forward)), redo.origin

    def redo(self, tree: MoveTree) -> tuple[MoveTree, EditHistory, int]:
        if not self.forward:
            raise InputError("there is nothing to redo")
        tree, undo = self.forward[0].take(tree)
        return tree, EditHistory((undo, *self.back), self.forward[1:]), undo.origin

    def rebased(self, old: MoveTree, new: MoveTree) -> EditHistory:
        """The history once the tree has changed by no edit, as when the game goes on."""
        reverse = new.changes_to(old)

        def from_new(steps: _Steps) -> _Steps:
            nearest = [replace(step, changes={**reverse, **step.changes}) for step in steps[:1]]
            return (*nearest, *steps[1:])

        return EditHistory(from_new(self.back), from_new(self.forward))

    def to_json(self) -> Json:
        return {way: [step.to_json() for step in steps] for way, steps in vars(self).items()}

    @classmethod
    def from_json(cls, saved: Json) -> EditHistory:
        return cls(*(tuple(map(HistoryStep.from_json, saved[way])) for way in ("back", "forward")))
