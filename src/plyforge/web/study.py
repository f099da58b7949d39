"""A study is a record on the analysis board. It is immutable: an edit makes a new one.

A node is known by its place in a walk of the tree. The root is 0 and the main line comes next, so
its nodes keep their numbers whatever variations are added. The others' numbers hold only for one
`revision`.
"""

from __future__ import annotations

import copy
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from plyforge.core.game import State
from plyforge.errors import InputError
from plyforge.games import catalog
from plyforge.records import GameRecord, Node, parse_records, record_text
from plyforge.records.formats import lossless_format
from plyforge.records.model import ENDING, state_after
from plyforge.records.numbering import MoveNumber
from plyforge.web import limits, views
from plyforge.web.documents import Json
from plyforge.web.library import Library

_GLYPHS = {1: "!", 2: "?", 3: "!!", 4: "??", 5: "!?", 6: "?!"}


@dataclass(frozen=True)
class _NodeInfo:
    node: Node
    parent: int | None
    state: State
    number: MoveNumber  # that of the next move


class Study:
    def __init__(self, record: GameRecord) -> None:
        """This plays every move: call it off the event loop."""
        if sum(1 for _ in record.root.walk()) > limits.STUDY_MOVES:
            raise InputError(
                f"an analysis can hold {limits.STUDY_MOVES:,} moves, variations included"
            )
        self.record, game = record, record.game
        self._infos = _flatten(record)
        self.nodes = [self._row(info) for info in self._infos]
        text = record_text(record, lossless_format(game))
        self.saved = {"game": game.name, "options": dict(game.origin.options), "record": text}
        self.revision = zlib.crc32(text.encode(errors="replace"))
        self.summary = views.summary(game, record.players, len(record.moves), record.outcome)

    @classmethod
    def from_json(cls, saved: Json, library: Library) -> Study:
        game = library.game(saved["game"], saved["options"])
        # Every option was saved, and a default must not pass for a choice of rules or komi.
        record = next(parse_records(saved["record"], catalog.game(game.spec, **game.display)))
        if record.game.display != game.display:  # the format of its saving does not choose
            record.start = game.position(record.start.position)
        return cls(record)

    def _row(self, info: _NodeInfo) -> Json:
        node = info.node
        row = {
            "parent": info.parent,
            "comment": "\n".join(filter(None, (node.preface, node.comment))),
            "glyph": "".join(_GLYPHS.get(mark, "") for mark in node.marks),
        }
        if node.move is None or info.parent is None:
            return row
        before = self._infos[info.parent]
        ready = state_after(before.state, replace(node, move=None)).ready_for_move()
        return row | views.move_row(ready, node.move, before.number)

    def _info(self, node: int) -> _NodeInfo:
        if not 0 <= node < len(self._infos):
            raise InputError("that move is no longer in the analysis")
        return self._infos[node]

    def state(self, node: int) -> State:
        return self._info(node).state

    def with_moves(self, node: int, moves: Sequence[str]) -> tuple[Study, int]:
        """The study with a line played from a node, and the node where that ends."""
        state = self.state(node)
        record, tip = self._copy_at(node)
        for text in moves:
            move = state.read_move(text)
            known = [child for child in tip.children if child.move == move]
            tip, state = known[0] if known else tip.add(move), state.play(move)
        return _with_number_of(tip, record)

    def without(self, node: int) -> tuple[Study, int]:
        """The study with a move and all that follows it cut off."""
        parent = self._info(node).parent
        if parent is None:
            raise InputError("the starting position cannot be deleted")
        record, tip = self._copy_at(parent)
        del tip.children[self._path(node)[-1]]
        return _with_number_of(tip, record)

    def promoted(self, node: int) -> tuple[Study, int]:
        """The study with the line to a node as its main line."""
        record, tip = self._copy_at(0)
        for index in self._path(node):
            tip.children.insert(0, tip.children.pop(index))
            tip = tip.children[0]
        return _with_number_of(tip, record)

    def _path(self, node: int) -> list[int]:
        """Which child to take at each step from the root."""
        path, info = [], self._info(node)
        while info.parent is not None:
            child, info = info.node, self._infos[info.parent]
            path.append([other is child for other in info.node.children].index(True))
        return path[::-1]

    def _copy_at(self, node: int) -> tuple[GameRecord, Node]:
        record = replace(self.record, root=copy.deepcopy(self.record.root))
        tip = record.root
        for index in self._path(node):
            tip = tip.children[index]
        return record, tip


def _with_number_of(tip: Node, record: GameRecord) -> tuple[Study, int]:
    study = Study(record)
    return study, [info.node is tip for info in study._infos].index(True)


def _flatten(record: GameRecord) -> list[_NodeInfo]:
    start = record.start.play_on()
    infos = [_NodeInfo(record.root, None, start, MoveNumber.first(start))]
    waiting = [(child, 0) for child in reversed(record.root.children)]
    while waiting:
        node, parent = waiting.pop()
        if node.move is None and not node.children and ENDING in (node.extras or ()):
            continue
        state, number = state_after(infos[parent].state, node), infos[parent].number
        if node.move is not None:
            number = number.next(state.to_move)
        waiting += [(child, len(infos)) for child in reversed(node.children)]
        infos.append(_NodeInfo(node, parent, state, number))
    return infos
