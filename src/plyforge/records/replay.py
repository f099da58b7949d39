"""Checking a draft's moves against the rules, variations and all."""

from collections.abc import Callable

from plyforge.core.game import State
from plyforge.errors import MoveError, PositionError
from plyforge.records.errors import MAX_DEPTH, past_limit
from plyforge.records.model import Node
from plyforge.records.parsed import ParsedGame
from plyforge.records.steps import state_after

Step = Callable[[State, Node], State]


def replay(draft: ParsedGame, start: State, step: Step = state_after) -> State:
    """Respell each move as it prints, and cut each line before its first bad move.

    `step` plays a node whose move is as the file has it. Returns the end of the main line.
    """
    end = start.play_on()
    waiting = [(end, draft.root, 0, True)]
    while waiting:
        state, parent, depth, is_main = waiting.pop()
        if depth > MAX_DEPTH:
            raise past_limit("plies in a line", MAX_DEPTH, parent.line)
        if is_main:
            end = state
        kept: list[tuple[State, Node, int, bool]] = []
        for node in parent.children:
            try:
                after = step(state, node)
            except (MoveError, PositionError) as error:
                # An alternative must not pass for the move that was played.
                ends_game = is_main and not kept
                lost = (parent if ends_game else node).walk()
                _report(draft, node, error, ends_game, sum(1 for _ in lost) - ends_game)
                if ends_game:
                    break
                continue
            if node.move is not None:
                node.move = after.last_move
            kept.append((after, node, depth + 1, is_main and not kept))
        if len(kept) < len(parent.children):
            parent.children = [node for _, node, _, _ in kept]
        waiting += reversed(kept)
    return end


def _report(draft: ParsedGame, node: Node, error: Exception, ends_game: bool, lost: int) -> None:
    what = "the game" if ends_game else "this variation"
    moves = "1 move is" if lost == 1 else f"{lost} moves are"
    draft.doubt(node.line, f"{error}; {what} is cut here, and {moves} left out")
