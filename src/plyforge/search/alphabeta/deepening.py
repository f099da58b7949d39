"""One thread's search of the root: iterative deepening, aspiration windows and several lines."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from plyforge.jit import Record
from plyforge.search.alphabeta.values import DECISIVE, INFINITY, LIKELY_WIN, MAX_PLY, WIN
from plyforge.search.alphabeta.worker import Worker

MAX_DEPTH = MAX_PLY - 1
_FIRST_ASPIRATION_DEPTH = 5
_MOST_HASTE = 3


class Variation(NamedTuple):
    """A line of moves and its value, which is `certain` if no guess went into it."""

    moves: list[int]
    value: int
    certain: bool = False

    @property
    def plies_to_end(self) -> int | None:
        return WIN - abs(self.value) if abs(self.value) >= DECISIVE else None

    @property
    def is_proven(self) -> bool:
        return self.plies_to_end is not None or (self.certain and self.value == 0)


@dataclass
class Deepening:
    """`lines` holds the best answer so far at every moment, and `depth` its depth.

    `search_root_move` is the compiled entry of the kernel of that name, `moves` are the root's,
    and `window` is half the width of the first aspiration window. With `may_reduce`, a move that
    has beaten the window is searched again less deeply, as it will be played anyway.
    """

    worker: Worker
    root: Record
    search_root_move: Callable[..., int]
    moves: list[int]
    line_count: int
    window: int
    may_reduce: bool

    def __post_init__(self) -> None:
        self.lines: list[Variation] = []
        self.depth = 0
        self._nodes_below = dict.fromkeys(self.moves, 0)
        self._frames, self._pv = self.worker.frames, self.worker.pv[0]

    def iterations(self, depths: Sequence[int]) -> Iterator[None]:
        """Search each depth in turn, yielding after it, until nothing is left to learn."""
        for depth in depths:
            self._iterate(depth)
            if self.worker.stopped:
                return
            yield
            if all(line.is_proven and (line.plies_to_end or 0) <= depth for line in self.lines):
                return

    @property
    def focus(self) -> float:
        """The best move's share of all the nodes. It is high if the others were easily refuted."""
        return self._nodes_below[self.lines[0].moves[0]] / max(self.worker.nodes, 1)

    def _iterate(self, depth: int) -> None:
        found: list[Variation] = []
        for rank in range(min(self.line_count, len(self.moves))):
            before = self.lines[rank] if rank < len(self.lines) else None
            line = self._aspire(depth, rank, before)
            if line is None:
                break
            found.append(line._replace(certain=line.certain and all(v.certain for v in found)))
        if not found:
            return
        # A win once proven stays proven, even if a selective search then loses sight of it.
        wins = [line for line in self.lines if line.value >= DECISIVE]
        by_move: dict[int, Variation] = {}
        for line in sorted(found + wins, key=lambda line: -line.value):
            by_move.setdefault(line.moves[0], line)
        for line in self.lines:
            by_move.setdefault(line.moves[0], line)
        self.lines = list(by_move.values())[: self.line_count]
        self.depth = self.depth if self.worker.stopped else depth

    def _aspire(self, depth: int, rank: int, before: Variation | None) -> Variation | None:
        """The best line among the moves from `rank` on: if stopped, the best known to be good."""
        alpha, beta, width = -INFINITY, INFINITY, self.window
        if self.worker.use.aspiration and depth >= _FIRST_ASPIRATION_DEPTH and before:
            alpha, beta = _widened(before.value, -width), _widened(before.value, width)
        good, haste = None, 0
        while True:
            line = self.search_window(depth - haste, rank, alpha, beta)
            if self.worker.stopped:
                # One move's loss says nothing of the moves that were not reached.
                return line._replace(certain=False) if line.value > max(alpha, -DECISIVE) else good
            width *= 2
            if line.value <= alpha:
                alpha, good, haste = _widened(line.value, -width), None, 0
            elif line.value >= beta:
                beta = _widened(line.value, width)
                haste = min(haste + 1, _MOST_HASTE) if self.may_reduce and beta < INFINITY else 0
                good = line._replace(certain=False) if line.value > -DECISIVE else None
            else:
                return line

    def search_window(self, depth: int, rank: int, alpha: int, beta: int) -> Variation:
        """Search the moves from `rank` on, moving each new best to the front of them."""
        worker, moves = self.worker, self.moves
        best, guesses = Variation([], -INFINITY), worker.guesses
        for index, move in enumerate(moves[rank:]):
            nodes_before = worker.nodes
            value = self.search_root_move(
                worker._memory, self.root._memory, move, index, depth, alpha, beta
            )
            self._nodes_below[move] += worker.nodes - nodes_before
            if worker.stopped:
                break
            if value > best.value:
                best = Variation([move], value)
            if value > alpha:
                alpha, best = value, Variation(self._line(), value)
                moves.insert(rank, moves.pop(rank + index))
                if value >= beta:
                    break
        return best._replace(certain=worker.guesses == guesses)

    def _line(self) -> list[int]:
        length = self._frames[0]["pv_length"]  # type: ignore[index]
        return [int(move) for move in self._pv[:length]]


def _widened(value: int, change: int) -> int:
    if abs(value) >= LIKELY_WIN or abs(value + change) >= LIKELY_WIN:
        return INFINITY if change > 0 else -INFINITY
    return value + change
