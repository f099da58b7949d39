"""Matches between numbered players, and the one Bradley-Terry fit that rates them all."""

import itertools
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from plyforge.arena.adjudication import Adjudication
from plyforge.arena.games import ScheduledGame
from plyforge.arena.openings import OpeningSuite, random_openings
from plyforge.arena.ratings import PairResult, Rating, rate
from plyforge.arena.referee import Referee
from plyforge.arena.time_control import TimeControl
from plyforge.core.game import Game
from plyforge.core.player import Player
from plyforge.errors import PlyforgeError

_MAX_PLIES = 600


class Ladder:
    """`results` has every pair of games so far. Each pair has an opening of its own."""

    def __init__(self, game: Game, seed: int, results: Sequence[PairResult] = ()) -> None:
        self.results = list(results)
        self._game, self._seed = game, seed
        self._openings = OpeningSuite(random_openings(game, seed))

    def play(
        self,
        pairings: Sequence[tuple[int, int]],
        make_player: Callable[[int], Player],
        seconds: float,
        max_rounds: int,
    ) -> None:
        """Play at least one round, of a pair of games for each pairing, for about so long."""
        with ExitStack() as stack:
            numbers = dict.fromkeys(itertools.chain(*pairings))
            players = {str(n): stack.enter_context(make_player(n)) for n in numbers}
            for each in players.values():
                each.prepare()
            began = time.perf_counter()
            for rounds in range(1, max_rounds + 1):
                for ours, theirs in pairings:
                    self._play_pair(ours, theirs, players)
                if (time.perf_counter() - began) * (rounds + 1) / rounds > seconds:
                    break

    def _play_pair(self, ours: int, theirs: int, players: dict[str, Player]) -> None:
        def ready(name: str) -> Player:
            players[name].new_game()
            return players[name]

        pair, points = len(self.results), 0.0
        rules = TimeControl(), Adjudication.read(None, _MAX_PLIES), self._seed
        for first, second in (ours, theirs), (theirs, ours):
            scheduled = ScheduledGame(1, 1, pair, str(first), str(second), self._openings[pair])
            played = Referee(self._game, scheduled, *rules).play(ready)
            if played.forfeit:
                raise PlyforgeError(
                    f"a game of forge's own players was forfeited: {played.forfeit}"
                )
            points += played.points(str(ours))
        self.results.append(PairResult(ours, theirs, 2, points))

    def ratings(self, players: int) -> list[Rating]:
        """Player 0 is at 0."""
        return rate(players, self.results, anchor=0)

    def games_of(self, number: int) -> int:
        return sum(each.games for each in self.results if number in (each.player, each.opponent))
