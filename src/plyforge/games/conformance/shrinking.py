"""Shrinking a counterexample: finding a short line of moves that shows a long one's fault."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator

from plyforge.core.game import State

Moves = list[str]
Trial = Callable[[State, str], bool]
"""Whether playing a move in a state shows the fault."""

_SEARCH_BUDGET = 30_000
_SHRINKING_BUDGET = 150_000


def shrink(start: State, line: Moves, trial: Trial) -> tuple[Moves, bool]:
    """A line no longer than `line` that shows the fault, and whether none is shorter."""
    line = _Shrinker(start, trial).shrunk(line)
    for tried, (state, move) in enumerate(breadth_first(start)):
        moves = [*state.moves, move]
        if len(moves) >= len(line):
            break
        if tried == _SEARCH_BUDGET:
            return line, False
        if trial(state, move):
            return moves, True
    return line, True


def breadth_first(start: State) -> Iterator[tuple[State, str]]:
    """Each state with each of its moves, the nearest first. It does not go on past a fault."""
    seen: set[tuple[State, str]] = set()
    waiting: deque[tuple[State, str | None]] = deque([(start, None)])
    while waiting:
        state, last_move = waiting.popleft()
        try:
            state = state if last_move is None else state.play(last_move)
            # A faulty key could make different states equal, so their drawings are compared too.
            identity, moves = (state, state.draw()), state.legal_moves()
            if identity in seen:
                continue
        except Exception:
            continue
        seen.add(identity)
        for move in moves:
            yield state, move
            waiting.append((state, move))


class _Shrinker:
    """Leaves moves out of a line for as long as it stays legal and shows the fault."""

    def __init__(self, start: State, trial: Trial) -> None:
        self._start = start
        self._trial = trial
        self._moves_left = _SHRINKING_BUDGET

    def shrunk(self, line: Moves) -> Moves:
        while shorter := next(filter(self._shows_fault, self._omissions(line)), None):
            line = shorter
        return line

    def _omissions(self, line: Moves) -> Iterator[Moves]:
        """The line without a stretch, the longest first; then without a move of each side."""
        sizes = [2**power for power in reversed(range(len(line).bit_length()))]
        stretches = (
            line[:first] + line[first + size :]
            for size in sizes
            for first in range(0, len(line) - size + 1, max(size // 2, 1))
        )
        pairs = (
            line[:first] + line[first + 1 : second] + line[second + 1 :]
            for first, second in itertools.combinations(range(len(line)), 2)
        )
        return itertools.takewhile(
            lambda _: self._moves_left > 0, itertools.chain(stretches, pairs)
        )

    def _shows_fault(self, line: Moves) -> bool:
        state = self._start
        try:
            for ply, move in enumerate(line, 1):
                self._moves_left -= 1
                if move not in state.legal_moves():
                    return False
                if ply == len(line):
                    return self._trial(state, move)
                state = state.play(move)
        except Exception:
            return False
        return False
