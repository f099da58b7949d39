"""What is proven of each move at the root, and what is left to find out.

A selective search proves that a game ends within so many plies. That distance is exact once the
mate search has shown that it cannot end sooner.
"""

from typing import NamedTuple

from plyforge.search.alphabeta.values import DECISIVE, WIN


class Variation(NamedTuple):
    """A line of moves and its value, which is `certain` if no guess went into it."""

    moves: list[int]
    value: int
    certain: bool = False

    @property
    def move(self) -> int:
        return self.moves[0]

    @property
    def wins(self) -> bool:
        return self.value >= DECISIVE

    @property
    def loses(self) -> bool:
        return self.value <= -DECISIVE

    @property
    def plies_to_end(self) -> int | None:
        """A tablebase win counts as longer than any mate."""
        return WIN - abs(self.value) if self.wins or self.loses else None

    @property
    def is_proven(self) -> bool:
        return self.wins or self.loses or (self.certain and self.value == 0)


class MateQuery(NamedTuple):
    """Does `move` win within `plies`, itself included? Or, without `wins`, does it lose?"""

    plies: int
    move: int
    wins: bool


class RootProofs:
    """`moves` are the root's. With `mover_wins`, a win takes odd plies and a loss even ones."""

    def __init__(self, moves: list[int], mover_wins: bool) -> None:
        self._moves, self._step = moves, 2 if mover_wins else 1
        self._decided: dict[int, Variation] = {}
        # By `MateQuery.wins`, then by move: the fewest plies that have not been ruled out.
        self._min_plies = {True: dict.fromkeys(moves, 1), False: dict.fromkeys(moves, self._step)}

    def record(self, line: Variation, alpha: int, beta: int) -> Variation:
        """Record a move's search in a window. Returns the move's best proof, or else the line.

        A proof is kept, even if a later selective search fails to find it again.
        """
        if (line.wins and line.value > alpha) or (line.loses and line.value < beta):
            known = self._decided.get(line.move, line)
            self._decided[line.move] = max(line, known, key=lambda v: (abs(v.value), len(v.moves)))
        return self._decided.get(line.move, line)

    def rule_out(self, query: MateQuery) -> None:
        self._min_plies[query.wins][query.move] = query.plies + self._step

    def confirm(self, query: MateQuery, rest: list[int]) -> None:
        value = (WIN - query.plies) * (1 if query.wins else -1)
        self._decided[query.move] = Variation([query.move, *rest], value)

    def ranked(self, lines: list[Variation]) -> list[Variation]:
        """The same number of lines, with the quickest wins first and the slowest losses last.

        Reporting a loss would imply that every move ranked below it loses too. So while one of
        those is undecided, a move that has just been found to lose keeps its earlier evaluation.
        """
        decided = sorted(self._decided.values(), key=lambda line: -line.value)
        wins, losses = [v for v in decided if v.wins], [v for v in decided if v.loses]
        undecided = [line for line in lines if line.move not in self._decided]
        if len(decided) + len(undecided) < len(self._moves):
            lost = {line.move for line in losses}
            losses = [line for line in lines if line.move in lost and not line.loses]
        return (wins + undecided + losses)[: len(lines)]

    def is_exact(self, line: Variation) -> bool:
        """Whether the distance of a win or a loss is known to be the true one."""
        return not self._open_queries(line)

    def queries(self, lines: list[Variation], mate_plies: int, max_plies: int) -> list[MateQuery]:
        """The cheapest queries that could shorten a line, or find a mate within `mate_plies`."""
        pending = {query for line in lines for query in self._open_queries(line)}
        if forecasts := [line.move for line in lines if not line.is_proven]:
            pending.update(self._quicker(self._moves, mate_plies + 1, wins=True))
            pending.update(self._quicker(forecasts, mate_plies + 1, wins=False))
        fewest = min((query.plies for query in pending if query.plies <= max_plies), default=0)
        in_order = (MateQuery(fewest, move, wins) for move in self._moves for wins in (True, False))
        return [query for query in in_order if query in pending]

    def _open_queries(self, line: Variation) -> list[MateQuery]:
        if line.plies_to_end is None:
            return []
        moves = self._moves if line.wins else [line.move]
        return self._quicker(moves, line.plies_to_end, line.wins)

    def _quicker(self, moves: list[int], plies: int, wins: bool) -> list[MateQuery]:
        """The next query of each move that might yet win, or else lose, in fewer than `plies`."""
        sign, queries = 1 if wins else -1, []
        for move in moves:
            min_plies, known = self._min_plies[wins][move], self._decided.get(move)
            if min_plies < plies and (known is None or 0 < sign * known.value < WIN - min_plies):
                queries.append(MateQuery(min_plies, move, wins))
        return queries
