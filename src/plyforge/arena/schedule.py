"""Pairings for round-robin, gauntlet and Swiss tournaments, with each game's colours and opening.

The same settings and seed always give the same schedule.
"""

import itertools
import math
import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from plyforge.arena.games import PlayedGame, ScheduledGame
from plyforge.arena.openings import OpeningSuite
from plyforge.core.options import unknown
from plyforge.errors import OptionError

FORMATS = ("round-robin", "gauntlet", "swiss")
Pairing = tuple[str, str]

# Two players play this many pairs in a row. That is enough that their processes seldom restart,
# and few enough that a tournament which is stopped early has begun all its pairings.
_PAIRS_PER_BLOCK = 5
_MAX_SWISS_STEPS = 100_000


@dataclass(frozen=True)
class Schedule:
    """Each pairing plays `games` games. Only a Swiss tournament has more than one round."""

    format: str
    names: Sequence[str]
    games: int
    rounds: int = 1

    @classmethod
    def of(cls, format: str, names: Sequence[str], games: int, rounds: int | None) -> "Schedule":
        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
        if len(names) < 2:
            raise OptionError(f"a tournament needs at least two players, not {len(names)}")
        if games < 1:
            raise OptionError(f"games must be at least 1, not {games}")
        if format != "swiss":
            if rounds is not None:
                raise OptionError("only a Swiss event has rounds; for the others, give games")
            return cls(format, names, games)
        most = len(names) - 1 + len(names) % 2
        if rounds is None:
            rounds = min(math.ceil(math.log2(len(names))) + 2, most)
        if not 1 <= rounds <= most:
            raise OptionError(f"{len(names)} players can play 1 to {most} rounds, not {rounds}")
        return cls(format, names, games, rounds)

    @property
    def _pairings_per_round(self) -> int:
        count = len(self.names)
        return {"gauntlet": count - 1, "swiss": count // 2}.get(self.format, math.comb(count, 2))

    @property
    def total_games(self) -> int:
        return self.rounds * self._pairings_per_round * self.games

    @property
    def total_pairs(self) -> int:
        return self.rounds * self._pairings_per_round * math.ceil(self.games / 2)

    def round_games(
        self, round: int, played: Collection[PlayedGame], openings: OpeningSuite, seed: int
    ) -> Iterator[ScheduledGame]:
        """One round's games, given those of all earlier rounds. Each pair has its own opening."""
        pairings = self._pairings(round, played, seed)
        pairs = math.ceil(self.games / 2)
        numbers = itertools.count((round - 1) * len(pairings) * self.games + 1)
        for block in range(0, pairs, _PAIRS_PER_BLOCK):
            for place, players in enumerate(pairings, (round - 1) * len(pairings)):
                for game in range(2 * block, min(2 * (block + _PAIRS_PER_BLOCK), self.games)):
                    pair = place * pairs + game // 2
                    first, second = players[game % 2], players[1 - game % 2]
                    yield ScheduledGame(next(numbers), round, pair, first, second, openings[pair])

    def _pairings(self, round: int, played: Collection[PlayedGame], seed: int) -> list[Pairing]:
        """A round's pairings, ordered to share out the first move of a last, unpaired game."""
        if self.format == "swiss":
            seeding = random.Random(seed).sample(self.names, len(self.names))
            earlier = [game for game in played if game.round < round]
            return _swiss_round(seeding, earlier)
        combinations = itertools.combinations(enumerate(self.names), 2)
        pairings = [(a, b) if (i + j) % 2 else (b, a) for (i, a), (j, b) in combinations]
        return pairings[: self._pairings_per_round]  # a gauntlet's are the first player's


def _swiss_round(names: list[str], played: list[PlayedGame]) -> list[Pairing]:
    """Pair neighbours in points who have not met. The lowest with no bye so far gets the bye."""
    firsts = Counter(game.first for game in played)
    counts = firsts + Counter(game.second for game in played)
    most = max(counts.values(), default=0)
    points = {name: (most - counts[name]) / 2 for name in names}  # a bye counts as drawn
    met: dict[str, set[str]] = {name: set() for name in names}
    for game in played:
        first_points, second_points = game.scores
        points[game.first] += first_points
        points[game.second] += second_points
        met[game.first].add(game.second)
        met[game.second].add(game.first)
    ranked = sorted(names, key=lambda name: -points[name])

    without_bye = [name for name in reversed(ranked) if counts[name] == most]
    byes: Sequence[str | None] = without_bye if len(ranked) % 2 else [None]
    steps = iter(range(_MAX_SWISS_STEPS))
    found = (_without_rematches([n for n in ranked if n != bye], met, steps) for bye in byes)
    field = [name for name in ranked if name != byes[0]]
    pairings = next(filter(None, found), None) or zip(field[::2], field[1::2], strict=True)
    return [(a, b) if firsts[a] <= firsts[b] else (b, a) for a, b in pairings]


def _without_rematches(
    ranked: list[str], met: dict[str, set[str]], steps: Iterator[int]
) -> list[Pairing] | None:
    """Backtracking search, while `steps` last, for pairings without a rematch.

    Each leader in turn gets the highest new opponent that lets the rest be paired.
    """
    waiting = ranked[::-1]  # the leader is last, so that taking players out is quick
    chosen: list[tuple[str, str, int]] = []  # with the place in `waiting` that the opponent had
    place = len(waiting) - 2
    while waiting:
        if place < 0:  # no opponent is left for this leader, so the last choice is undone
            if not chosen:
                return None
            leader, opponent, place = chosen.pop()
            waiting.insert(place, opponent)
            waiting.append(leader)
            place -= 1
        elif waiting[place] in met[waiting[-1]]:
            place -= 1
        elif next(steps, None) is None:
            return None
        else:
            chosen.append((waiting.pop(), waiting.pop(place), place))
            place = len(waiting) - 2
    return [(leader, opponent) for leader, opponent, _ in chosen]
