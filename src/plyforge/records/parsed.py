"""A game as its format's parser found it, and the replay in which the rules check its moves."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable

from plyforge.core.game import Game, State
from plyforge.errors import MoveError, PositionError, brief
from plyforge.games import catalog
from plyforge.records.errors import MAX_DEPTH, MAX_NODES, RecordError, limit_error
from plyforge.records.model import MoveFault, Node, state_after
from plyforge.records.numbering import MoveNumber

_MAX_WARNINGS = 100
_default_game = functools.cache(catalog.game)  # every game of a file asks


class ParsedGame(ABC):
    """Until `resolve`, the moves in its tree are spelt as the file has them."""

    def __init__(self, line: int) -> None:
        self.line = self.last_line = line
        self.tags: dict[str, str] = {}
        self.root = Node(line=line)
        self.warnings: list[tuple[int, str]] = []
        self.faults: dict[MoveFault, tuple[int, str]] = {}
        self._nodes = 0
        self._comments: dict[int, tuple[Node, list[str]]] = {}

    @abstractmethod
    def resolve(self, wanted: Game | None) -> State:
        """Find the starting state, and leave only legal moves in their printed form.

        Raises InputError if there is nothing to start from, or the game is not the one wanted.
        """

    def warn(self, line: int, message: str) -> None:
        if len(self.warnings) < _MAX_WARNINGS:
            self.warnings.append((line, message))
        elif len(self.warnings) == _MAX_WARNINGS:
            self.warnings.append((line, "further warnings about this game are left out"))

    def set_tag(self, name: str, value: str, line: int) -> None:
        if self.tags.get(name, value) not in (value, ""):
            self.warn(line, f"{name} is given twice, and {self.tags[name][:40]!r} is replaced")
        self.tags[name] = value

    @property
    def has_too_many_warnings(self) -> bool:
        return len(self.warnings) > _MAX_WARNINGS

    def add_comment(self, node: Node, text: str) -> None:
        """Add a line to what `join_comments` will make the node's comment."""
        self._comments.setdefault(id(node), (node, []))[1].append(text)

    def join_comments(self) -> None:
        for node, lines in self._comments.values():
            node.comment = "\n".join(lines).strip()

    def add_node(self, parent: Node, move: str | None, line: int) -> Node:
        self._nodes += 1
        if self._nodes > MAX_NODES:
            raise limit_error("moves", MAX_NODES, line)
        node = Node(move, line, [])
        parent.children.append(node)
        return node


def expected_game(name: str, wanted: Game | None) -> Game:
    """The built-in game that a format is for, unless the caller wants another."""
    if wanted is not None and wanted.origin.source != name:
        raise RecordError(f"it is a game of {name}, not {wanted.name}")
    return wanted or _default_game(name)


def replay(
    parsed: ParsedGame, start: State, step: Callable[[State, Node], State] = state_after
) -> State:
    """Respell each move as it prints, and cut each line before its first bad move.

    `step` plays a node whose move is as the file has it. Returns the end of the main line.
    """
    end = start.play_on()
    waiting = [(end, parsed.root, 0, True)]
    while waiting:
        state, parent, depth, is_main = waiting.pop()
        if depth > MAX_DEPTH:
            raise limit_error("plies in a line", MAX_DEPTH, parent.line)
        if is_main:
            end = state
        kept: list[tuple[State, Node, int, bool]] = []
        for node in parent.children:
            try:
                after = step(state, node)
            except (MoveError, PositionError) as error:
                # An alternative must not pass for the move that was played.
                ends_game = is_main and not kept
                lost = sum(1 for _ in (parent if ends_game else node).walk()) - ends_game
                if not parsed.has_too_many_warnings:
                    what = "the game" if ends_game else "this variation"
                    parsed.warn(node.line, _why_cut(what, state, error, lost))
                if ends_game:
                    parsed.faults["illegal-move"] = node.line, str(error)
                    break
                continue
            if node.move is not None:
                node.move = after.last_move
            kept.append((after, node, depth + 1, is_main and not kept))
        if len(kept) < len(parent.children):
            parent.children = [node for _, node, _, _ in kept]
        waiting += reversed(kept)
    return end


def _why_cut(what: str, state: State, error: Exception, lost: int) -> str:
    """It gives the move's number, by which a person finds it, in place of the position's text."""
    first, *later = state.history()
    number = MoveNumber.first(first)
    for each in later:
        number = number.next(each)
    cause = str(error).replace(f" in {brief(state.position)}", "")
    move = f"{state.game.side_name(state.to_move)}'s move {number.number}"
    if state.is_chance:
        move = f"the roll after move {number.number}" if number.opener else "an opening roll"
    moves = "1 move is" if lost == 1 else f"{lost} moves are"
    return f"{cause}; {what} is cut at {move}, and {moves} left out"
