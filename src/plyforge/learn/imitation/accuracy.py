"""Top-1 move-prediction accuracy: how often a player, without search, picks the recorded move."""

import contextlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from plyforge.core.game import Game
from plyforge.core.limits import Limits
from plyforge.core.player import Player
from plyforge.core.text import ProgressLog
from plyforge.errors import InputError, OptionError
from plyforge.games.catalog import as_game
from plyforge.learn.imitation import games
from plyforge.learn.imitation.examples import legal_softmax, move_batch
from plyforge.learn.settings import Count, options_of
from plyforge.players.catalog import player as make_player
from plyforge.players.strongest import StrongestNetwork
from plyforge.players.zero import Zero
from plyforge.records import GameRecord
from plyforge.search.mcts import Mcts

_log = logging.getLogger("plyforge")
_BATCH = 64


@dataclass(frozen=True)
class _Sampling:
    every: Count
    positions: Count | None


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
    files: games.Paths,
    player: Player | str = "best",
    *,
    positions: int | None = None,
    every: int = 1,
    symmetries: bool = False,
) -> Accuracy:
    """Test one position in `every`, up to `positions` of them.

    A network or pattern model gives its likeliest legal move, and any other player looks one ply
    ahead. With `symmetries` a network's policy is averaged over the board's symmetries.
    """
    sampling = options_of(_Sampling, locals(), "accuracy")
    game, paths = as_game(game), games.checked_paths(files)
    game.require_no_chance("accuracy")
    with contextlib.ExitStack() as stack:
        if isinstance(player, str):
            player = stack.enter_context(make_player(player, game))
        if player.game != game:
            raise InputError(f"{player.name} plays {player.game.spec}, not {game.spec}")
        return _measure(_hit_counter(player, symmetries), game, paths, sampling)


def _measure(
    count_hits: games.HitCounter, game: Game, paths: list[Path], sampling: _Sampling
) -> Accuracy:
    skipped, progress = games.SkippedGames(), ProgressLog()

    def skip(reason: str, example: object) -> None:
        if reason in skipped.counts:  # the first of each kind is named in the summary
            _log.warning("Skipped %s", example)
        skipped.add(reason, example)

    tested = plies_read = positions = hits = 0
    for record in chain.from_iterable(
        games.usable_records(path, game, True, skip) for path in paths
    ):
        length = len(record.moves)
        plies = range(-plies_read % sampling.every, length, sampling.every)
        plies_read += length
        if plies := plies[: sampling.positions and sampling.positions - positions]:
            tested, positions = tested + 1, positions + len(plies)
            hits += count_hits(record, plies)
            progress.update("So far: %s", Accuracy(positions, hits / positions, tested, {}))
        if positions == sampling.positions:
            break
    if positions == 0:
        raise skipped.nothing_left()
    for line in skipped.lines():
        _log.warning(line)
    return Accuracy(positions, hits / positions, tested, dict(skipped.counts))


def _hit_counter(player: Player, symmetries: bool) -> games.HitCounter:
    if isinstance(player, StrongestNetwork):
        player = player.player_for(Limits(nodes=1))
    if isinstance(player, Zero):
        if player.installed:
            _log.info("Testing the network %s.", player.installed.name)
        return partial(_network_hits, player, symmetries)
    if counter := games.imitation_hooks(player.game).hit_counter(player):
        return counter  # it is the same under every symmetry
    if symmetries:
        raise OptionError(f"only a network is averaged over symmetries, and {player.name} has none")
    return partial(_player_hits, player)


def _player_hits(player: Player, record: GameRecord, plies: Sequence[int]) -> int:
    states, moves = record.states(), record.moves
    nodes = 1 if isinstance(player, Mcts) else None
    player.new_game()
    return sum(player.analyze(states[p], depth=1, nodes=nodes).move == moves[p] for p in plies)


def _network_hits(player: Zero, symmetries: bool, record: GameRecord, plies: Sequence[int]) -> int:
    network = player.network_for(record.start)
    game, encoding, hits = games.TrainingGame.of(record), network.encoding, 0
    for first in range(0, len(plies), _BATCH):
        batch = move_batch(encoding, [(game, ply) for ply in plies[first : first + _BATCH]])
        played = batch.targets["policy"]
        probabilities = np.zeros_like(played.labels)
        for symmetry in encoding.symmetries if symmetries else encoding.symmetries[:1]:
            logits = network.evaluate(symmetry.apply(batch.planes), batch.extras).policy
            probabilities += legal_softmax(logits[:, symmetry.inverse().moves], played.legal)
        hits += int((probabilities.argmax(1) == played.labels.argmax(1)).sum())
    return hits
