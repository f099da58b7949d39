"""Playing PDN's moves, where a jump given by its two ends may fit more than one path."""

import re

from plyforge.core.game import State
from plyforge.errors import AmbiguousMoveError, MoveError
from plyforge.records.model import Node
from plyforge.records.parsed import ParsedGame

_PLIES_AHEAD = 100


def step(draft: ParsedGame, state: State, node: Node) -> State:
    """Such a jump is taken, with a warning, if the moves after it fit just one of its paths."""
    try:
        return _played(state, node)
    except AmbiguousMoveError:
        ends = _ends(node.move or "")
        paths = [state.play(move) for move in state.legal_moves() if _ends(move) == ends]
        reaches = [_legal_plies_after(after, node) for after in paths]
        if reaches.count(max(reaches)) > 1:
            raise
    after = paths[reaches.index(max(reaches))]
    message = f"{node.move} is ambiguous, and is read as {after.last_move} to fit what follows"
    draft.doubt(node.line, message)
    return after


def _played(state: State, node: Node) -> State:
    """The first programs to write PDN could leave out the sign: `1115`."""
    move = node.move or ""
    return state.play(f"{move[:2]}-{move[2:]}" if len(move) == 4 and move.isdigit() else move)


def _ends(move: str) -> tuple[int, int]:
    squares = re.findall("[0-9]+", move)
    return (int(squares[0]), int(squares[-1])) if len(squares) > 1 else divmod(int(move), 100)


def _legal_plies_after(state: State, node: Node) -> int:
    plies = 0
    while node.children and plies < _PLIES_AHEAD:
        node = node.children[0]
        try:
            state = _played(state, node)
        except MoveError:
            break
        plies += 1
    return plies
