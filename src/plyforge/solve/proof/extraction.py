"""Extracting a proof from the transposition table. Entries that were lost are searched again."""

from dataclasses import dataclass, field

from plyforge.core.compiled import CompiledState
from plyforge.core.game import Side
from plyforge.solve.proof.proofs import Proof
from plyforge.solve.proof.runner import DfpnRunner, ProofLimitReached, ProvenMove

_END = 0  # the node in which every line ends


class PathDependence(Exception):
    """A position that was proven on one path is not won on another."""


@dataclass
class _PendingNode:
    """A node of the proof whose children are still being extracted."""

    state: CompiledState
    key: int
    waiting: list[ProvenMove]
    done: dict[str, int] = field(default_factory=dict)


def extract_proof(
    runner: DfpnRunner, root: CompiledState, attacker: Side, plies: int, max_nodes: int
) -> Proof:
    """Each position must be won in fewer plies than its parent, so the proof has no cycles."""
    nodes: list[dict[str, int]] = [{}]  # in the order of completion, which puts the root last
    numbers: dict[int, int] = {}  # by key
    heights, uses_tables = [0], False

    def open_node(state: CompiledState, proven: ProvenMove, ply: int) -> _PendingNode:
        if not runner.solve_node(state, ply, proven.plies)[0]:
            raise PathDependence
        moves = runner.proven_moves()
        if state.to_move == attacker:
            moves = [min(moves, key=lambda move: (move.plies, move.key not in numbers))]
        return _PendingNode(state, proven.key, moves[::-1])

    path = [open_node(root, ProvenMove(plies, 0, 0), 0)]
    while path:
        pending = path[-1]
        if not pending.waiting:
            if len(nodes) >= max_nodes:
                raise ProofLimitReached
            numbers[path.pop().key] = len(nodes)
            nodes.append(pending.done)
            heights.append(1 + max(heights[number] for number in pending.done.values()))
            if path:
                path[-1].done[str(pending.state.last_move)] = numbers[pending.key]
            continue
        proven = pending.waiting.pop()
        known = numbers.get(proven.key)
        if known is not None and heights[known] <= proven.plies:
            pending.done[root.game.move_text(proven.move)] = known
            continue
        state = pending.state.play_code(proven.move)
        if proven.plies == 0:
            pending.done[str(state.last_move)] = _END
            uses_tables |= state.outcome is None
        else:
            path.append(open_node(state, proven, len(path)))
    last = len(nodes) - 1
    root_first = [{move: last - number for move, number in node.items()} for node in nodes[::-1]]
    return Proof(root, attacker, root_first, uses_tables)
