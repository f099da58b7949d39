"""Quick games of alpha-beta against itself. The whole loop is compiled, so a move costs its nodes.

A game opens with a few random moves, and stops as soon as its result is hardly in doubt.
"""

from typing import Any, NamedTuple

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame
from plyforge.core.contract import DRAW, FIRST, NO_MOVE, ONGOING, win_for
from plyforge.core.rng import Chance, below
from plyforge.jit import Array, Record, clone, field, kernel
from plyforge.search.alphabeta import Techniques, node
from plyforge.search.alphabeta.search import search
from plyforge.search.alphabeta.transposition import GENERATIONS, TranspositionTable
from plyforge.search.alphabeta.values import INFINITY, LIKELY_WIN
from plyforge.search.alphabeta.worker import Worker, worker_class

UNSEARCHED = -32_768
LONGEST_GAME = 400
_FEWEST_RANDOM_PLIES, _MOST_RANDOM_PLIES = 4, 11
_DEEPEST = 24
# A game is over once the value has stayed this many plies beyond, or within, a share of the scale.
_WON_PLIES, _WON_SCALES = 4, 2.0
_LEVEL_PLIES, _LEVEL_SCALES, _LEVEL_FROM_PLY = 16, 0.08, 70


class PackedGames(NamedTuple):
    """Games from the first position, end to end."""

    lengths: Any  # int32, a game
    results: Any  # int8, a game: as in the rules contract, ONGOING if it was cut short
    moves: Any  # int64, a ply
    values: Any  # int16, a ply: the search's value for the first side, or UNSEARCHED


class _Sheet(Record):
    """How to play, and the game being played."""

    chance: Chance = field(Chance)
    nodes: int
    won: int
    level: int
    length: int
    moves: Array[int] = field(int, LONGEST_GAME)
    values: Array[int] = field(np.int16, LONGEST_GAME)


def scale_of(game: CompiledGame) -> float:
    return float(game.constants.evaluation_scale)


def play_games(
    game: CompiledGame, evaluator: Record, count: int, nodes: int, seed: int, halt: Any
) -> PackedGames:
    """Play `count` games, or fewer if `halt[0]` becomes 1. The same seed gives the same games.

    A move's search goes one ply deeper until it has taken `nodes`.
    """
    table, worker = TranspositionTable(1), worker_class(type(evaluator), game.max_moves)()
    worker.tt, worker.evaluator = table.view, evaluator
    worker.halt_address, worker.node_limit = halt.ctypes.data, 1 << 62
    worker.use = Techniques().flags()
    scale = scale_of(game)
    sheet, start = _Sheet(), game.start().record
    sheet.chance.seed, sheet.nodes = seed, nodes
    sheet.won, sheet.level = round(_WON_SCALES * scale), round(_LEVEL_SCALES * scale)
    results, moves, values = [], [np.zeros(0, np.int64)], [np.zeros(0, np.int16)]
    for _ in range(count):
        result = _play_game(worker, start, sheet)
        if worker.stopped:
            break
        results.append(result)
        moves.append(np.array(sheet.moves[: sheet.length]))
        values.append(np.array(sheet.values[: sheet.length]))
    lengths = np.array([len(line) for line in moves[1:]], np.int32)
    return PackedGames(
        lengths, np.array(results, np.int8), np.concatenate(moves), np.concatenate(values)
    )


@kernel(release_gil=True)
def _play_game(worker: Worker, start: Any, sheet: _Sheet) -> int:
    """Fill in the sheet, and return the result."""
    pos, root = clone(start), worker.stack[0]
    choices = _MOST_RANDOM_PLIES - _FEWEST_RANDOM_PLIES + 1
    random_plies = _FEWEST_RANDOM_PLIES + below(sheet.chance, choices)
    won_plies = root.path_key = last_leader = 0
    level_plies = -LONGEST_GAME  # an evaluation that has never leant either way knows nothing
    for ply in range(LONGEST_GAME):
        sheet.length = worker.root_index = root.plies_from_null = ply
        if ply < random_plies:
            move, value = _random_move(worker, pos, sheet.chance)
        else:
            move, value = _best_move(worker, pos, sheet.nodes)
        leader = contract.to_move(pos) ^ (value < 0)
        if move == NO_MOVE:
            return win_for(leader) if value else DRAW
        sheet.moves[ply], sheet.values[ply], sheet.length = move, UNSEARCHED, ply + 1
        if value != UNSEARCHED:
            sheet.values[ply] = abs(value) if leader == FIRST else -abs(value)
            won_plies = won_plies * (leader == last_leader) + 1 if abs(value) >= sheet.won else 0
            last_leader = leader
            level_plies = level_plies + 1 if abs(value) <= sheet.level else 0
            if won_plies >= _WON_PLIES or abs(value) >= LIKELY_WIN:
                return win_for(leader)
            if level_plies >= _LEVEL_PLIES and ply >= _LEVEL_FROM_PLY:
                return DRAW
        root.path_key += contract.trace(pos)
        contract.play(pos, move)
    return ONGOING


@kernel
def _random_move(worker: Worker, pos: Any, chance: Chance) -> tuple[int, int]:
    """A move and UNSEARCHED; or if the game is over, NO_MOVE and its value."""
    value = node.terminal_value(worker, pos, 0)
    if value != node.NOT_TERMINAL:
        return NO_MOVE, value
    count = node.generate_moves(worker, pos, 0)
    if count == 0:
        return NO_MOVE, node.no_moves_value(pos, 0)
    return worker.moves[below(chance, count)], UNSEARCHED


@kernel
def _best_move(worker: Worker, pos: Any, nodes: int) -> tuple[int, int]:
    """The best move, or NO_MOVE if the game is over, and the value."""
    worker.tt.generation = (worker.tt.generation + 1) % GENERATIONS
    enough, value = worker.nodes + nodes, 0
    for depth in range(1, _DEEPEST + 1):
        worker.root_depth = depth
        value = search(worker, pos, depth, 0, -INFINITY, INFINITY)
        if worker.stopped or worker.stack[0].pv_length == 0:
            return NO_MOVE, value
        if worker.nodes >= enough or abs(value) >= LIKELY_WIN:
            break
    return worker.pv[0][0], value
