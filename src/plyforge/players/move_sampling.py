"""Choosing at random among moves that a search finds nearly equal, or that a policy likes."""

import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.player import SearchRequest

# A forecast's value stops growing here, so it no longer says how much a move gives away.
_SATURATED = Score(1.0).value
_MAX_LOGIT_GAP = math.log(200)


@dataclass(frozen=True)
class MoveSampler:
    """A choice among the `choices` best moves, of those within `margin` of the best.

    The margin is in units of the game's EVALUATION_SCALE, so 0.25 is a pawn in chess. A move's
    chance falls linearly from that of the best move to zero at the margin.
    """

    choices: int = 1
    margin: float = 0.0

    def search(
        self,
        search: Callable[[SearchRequest], Analysis],
        request: SearchRequest,
        rng: random.Random,
    ) -> Analysis:
        """The result of `search`, with the chosen move first."""

        def truncated(analysis: Analysis) -> Analysis:
            return replace(analysis, lines=analysis.lines[: request.multipv])

        wider = replace(
            request,
            moves=rng.sample(request.moves, len(request.moves)),  # a tie goes to the first
            multipv=max(request.multipv, self.choices),
            on_update=lambda update: request.on_update(truncated(update)),
        )
        found = search(wider)
        chosen = self.choose(found.lines[: self.choices], rng)
        others = [line for line in found.lines if line is not chosen]
        # The first line's score is taken for the position's, so it must not claim a proven draw
        # while another move might win.
        understates = chosen.score.proven and chosen.score.result != found.score.result
        first = replace(chosen, score=Score(chosen.score.value)) if understates else chosen
        result = truncated(replace(found, lines=[first, *others]))
        if chosen is not found.lines[0]:
            request.on_update(result)
        return result

    def choose(self, lines: list[Line], rng: random.Random) -> Line:
        best, *others = lines
        weights = [self._weight(line.score, best.score) for line in others]
        return rng.choices(lines, [1.0, *weights])[0]

    def _weight(self, score: Score, best: Score) -> float:
        if max(abs(score.value), abs(best.value)) >= _SATURATED:
            return float(score == best and (score.plies, score.points) != (None, None))
        shortfall = abs(math.atanh(best.value) - math.atanh(score.value))
        return max(1 - shortfall / self.margin, 0.0) if self.margin else float(shortfall == 0)


@dataclass(frozen=True)
class PolicySampler:
    """So many `draws`, with replacement, from a policy's plausible moves at a `temperature`.

    A move is plausible if it is among the `choices` likeliest, and not far behind the first.
    """

    choices: int
    temperature: float
    draws: int = 1

    def draw(self, logits: Mapping[str, float], rng: random.Random, at_least: int = 1) -> list[str]:
        """The moves that were drawn, and the likeliest others if those are not `at_least`."""
        if not logits:
            return []
        ranked = sorted(logits, key=logits.__getitem__, reverse=True)
        gaps = [logits[ranked[0]] - logits[move] for move in ranked[: self.choices]]
        weights = [math.exp(-gap / self.temperature) for gap in gaps if gap <= _MAX_LOGIT_GAP]
        drawn = dict.fromkeys(rng.choices(ranked[: len(weights)], weights, k=self.draws))
        others = [move for move in ranked if move not in drawn]
        return [*drawn, *others][: max(len(drawn), at_least)]
