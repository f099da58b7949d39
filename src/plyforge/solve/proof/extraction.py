"""Extracting a proof from the transposition table. Entries that were lost are searched again."""

from collections.abc import Iterator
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


class ProofExtractor:
    """Each position must be won in fewer plies than its parent, so the proof has no cycles."""

    def __init__(self, runner: DfpnRunner, attacker: Side, max_nodes: int) -> None:
        self._runner, self._attacker, self._max_nodes = runner, attacker, max_nodes
        # In the order of completion, which puts the root last.
        self._nodes: list[dict[str, int]] = [{}]
        self._heights = [0]
        self._numbers: dict[int, int] = {}  # by key
        self._uses_tables = False

    def proof(self, root: CompiledState, plies: int) -> Proof:
        path = [self._open_node(root, ProvenMove(plies, 0, 0), 0)]
        while path:
            pending = path[-1]
            if not pending.waiting:
                number = self._complete(path.pop())
                if path:
                    path[-1].done[str(pending.state.last_move)] = number
                continue
            proven = pending.waiting.pop()
            known = self._numbers.get(proven.key)
            if known is not None and self._heights[known] <= proven.plies:
                pending.done[root.game.move_text(proven.move)] = known
                continue
            state = pending.state.play_code(proven.move)
            if proven.plies == 0:
                pending.done[str(state.last_move)] = _END
                self._uses_tables |= state.outcome is None
            else:
                path.append(self._open_node(state, proven, len(path)))
        return Proof(root, self._attacker, list(self._from_the_root()), self._uses_tables)

    def _open_node(self, state: CompiledState, proven: ProvenMove, ply: int) -> _PendingNode:
        if not self._runner.solve_node(state, ply, proven.plies).is_proven:
            raise PathDependence
        moves = self._runner.proven_moves()
        if state.to_move == self._attacker:
            moves = [min(moves, key=lambda move: (move.plies, move.key not in self._numbers))]
        return _PendingNode(state, proven.key, moves[::-1])

    def _complete(self, pending: _PendingNode) -> int:
        if len(self._nodes) >= self._max_nodes:
            raise ProofLimitReached
        self._numbers[pending.key] = len(self._nodes)
        self._nodes.append(pending.done)
        self._heights.append(1 + max(self._heights[number] for number in pending.done.values()))
        return self._numbers[pending.key]

    def _from_the_root(self) -> Iterator[dict[str, int]]:
        last = len(self._nodes) - 1
        for node in reversed(self._nodes):
            yield {move: last - number for move, number in node.items()}
