"""How much two players' game pairs are worth, when some of them are not independent.

Once the openings run out, deterministic players repeat their games, and players that vary a little
tend to repeat their results. Every pair still counts towards the mean score, since leaving out the
repeats would favour rare games. But the variance of that mean is larger than it seems, by a factor
that surveys call the design effect (Kish, 1965). Each pair is given its inverse as a weight.
"""

from collections import Counter
from collections.abc import Hashable, Sequence

from plyforge.arena.games import PlayedGame

# Further pairs are not worth playing after so many repeats in a row, or once each weighs so little
# that no number of them could add more than a tenth to the evidence.
_MAX_REPEATS_IN_A_ROW = 20
_MIN_WEIGHT = 0.1


class _Clusters:
    """Whole-number scores in clusters, with running sums over the clusters' sizes and totals."""

    def __init__(self) -> None:
        self.sizes: Counter[Hashable] = Counter()
        self._totals: Counter[Hashable] = Counter()
        self.size_squares = self._total_squares = self._products = 0

    def add(self, cluster: Hashable, score: int) -> None:
        size, total = self.sizes[cluster], self._totals[cluster]
        self.sizes[cluster], self._totals[cluster] = size + 1, total + score
        self.size_squares += (size + 1) ** 2 - size**2
        self._total_squares += (total + score) ** 2 - total**2
        self._products += (size + 1) * (total + score) - size * total

    def squared_residuals(self, mean: float) -> float:
        """The sum over the clusters of (total - size * mean)²."""
        return self._total_squares - 2 * mean * self._products + mean**2 * self.size_squares


class EffectivePairs:
    """The pairs that the player `name` has played against one opponent. A lone game is one too."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.count = self.repeats_in_a_row = 0
        self._total = self._squares = 0
        self._by_moves, self._by_opening = _Clusters(), _Clusters()

    def add(self, pair: Sequence[PlayedGame]) -> None:
        score = round(4 * sum(game.points(self.name) for game in pair) / len(pair))
        moves = hash(frozenset((g.first, g.position, g.winner, *g.moves) for g in pair))
        opening = (pair[0].position, *pair[0].moves[: pair[0].opening_plies])
        self.repeats_in_a_row = self.repeats_in_a_row + 1 if moves in self._by_moves.sizes else 0
        self._by_moves.add(moves, score)
        self._by_opening.add(opening, score)
        self.count += 1
        self._total += score
        self._squares += score**2

    @property
    def weight(self) -> float:
        """What each pair is worth: 1 if no opening has recurred, and 1/m if m copies of each have.

        The design effect is the larger of two. One takes identical pairs for one sample. The other
        measures how much more alike the scores from one opening are than those from all.
        """
        if len(self._by_opening.sizes) == self.count:
            return 1.0
        of_copies = self._by_moves.size_squares / self.count
        spread = (self._squares * self.count - self._total**2) / self.count
        of_openings = (
            spread and self._by_opening.squared_residuals(self._total / self.count) / spread
        )
        return 1 / max(of_copies, of_openings)

    @property
    def is_exhausted(self) -> bool:
        """Whether more pairs would tell next to nothing."""
        return self.repeats_in_a_row >= _MAX_REPEATS_IN_A_ROW or self.weight <= _MIN_WEIGHT
