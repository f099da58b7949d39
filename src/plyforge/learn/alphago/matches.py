"""Ablation matches: each is between two players that differ only in what one stage made."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from plyforge.arena.adjudication import Adjudication
from plyforge.arena.games import ScheduledGame
from plyforge.arena.openings import OpeningSuite, random_openings
from plyforge.arena.referee import Referee
from plyforge.arena.time_control import TimeControl
from plyforge.arrays import Arrays
from plyforge.core.game import Game
from plyforge.core.player import Player
from plyforge.learn.runs import Metrics
from plyforge.players.catalog import player

_GAMES, _POINTS, _SECONDS = range(3)
_TREE_MEGABYTES = 32


class Ablation(NamedTuple):
    """`new` and `old` are the specs of the players with and without the stage's result."""

    question: str
    new: str
    old: str


class AblationMatches(ExitStack):
    """The match that has had the least time plays next, so the cheap ones get more games."""

    def __init__(self, game: Game, matches: Sequence[Ablation], seed: int) -> None:
        super().__init__()
        self._game, self._matches, self._seed = game, matches, seed
        self._openings = OpeningSuite(random_openings(game, seed))
        self._scores = np.zeros((len(matches), 3))
        self._players: dict[str, Player] = {}

    def step(self, progress: float) -> tuple[int, Mapping[str, float]]:
        if not self._players:  # compile now, in the step that is not timed
            for spec in {spec for match in self._matches for spec in (match.new, match.old)}:
                self._player(spec)
        index = int(self._scores[:, _SECONDS].argmin())
        match, number = self._matches[index], int(self._scores[index, _GAMES])
        first, second = (match.old, match.new) if number % 2 else (match.new, match.old)
        pair = number // 2  # both players get each opening
        scheduled = ScheduledGame(number + 1, 1, pair, first, second, self._openings[pair])
        played = Referee(self._game, scheduled, TimeControl(), Adjudication()).play(self._player)
        self._scores[index] += 1, played.points(match.new), sum(played.seconds)
        return len(played.moves), {}

    def _player(self, spec: str) -> Player:
        if spec not in self._players:
            created = player(spec, self._game, seed=self._seed, memory=_TREE_MEGABYTES)
            self._players[spec] = self.enter_context(created)
        self._players[spec].prepare()
        return self._players[spec]

    def evaluate_and_save(self, totals: Mapping[str, Any]) -> Metrics:
        rows = zip(self._matches, self._scores.tolist(), strict=True)
        return {
            "matches": [
                {"question": match.question, "games": int(row[_GAMES]), "points": row[_POINTS]}
                for match, row in rows
            ]
        }

    def state(self) -> Arrays:
        return {"tallies": self._scores}

    def restore(self, state: Arrays) -> None:
        self._scores = state["tallies"].copy()
