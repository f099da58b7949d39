"""From one node of a record to the next."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from plyforge.core.compiled import CompiledState
from plyforge.core.game import State
from plyforge.games.go import states
from plyforge.games.go.sgf import positions

if TYPE_CHECKING:
    from plyforge.records.model import Node

StateT = TypeVar("StateT", bound=State)


def state_after(state: StateT, node: Node) -> StateT:
    """The state that `node` leads to. Raises MoveError or PositionError."""
    if isinstance(state, CompiledState) and state.game.origin.source == "go":
        return _go_state_after(state, node)  # type: ignore[return-value]
    return state if node.move is None else state.play(node.move)


def _go_state_after(state: CompiledState, node: Node) -> CompiledState:
    """A node of Go may set up stones."""
    if node.extras:
        state = positions.set_up(state, node.extras, state.record.size)
    return state if node.move is None else resumed(state).play(node.move)


def resumed(state: StateT) -> StateT:
    """A state of a record, ready for its next move: Go may go on after two passes."""
    if isinstance(state, CompiledState) and state.game.origin.source == "go":
        return states.with_turn(state, state.to_move)  # type: ignore[return-value]
    return state
