"""How often a player, without search, picks the recorded move."""

import contextlib
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np

from plyforge.core.game import Game
from plyforge.core.player import Player
from plyforge.core.text import ProgressLog
from plyforge.errors import InputError, OptionError
from plyforge.games.catalog import as_game
from plyforge.games.go.patterns.policy import predict_moves
from plyforge.learn.imitation.examples import legal_softmax, move_batch
from plyforge.learn.imitation.games import (
    Paths,
    SkippedGames,
    TrainingGame,
    checked_paths,
    usable_records,
)
from plyforge.learn.imitation.imitate import check_numbers
from plyforge.players.catalog import player as make_player
from plyforge.players.go_patterns import PatternPlayer
from plyforge.players.zero import Zero
from plyforge.records import GameRecord
from plyforge.search.mcts import Mcts

_log = logging.getLogger("plyforge")
_BATCH = 64

_Guesser = Callable[[GameRecord, Sequence[int]], int]
"""Counts the moves that it gets right at these plies of a game."""


@dataclass(frozen=True)
class Accuracy:
    """`top1` is the share of `positions` in which the player's first choice was played."""

    positions: int
    top1: float
    games: int
    skipped: Mapping[str, int]

    def to_json(self) -> dict[str, object]:
        return asdict(self)

    def __str__(self) -> str:
        return f"{self.top1:.1%} top-1 in {self.positions:,} positions of {self.games:,} games"


def accuracy(
    game: Game | str,
    files: Paths,
    player: Player | str = "best",
    *,
    positions: int | None = None,
    every: int = 1,
    symmetries: bool = False,
) -> Accuracy:
    """Test one position in `every`, up to `positions` of them.

    A network or pattern model gives its likeliest legal move, and any other player looks one ply
    ahead. With `symmetries` a network's policy is averaged over the turns of the board.
    """
    game = as_game(game)
    check_numbers("accuracy", {"every": every, "positions": positions})
    paths = checked_paths(files)
    with contextlib.ExitStack() as stack:
        if isinstance(player, str):
            player = stack.enter_context(make_player(player, game))
        if player.game != game:
            raise InputError(f"{player.name} plays {player.game.spec}, not {game.spec}")
        tally = _Tally(_guesser(player, symmetries), every, positions or math.inf)
        for path in paths:
            for record in usable_records(path, game, True, tally.skip):
                if not tally.add(record):
                    return tally.result()
        return tally.result()


class _Tally:
    def __init__(self, guess: _Guesser, every: int, most: float) -> None:
        self.guess, self.every, self.most, self.skips = guess, every, most, SkippedGames()
        self.games = self.plies = self.positions = self.hits = 0
        self.progress = ProgressLog()

    def add(self, record: GameRecord) -> bool:
        """Says whether more are wanted."""
        length = len(record.moves)
        plies = range(-self.plies % self.every, length, self.every)
        plies = plies[: int(min(self.most - self.positions, length))]
        self.plies += length
        if plies:
            self.hits += self.guess(record, plies)
            self.games, self.positions = self.games + 1, self.positions + len(plies)
            self.progress.update("So far: %s", self._accuracy())
        return self.positions < self.most

    def skip(self, reason: str, example: object) -> None:
        if reason in self.skips.counts:  # the first of each kind is named in the summary
            _log.warning("Skipped %s", example)
        self.skips.note(reason, example)

    def _accuracy(self) -> Accuracy:
        return Accuracy(
            self.positions, self.hits / self.positions, self.games, {**self.skips.counts}
        )

    def result(self) -> Accuracy:
        if self.positions == 0:
            raise self.skips.nothing_left()
        for line in self.skips.lines():
            _log.warning(line)
        return self._accuracy()


def _guesser(player: Player, symmetries: bool) -> _Guesser:
    if isinstance(player, Zero):
        return partial(_network_hits, player, symmetries)
    if isinstance(player, PatternPlayer):  # which is the same in every turn of the board
        return partial(_pattern_hits, player)
    if symmetries:
        raise OptionError(f"only a network is averaged over symmetries, and {player.name} has none")
    return partial(_player_hits, player)


def _player_hits(player: Player, record: GameRecord, plies: Sequence[int]) -> int:
    states, moves = record.states(), record.moves
    nodes = 1 if isinstance(player, Mcts) else None
    player.new_game()
    return sum(player.analyze(states[p], depth=1, nodes=nodes).move == moves[p] for p in plies)


def _pattern_hits(player: PatternPlayer, record: GameRecord, plies: Sequence[int]) -> int:
    lesson, tested = TrainingGame.of(record), np.array(plies, np.int64)
    choices = predict_moves(player.patterns.full, lesson.start, lesson.moves, tested)
    return int((choices == lesson.moves[tested]).sum())


def _network_hits(player: Zero, symmetries: bool, record: GameRecord, plies: Sequence[int]) -> int:
    network = player.network_for(record.start)
    lesson, encoding, hits = TrainingGame.of(record), network.encoding, 0
    for first in range(0, len(plies), _BATCH):
        batch = move_batch(encoding, [(lesson, ply) for ply in plies[first : first + _BATCH]])
        played = batch.targets["policy"]
        chances = np.zeros_like(played.labels)
        for turn in encoding.symmetries if symmetries else encoding.symmetries[:1]:
            logits = network.evaluate(turn.apply(batch.planes), batch.extras).policy
            chances += legal_softmax(logits[:, turn.inverse().moves], played.legal)
        hits += int((chances.argmax(1) == played.labels.argmax(1)).sum())
    return hits
