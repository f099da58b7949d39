"""A game as its format's scanner found it, before the rules have seen it."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod

from plyforge.core.game import Game, State
from plyforge.games import catalog
from plyforge.records.errors import MAX_NODES, RecordError, past_limit
from plyforge.records.model import Node

_MAX_DOUBTS = 100
_usual_game = functools.cache(catalog.game)  # every game of a file asks


class ParsedGame(ABC):
    """Until `settle`, the moves in its tree are spelt as the file has them."""

    def __init__(self, line: int) -> None:
        self.line = self.last_line = line
        self.tags: dict[str, str] = {}
        self.root = Node(line=line)
        self.doubts: list[tuple[int, str]] = []
        self._nodes = 0
        self._comments: dict[int, tuple[Node, list[str]]] = {}

    @abstractmethod
    def settle(self, wanted: Game | None) -> State:
        """Find the starting state, and leave only legal moves in their printed form.

        Raises InputError if there is nothing to start from, or the game is not the one wanted.
        """

    def doubt(self, line: int, message: str) -> None:
        if len(self.doubts) < _MAX_DOUBTS:
            self.doubts.append((line, message))
        elif len(self.doubts) == _MAX_DOUBTS:
            self.doubts.append((line, "further warnings about this game are left out"))

    def tag(self, name: str, value: str, line: int) -> None:
        if self.tags.get(name, value) not in (value, ""):
            self.doubt(line, f"{name} is given twice, and {self.tags[name][:40]!r} is replaced")
        self.tags[name] = value

    @property
    def is_hopeless(self) -> bool:
        return len(self.doubts) > _MAX_DOUBTS

    def remark(self, node: Node, text: str) -> None:
        """Add a line to what `join_comments` will make the node's comment."""
        self._comments.setdefault(id(node), (node, []))[1].append(text)

    def join_comments(self) -> None:
        for node, lines in self._comments.values():
            node.comment = "\n".join(lines).strip()

    def grow(self, parent: Node, move: str | None, line: int) -> Node:
        self._nodes += 1
        if self._nodes > MAX_NODES:
            raise past_limit("moves", MAX_NODES, line)
        node = Node(move, line, [])
        parent.children.append(node)
        return node


def built_in(name: str, wanted: Game | None) -> Game:
    """The built-in game that a format is for, unless the caller wants another."""
    if wanted is not None and wanted.origin.source != name:
        raise RecordError(f"it is a game of {name}, not {wanted.name}")
    return wanted or _usual_game(name)
