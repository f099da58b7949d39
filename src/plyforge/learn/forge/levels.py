"""Ten levels, evenly spaced in Elo from a beginner up to the champion.

The *rungs* are ways to hold the champion back, weakest first: first it makes fewer and fewer casual
moves, and then it searches more and more nodes. Matches rate the rungs, and each level is
interpolated between the two that are nearest to its rating.
"""

import itertools
import math
import random
import statistics
from dataclasses import replace
from pathlib import Path

import numpy as np

from plyforge.core.description import LEVELS
from plyforge.core.game import Game
from plyforge.core.options import Options
from plyforge.core.player import Player
from plyforge.learn.forge.ladder import Ladder
from plyforge.players.base import PlayerConfig
from plyforge.players.catalog import player
from plyforge.players.forged import Contender, Level

_CASUAL_SHARES = (1.0, 0.75, 0.5, 0.3, 0.15)
_NODES_RATIO = 4  # from one rung to the next
_SEARCHING_RUNGS = 4
_MIN_NODES, _USUAL_NODES = 2, 1000
_WANTED_ROUNDS, _MAX_ROUNDS = 12, 50
_MAX_SECONDS_A_MOVE = 1.0
_PROBE_SECONDS, _PROBE_MOVES, _MAX_PROBE_PLIES = 0.02, 5, 300
_MIN_GAP = 10.0  # in Elo; a higher rung is never truly weaker, whatever a short match says


def unmeasured_levels(champion: Contender) -> list[Level]:
    """For a folder whose run has not yet reached the end of a call."""
    rungs = _rungs(champion, _USUAL_NODES * (100 if champion.method == "nnue" else 1))
    return [replace(level, elo=None) for level in _spaced(rungs, list(range(len(rungs))))]


def measured_levels(
    game: Game, folder: Path, champion: Contender, seconds: float, seed: int, least_nodes: int = 0
) -> list[Level]:
    """`champion` is already that of the folder. More `seconds` allow a stronger level 10.

    It has `least_nodes` if there is the time for even one round of games with so many.
    """
    with champion.player(folder, game, player, seed=seed) as searcher:
        nodes = _affordable_nodes(searcher, seconds, seed)
    rungs = _rungs(champion, max(nodes, min(least_nodes, _WANTED_ROUNDS * nodes)))

    def make_player(number: int) -> Player:
        config = PlayerConfig(game, str(folder), Options("best", {}), seed + number, 1, player)
        return rungs[number].player(config)

    ladder = Ladder(game, seed)
    ladder.play(list(itertools.pairwise(range(len(rungs)))), make_player, seconds, _MAX_ROUNDS)
    gaps = np.diff([rating.elo for rating in ladder.ratings(len(rungs))]).clip(min=_MIN_GAP)
    return _spaced(rungs, [0.0, *np.cumsum(gaps)])


def _rungs(champion: Contender, most_nodes: int) -> list[Level]:
    count = 1 if champion.method == "solution" else _SEARCHING_RUNGS
    nodes = sorted({max(most_nodes // _NODES_RATIO**step, _MIN_NODES) for step in range(count)})
    return [*(Level(nodes[0], share) for share in _CASUAL_SHARES), *map(Level, nodes)]


def _spaced(rungs: list[Level], ratings: list[float]) -> list[Level]:
    wanted = np.linspace(ratings[0], ratings[-1], LEVELS)
    nodes = np.exp(np.interp(wanted, ratings, [math.log(rung.nodes) for rung in rungs]))
    shares = np.interp(wanted, ratings, [rung.casual for rung in rungs])
    rows = zip(nodes.tolist(), shares.tolist(), wanted.tolist(), strict=True)
    return [Level(round(count), round(share, 3), round(elo)) for count, share, elo in rows]


def _affordable_nodes(searcher: Player, seconds: float, seed: int) -> int:
    """The nodes of the top rung, whose games take most of the time, if there are to be enough."""
    rng = random.Random(seed)
    states = [searcher.game.start().after_rolls(rng)]
    while states[-1].outcome is None and len(states) <= _MAX_PROBE_PLIES:
        states.append(states[-1].play(rng.choice(states[-1].legal_moves())).after_rolls(rng))
    probed = [state for state in states[:_PROBE_MOVES] if state.outcome is None]
    searches = [searcher.analyze(state, time=_PROBE_SECONDS) for state in probed]
    speed = statistics.median([each.nodes / max(each.seconds, 1e-4) for each in searches] or [0])
    return round(speed * min(seconds / (2 * _WANTED_ROUNDS * len(states)), _MAX_SECONDS_A_MOVE))
