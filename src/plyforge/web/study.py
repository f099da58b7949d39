"""A record on the analysis board, as a value: an edit makes a new one.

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
from plyforge.records import GameRecord, Node, numbering, parse_records, record_text
from plyforge.records.steps import resumed, state_after
from plyforge.web import go, limits, views
from plyforge.web.documents import Json
from plyforge.web.library import Library, key_of

_GLYPHS = {1: "!", 2: "?", 3: "!!", 4: "??", 5: "!?", 6: "?!"}


@dataclass(frozen=True)
class _Spot:
    node: Node
    parent: int | None
    state: State
    number: int  # that of the next move


class Study:
    def __init__(self, record: GameRecord) -> None:
        """This plays every move: call it off the event loop."""
        if sum(1 for _ in record.root.walk()) > limits.STUDY_MOVES:
            raise InputError(
                f"an analysis can hold {limits.STUDY_MOVES:,} moves, variations included"
            )
        self.record, game = record, record.game
        self._spots = _spots(record)
        self.nodes = [self._row(spot) for spot in self._spots]
        text = record_text(record, views.lossless_format(game))
        self.saved = {"game": key_of(game), "options": dict(game.origin.options), "record": text}
        self.revision = zlib.crc32(text.encode(errors="replace"))
        self.summary = {
            "game": views.game_json(game),
            "names": [name[:80] for name in record.players],
            "plies": len(record.moves),
            "outcome": views.outcome(game, record.outcome),
        }

    @classmethod
    def from_json(cls, saved: Json, library: Library) -> Study:
        game = library.game(saved["game"], saved["options"])
        # Every option was saved, and a default must not pass for a choice of rules or komi.
        record = next(parse_records(saved["record"], catalog.game(game.spec, **game.display)))
        if record.game.display != game.display:  # the format of its saving does not choose
            record.start = game.position(record.start.position)
        return cls(record)

    def _row(self, spot: _Spot) -> Json:
        node = spot.node
        row = {
            "parent": spot.parent,
            "comment": "\n".join(filter(None, (node.preface, node.comment))),
            "glyph": "".join(_GLYPHS.get(mark, "") for mark in node.marks),
        }
        if node.move is None or spot.parent is None:
            return row
        before = self._spots[spot.parent]
        ready = resumed(state_after(before.state, replace(node, move=None)))
        return row | views.move_row(ready, node.move, before.number)

    def _spot(self, node: int) -> _Spot:
        if not 0 <= node < len(self._spots):
            raise InputError("that move is no longer in the analysis")
        return self._spots[node]

    def state(self, node: int) -> State:
        return self._spot(node).state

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
        parent = self._spot(node).parent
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
        path, spot = [], self._spot(node)
        while spot.parent is not None:
            child, spot = spot.node, self._spots[spot.parent]
            path.append([other is child for other in spot.node.children].index(True))
        return path[::-1]

    def _copy_at(self, node: int) -> tuple[GameRecord, Node]:
        record = replace(self.record, root=copy.deepcopy(self.record.root))
        tip = record.root
        for index in self._path(node):
            tip = tip.children[index]
        return record, tip


def _with_number_of(tip: Node, record: GameRecord) -> tuple[Study, int]:
    study = Study(record)
    return study, [spot.node is tip for spot in study._spots].index(True)


def _spots(record: GameRecord) -> list[_Spot]:
    start, opener = record.start.play_on(), numbering.opener_of(record.start)
    spots = [_Spot(record.root, None, start, numbering.first_number(start))]
    waiting = [(child, 0) for child in reversed(record.root.children)]
    while waiting:
        node, parent = waiting.pop()
        if node.move is None and not node.children and not go.is_go(start):
            continue  # the entry that ends a line of shogi
        state, number = state_after(spots[parent].state, node), spots[parent].number
        if node.move is not None:
            number = numbering.next_number(number, state, opener)
        waiting += [(child, len(spots)) for child in reversed(node.children)]
        spots.append(_Spot(node, parent, state, number))
    return spots
