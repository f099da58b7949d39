"""One thread's search of the root: iterative deepening, aspiration windows and MultiPV."""

from collections.abc import Callable
from dataclasses import dataclass

from plyforge.jit import Record
from plyforge.search.alphabeta.proofs import RootProofs, Variation
from plyforge.search.alphabeta.values import DECISIVE, INFINITY, LIKELY_WIN, MAX_PLY
from plyforge.search.alphabeta.worker import Worker

MAX_DEPTH = MAX_PLY - 1
_MIN_ASPIRATION_DEPTH = 5
_MAX_FAIL_HIGH_REDUCTION = 3


@dataclass
class IterativeDeepening:
    """`lines` holds the best answer so far at every moment, and `depth` its depth."""

    worker: Worker
    root: Record
    search_root_move: Callable[..., int]  # the compiled entry of that kernel
    moves: list[int]  # the root's
    multipv: int
    aspiration_delta: int  # half the width of the first aspiration window
    # Whether a move that fails high is searched again less deeply, as it will be played anyway.
    reduces_on_fail_high: bool
    mover_wins: bool

    def __post_init__(self) -> None:
        self.lines: list[Variation] = []
        self.depth = 0
        self.proofs = RootProofs(self.moves, self.mover_wins)
        self._nodes_by_move = dict.fromkeys(self.moves, 0)
        self._stack, self._pv = self.worker.stack, self.worker.pv[0]

    @property
    def best_move_effort(self) -> float:
        """The best move's share of all the nodes. It is high if the others were easily refuted."""
        return self._nodes_by_move[self.lines[0].move] / max(self.worker.nodes, 1)

    def iterate(self, depth: int) -> None:
        """Search to a depth. If the worker stops, the lines keep whatever it has made sure of."""
        found: list[Variation] = []
        for pv_index in range(min(self.multipv, len(self.moves))):
            previous = self.lines[pv_index] if pv_index < len(self.lines) else None
            line = self._aspiration_search(depth, pv_index, previous)
            if line is None:
                break
            found.append(line._replace(certain=line.certain and all(v.is_proven for v in found)))
        by_move: dict[int, Variation] = {}
        for line in sorted(found, key=lambda line: -line.value) + self.lines:
            by_move.setdefault(line.move, line)
        self.lines = self.proofs.ranked(list(by_move.values())[: self.multipv])
        self.depth = self.depth if self.worker.stopped else depth
        if self.worker.use.ordering:  # a move that took many nodes to refute is the likeliest rival
            others = self.moves[self.multipv :]
            self.moves[self.multipv :] = sorted(
                others, key=self._nodes_by_move.__getitem__, reverse=True
            )

    def _aspiration_search(
        self, depth: int, pv_index: int, previous: Variation | None
    ) -> Variation | None:
        """The best line among the moves from `pv_index` on; if stopped, the best that failed high.

        The aspiration window starts narrow, around the previous iteration's value. That is safe
        because a value outside it is searched again, with the window widened on that side.
        """
        alpha, beta, delta = -INFINITY, INFINITY, self.aspiration_delta
        if self.worker.use.aspiration and depth >= _MIN_ASPIRATION_DEPTH and previous:
            alpha, beta = _widened(previous.value, -delta), _widened(previous.value, delta)
        failed_high, reduction = None, 0
        while True:
            line = self._search_root(depth - reduction, pv_index, alpha, beta)
            if self.worker.stopped:
                # One move's loss says nothing of the moves that were not reached.
                is_usable = line.value > max(alpha, -DECISIVE)
                return line._replace(certain=False) if is_usable else failed_high
            delta *= 2
            if line.value <= alpha:
                alpha, failed_high, reduction = _widened(line.value, -delta), None, 0
            elif line.value >= beta:
                beta = _widened(line.value, delta)
                reduces = self.reduces_on_fail_high and beta < INFINITY
                reduction = min(reduction + 1, _MAX_FAIL_HIGH_REDUCTION) if reduces else 0
                failed_high = line._replace(certain=False) if line.value > -DECISIVE else None
            else:
                return line

    def _search_root(self, depth: int, pv_index: int, alpha: int, beta: int) -> Variation:
        """Search the moves from `pv_index` on, moving each new best to the front of them."""
        worker, moves = self.worker, self.moves
        best, guesses = Variation([], -INFINITY), worker.guesses
        for index, move in enumerate(moves[pv_index:]):
            nodes_before = worker.nodes
            value = self.search_root_move(
                worker._memory, self.root._memory, move, index, depth, alpha, beta
            )
            self._nodes_by_move[move] += worker.nodes - nodes_before
            if worker.stopped:
                break
            line = Variation(self._read_pv() if value > alpha else [move], value)
            line = self.proofs.record(line, alpha, beta)
            if line.value > best.value:
                best = line
            if line.value > alpha:
                alpha = line.value
                moves.insert(pv_index, moves.pop(pv_index + index))
                if line.value >= beta:
                    break
        return best._replace(certain=worker.guesses == guesses)

    def _read_pv(self) -> list[int]:
        length = self._stack[0]["pv_length"]  # type: ignore[index]
        return [int(move) for move in self._pv[:length]]


def _widened(value: int, delta: int) -> int:
    if abs(value) >= LIKELY_WIN or abs(value + delta) >= LIKELY_WIN:
        return INFINITY if delta > 0 else -INFINITY
    return value + delta
