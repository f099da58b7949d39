"""The one model of a game record, whatever format it came from."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from plyforge.core.game import Game, Outcome, State
from plyforge.errors import GameOverError
from plyforge.records import tags as spelling
from plyforge.records.errors import Place, RecordError

StateT = TypeVar("StateT", bound=State)

MoveFault = Literal["illegal-move", "out-of-turn"]
"""Reading cut the main line before an illegal move, or put a pass before a move out of turn."""

# Keys of `Node.extras` that generic code must know of.
SETUP_PROPERTIES = ("AB", "AW", "AE", "PL")
"""SGF's properties that change the position without a move."""
COUNT_PROPERTIES = ("TB", "TW")
"""SGF's properties for each side's territory, by which it tells the dead stones."""
ENDING = "ending"
"""Marks a node that only says how its line ended, such as by resignation."""


class Markup(NamedTuple):
    """Something drawn on one cell of the board, or from one to another. See `records.markup`."""

    shape: str
    cells: tuple[str, ...]
    colour: str = ""
    text: str = ""


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """A move, with all that is said about it. The first of `children` continues the line.

    The root has no move. Nor has an SGF node that only sets up stones or holds a comment, or the
    entry that ends a shogi line.
    """

    move: str | None = None
    line: int = 0
    """The line of the file that it was read from, where that is known."""
    children: list[Node] = field(default_factory=list)
    comment: str = ""
    preface: str = ""
    """A comment that comes before the move, at the start of a PGN or PDN variation."""
    marks: tuple[int, ...] = ()
    """PGN's numeric annotation glyphs: 1 is !, 2 is ?, 3 is !!, 4 is ??, 5 is !?, 6 is ?!."""
    clock: float | None = None
    """Seconds left to the mover after the move."""
    spent: float | None = None
    """Seconds that the move took."""
    extras: dict[str, list[str]] | None = None
    """What only one game's formats can say, such as SGF's setup stones and board markup."""

    def add(self, move: str, **notes: Any) -> Node:
        """Continue the line with a move, or start a variation if it already continues."""
        self.children.append(Node(move, **notes))
        return self.children[-1]

    def main_line(self) -> list[Node]:
        """The nodes that follow this one when no variation is taken."""
        nodes, node = [], self
        while node.children:
            node = node.children[0]
            nodes.append(node)
        return nodes

    def walk(self) -> Iterator[Node]:
        """This node and all below it: each before its children, and main lines first."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    def _rows(self) -> list[tuple[Any, ...]]:
        """The tree as a flat list, so that comparing and pickling need no recursion."""
        return [
            (len(n.children), n.move, n.comment, n.preface, n.marks, n.clock, n.spent, n.extras)
            for n in self.walk()
        ]

    def __eq__(self, other: object) -> bool:
        return self._rows() == other._rows() if isinstance(other, Node) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return tree_of, (self._rows(),)

    def __repr__(self) -> str:
        return f"<Node {self.move or '(no move)'}>"


def tree_of(rows: list[tuple[Any, ...]]) -> Node:
    """The tree whose `_rows` these are, even if they have been through JSON."""
    finished: list[Node] = []
    for count, move, comment, preface, marks, *rest in reversed(rows):
        children = [finished.pop() for _ in range(count)]
        finished.append(Node(move, 0, children, comment, preface, tuple(marks), *rest))
    return finished[0]


@dataclass(eq=False, repr=False)
class GameRecord:
    """One game: its tags, the state it starts from, and a tree of moves.

    Tags have PGN's names in every format. Records are equal if they say the same about the game,
    wherever they were read and with whatever warnings.
    """

    start: State
    tags: dict[str, str] = field(default_factory=dict)
    root: Node = field(default_factory=Node)
    warnings: list[str] = field(default_factory=list)
    """What was in doubt or left out in reading, each with its file, game and line."""
    place: Place = field(default_factory=Place)
    passed_over: list[str] = field(default_factory=list)
    """Where its file has prose or remarks around it, which are not read and so not written."""
    _faults: dict[MoveFault, str] = field(default_factory=dict)
    """Why its moves are not those of the file, in the order found, each with a message."""

    @classmethod
    def of(
        cls,
        state: State,
        *,
        players: tuple[str, str] | None = None,
        outcome: Outcome | None = None,
        tags: Mapping[str, object] | None = None,
        comments: Sequence[str | None] = (),
        clocks: Sequence[float | None] = (),
        spent: Sequence[float | None] = (),
    ) -> GameRecord:
        """The record of the game that led to `state`.

        `players` names the first side, then the second. `outcome` is for an ending that the board
        does not show, such as a resignation. The sequences have an item for each of `state.moves`.
        """
        game, moves = state.game, state.moves
        record = cls(state.history()[0], {k: str(v) for k, v in (tags or {}).items()})
        if players is not None:
            record.tags.update(zip(spelling.player_tags(game), players, strict=True))
        if ending := outcome or state.outcome:
            record.tags.update(spelling.outcome_tags(game, ending))
        spelling.standardize(game, record.tags)
        if max(len(comments), len(clocks), len(spent)) > len(moves):
            raise RecordError(f"there are more comments or times than the {len(moves)} moves")
        node = record.root
        for move, comment, left, took in itertools.zip_longest(moves, comments, clocks, spent):
            comment = (comment or "").strip()
            node = node.add(move, comment=comment, clock=_rounded(left), spent=_rounded(took))
        node.extras = state.count_extras() or None
        return record

    @property
    def game(self) -> Game:
        return self.start.game

    @property
    def moves(self) -> list[str]:
        """The moves of the main line."""
        return [node.move for node in self.root.main_line() if node.move is not None]

    @property
    def players(self) -> tuple[str, str]:
        """The names of the first side and the second, each "?" if unknown."""
        first, second = (self.tags.get(tag) or "?" for tag in spelling.player_tags(self.game))
        return first, second

    @property
    def outcome(self) -> Outcome | None:
        """The result that the tags give, or None if they give none."""
        return spelling.outcome_of(self.game, self.tags)

    def states(self, line: Iterable[Node] | None = None) -> list[State]:
        """The state before each move of the main line, or of another line, and the last state.

        They play on past claimable draws, as the players may have.
        """
        return list(_states(self.start.play_on(), self.root.main_line() if line is None else line))

    def state_at(self, ply: int | None = None) -> State:
        """The state after so many moves of the main line, or after all of them.

        It keeps the game's rules on claimable draws, unless the players went on past one.
        """
        length = len(self.moves)
        ply = length if ply is None else ply
        if not 0 <= ply <= length:
            raise RecordError(f"there is no ply {ply}: the game has {length}", self.place)
        with contextlib.suppress(GameOverError):
            state = next(itertools.islice(_states(self.start, self.root.main_line()), ply, None))
            if ply == length or state.outcome is None:
                return state
        return self.states()[ply]

    def _identity(self) -> tuple[object, ...]:
        tags = spelling.informative(self.game, self.tags)
        # A format that was made for a game states the game's options through the starting state.
        rules = self.game.name if self.game.description.record_format else self.game.spec
        return rules, self.start.is_variant(), self.start.position, tags, self.root

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GameRecord):
            return NotImplemented
        return self._identity() == other._identity()

    def __repr__(self) -> str:
        return f"<GameRecord {self.game.spec} {' - '.join(self.players)}, {len(self.moves)} plies>"


def has_variations(record: GameRecord) -> bool:
    return any(len(node.children) > 1 for node in record.root.walk())


def state_after(state: StateT, node: Node) -> StateT:
    """The state that `node` leads to. Raises MoveError or PositionError."""
    if node.extras:
        state = state.with_setup(node.extras)
    return state if node.move is None else state.ready_for_move().play(node.move)


def _states(state: State, line: Iterable[Node]) -> Iterator[State]:
    for node in line:
        if node.move is not None:
            yield state
        state = state_after(state, node)
    yield state


def _rounded(seconds: float | None) -> float | None:
    """Every format is written to the millisecond."""
    return None if seconds is None else round(max(seconds, 0.0), 3)
