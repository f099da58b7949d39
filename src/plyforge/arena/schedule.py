"""Pairings for round-robin, gauntlet and Swiss tournaments, with each game's colours and opening.

The same settings and seed always give the same schedule. An event that has grown is scheduled in
stages. Each stage adds only the games that the earlier ones lack, and gives them new numbers, so no
game that was played or planned ever changes.
"""

import itertools
import math
import random
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from plyforge.arena.games import PlayedGame, ScheduledGame
from plyforge.arena.openings import OpeningSuite
from plyforge.core.options import unknown
from plyforge.errors import OptionError
from plyforge.records.openings import Opening

FORMATS = ("round-robin", "gauntlet", "swiss")
Pairing = tuple[str, str]

# Two players play this many games in a row. That is enough that their processes seldom restart,
# and few enough that a tournament which is stopped early has begun all its pairings.
_GAMES_PER_BLOCK = 10
_MAX_SWISS_STEPS = 100_000


class EventSize(NamedTuple):
    """How large an event is at one stage. Its players are the first so many of the names."""

    players: int
    games: int
    rounds: int


@dataclass(frozen=True)
class Schedule:
    """Each pairing plays `games` games. Only a Swiss tournament has more than one round.

    `earlier` has the sizes from which the event has grown, the first one first.
    """

    format: str
    names: Sequence[str]
    games: int
    rounds: int = 1
    earlier: Sequence[EventSize] = ()

    @classmethod
    def of(cls, format: str, names: Sequence[str], games: int, rounds: int | None) -> "Schedule":
        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
        if len(names) < 2:
            raise OptionError(f"a tournament needs at least two players, not {len(names)}")
        games = whole_number("games", games)
        if games < 1:
            raise OptionError(f"games must be at least 1, not {games}")
        if format != "swiss":
            if rounds is not None:
                raise OptionError("only a Swiss event has rounds; for the others, give games")
            return cls(format, names, games)
        most = max_swiss_rounds(len(names))
        if rounds is None:
            rounds = min(math.ceil(math.log2(len(names))) + 2, most)
        rounds = whole_number("rounds", rounds)
        if not 1 <= rounds <= most:
            raise OptionError(f"{len(names)} players can play 1 to {most} rounds, not {rounds}")
        return cls(format, names, games, rounds)

    @property
    def stages(self) -> list[EventSize]:
        return [*self.earlier, EventSize(len(self.names), self.games, self.rounds)]

    @property
    def _total_pairings(self) -> int:
        count = len(self.names)
        if self.format != "swiss":
            return count - 1 if self.format == "gauntlet" else math.comb(count, 2)
        total = paired_rounds = 0
        for stage in self.stages:
            total += (stage.rounds - paired_rounds) * (stage.players // 2)
            paired_rounds = stage.rounds
        return total

    @property
    def total_games(self) -> int:
        return self._total_pairings * self.games

    @property
    def total_pairs(self) -> int:
        return self._total_pairings * _pairs_in(self.games)

    def batches(
        self, played: Collection[PlayedGame], openings: OpeningSuite, seed: int
    ) -> Iterator[Iterator[ScheduledGame]]:
        """Every game, in batches that may be played in any order: one for each stage and round.

        The caller takes all of a batch, and adds its games to `played`, before asking for the next.
        """
        planner = _Planner(openings)
        for stage in self.stages:
            names = self.names[: stage.players]
            for round in range(1, stage.rounds + 1):
                if self.format != "swiss":
                    planner.add(round, _fixed_pairings(self.format, names))
                elif round not in planner.meetings:
                    seeding = random.Random(seed).sample(names, len(names))
                    so_far = [game for game in played if game.number <= planner.games]
                    planner.add(round, _swiss_round(seeding, so_far))
                yield planner.fill(round, stage.games)


@dataclass(slots=True)
class _Meeting:
    """The games of one pairing in one round, as far as they have been scheduled."""

    games: int = 0
    next_pair: int = 0
    pair: int = 0
    opening: Opening = field(default_factory=Opening)
    openings_used: dict[int, None] = field(default_factory=dict)


class _Planner:
    """Numbers the games and their pairs, and gives each pair an opening."""

    def __init__(self, openings: OpeningSuite) -> None:
        self.meetings: dict[int, dict[Pairing, _Meeting]] = {}  # by round
        self.games = 0
        self._pairs = 0
        self._openings = openings

    def add(self, round: int, pairings: Iterable[Pairing]) -> None:
        meetings = self.meetings.setdefault(round, {})
        meetings |= {players: _Meeting() for players in pairings if players not in meetings}

    def fill(self, round: int, games: int) -> Iterator[ScheduledGame]:
        """Bring each of a round's meetings up to so many games. A lone game gets its partner."""
        meetings = self.meetings[round]
        for meeting in meetings.values():
            meeting.next_pair = self._pairs
            self._pairs += _pairs_in(games) - _pairs_in(meeting.games)
        for block in range(0, games, _GAMES_PER_BLOCK):
            for players, meeting in meetings.items():
                while meeting.games < min(block + _GAMES_PER_BLOCK, games):
                    yield self._next_game(round, players, meeting)

    def _next_game(self, round: int, players: Pairing, meeting: _Meeting) -> ScheduledGame:
        if meeting.games % 2 == 0:
            meeting.pair = meeting.next_pair
            meeting.next_pair += 1
            meeting.opening = self._openings.unused(meeting.pair, meeting.openings_used)
        first, second = players[::-1] if meeting.games % 2 else players
        meeting.games += 1
        self.games += 1
        return ScheduledGame(self.games, round, meeting.pair, first, second, meeting.opening)


def whole_number(name: str, given: float) -> int:
    """Python's users write 1e4, or pass NumPy's numbers, but a store takes only an `int`."""
    if given % 1 != 0:
        raise OptionError(f"{name} must be a whole number, not {given!r}")
    return int(given)


def _pairs_in(games: int) -> int:
    return (games + 1) // 2


def max_swiss_rounds(players: int) -> int:
    return players - 1 + players % 2


def _fixed_pairings(format: str, names: Sequence[str]) -> Iterator[Pairing]:
    """Each is ordered to share out the first move of a last, unpaired game."""
    combinations = itertools.combinations(enumerate(names), 2)
    pairings = ((a, b) if (i + j) % 2 else (b, a) for (i, a), (j, b) in combinations)
    return itertools.islice(pairings, len(names) - 1 if format == "gauntlet" else None)


def _swiss_round(names: list[str], played: list[PlayedGame]) -> list[Pairing]:
    """Pair neighbours in points who have not met. The lowest with no bye so far gets the bye.

    The rounds that a late entrant has missed count as byes.
    """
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
    playing = [name for name in ranked if name != byes[0]]
    pairings = next(filter(None, found), None) or zip(playing[::2], playing[1::2], strict=True)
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
