"""Data generation: quick games of alpha-beta against itself.

The whole game loop is compiled, so a move costs little more than its nodes. A game opens with a few
random moves, and is adjudicated as soon as its result is hardly in doubt.
"""

from typing import Any, NamedTuple

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.contract import DRAW, FIRST, NO_MOVE, ONGOING, win_for
from plyforge.core.rng import Chance, below
from plyforge.jit import Array, Record, clone, field, kernel
from plyforge.nets.nnue.evaluation import Evaluation
from plyforge.search.alphabeta import Margins, Techniques, node
from plyforge.search.alphabeta.search import search
from plyforge.search.alphabeta.transposition import GENERATIONS, TranspositionTable
from plyforge.search.alphabeta.values import INFINITY, LIKELY_WIN
from plyforge.search.alphabeta.worker import Worker, new_worker
from plyforge.search.records import as_record

UNSEARCHED = -32_768
MAX_PLIES = 400
_MIN_RANDOM_PLIES, _MAX_RANDOM_PLIES = 4, 11
_MAX_DEPTH = 24
# Adjudication: a game is won, or drawn, once the value has stayed beyond, or within, a multiple of
# the evaluation's scale for this many plies.
_WIN_PLIES, _WIN_SCALES = 4, 2.0
_DRAW_PLIES, _DRAW_SCALES, _DRAW_FROM_PLY = 16, 0.08, 70


class TeacherLabels(NamedTuple):
    """A teacher's values for the first side, each after a move from a ply of a game."""

    plies: Any  # int16, in order
    moves: Any  # int64
    values: Any  # int16, in the teacher's own unit


class SearchedGame(NamedTuple):
    moves: Any  # int64
    values: Any  # int16, for each ply: the search's value for the first side, or UNSEARCHED
    result: int  # as in the rules contract, and ONGOING if it was cut short
    start: str = ""  # a position, unless it is the game's usual start
    taught: TeacherLabels | None = None


def start_of(game: CompiledGame, played: SearchedGame) -> CompiledState:
    return game.position(played.start) if played.start else game.start()


class _GameBuffer(Record):
    """The settings for playing, and the game in progress."""

    rng: Chance = field(Chance)
    nodes: int
    win_margin: int
    draw_margin: int
    length: int
    moves: Array[int] = field(int, MAX_PLIES)
    values: Array[int] = field(np.int16, MAX_PLIES)


class QuickPlayer:
    """The same seed gives the same games. Once `halt[0]` is 1, what it returns is meaningless.

    `nodes` is a soft limit: each move's search deepens by a ply until it has used that many.
    """

    def __init__(self, evaluation: Evaluation, nodes: int, seed: int, halt: Any) -> None:
        self._game, self._evaluator = evaluation.game, evaluation.evaluator()
        self._table, self._halt = TranspositionTable(1), halt
        worker = self._worker = new_worker(self._evaluator, self._game.max_moves)
        worker.tt, worker.use = self._table.view, as_record(Techniques())
        worker.margins = as_record(Margins())
        worker.halt_address, worker.node_limit = halt.ctypes.data, 1 << 62
        buffer, scale = _GameBuffer(), self._game.constants.evaluation_scale
        buffer.rng.seed, buffer.nodes = seed, nodes
        buffer.win_margin = round(_WIN_SCALES * scale)
        buffer.draw_margin = round(_DRAW_SCALES * scale)
        self._buffer = buffer

    def play(self) -> SearchedGame:
        buffer = self._buffer
        result = _play_game(self._worker, self._game.start().record, buffer)
        moves, values = (np.array(each[: buffer.length]) for each in (buffer.moves, buffer.values))
        return SearchedGame(moves, values, result)

    def annotate(self, recorded: SearchedGame) -> SearchedGame:
        """A game that others played, with the search's value at each ply."""
        values = np.empty(len(recorded.moves), np.int16)
        start, moves = start_of(self._game, recorded).record, recorded.moves.copy()
        _annotate(self._worker, start, self._buffer.nodes, moves, values)
        return recorded._replace(values=values)


@kernel(release_gil=True)
def _annotate(
    worker: Worker, start: Any, nodes: int, moves: Array[int], values: Array[int]
) -> None:
    pos, root = clone(start), worker.stack[0]
    root.path_key = 0
    for ply in range(len(moves)):
        worker.root_index = root.plies_from_null = ply
        worker.past[ply] = contract.trace(pos)
        _, value = _best_move(worker, pos, nodes)
        values[ply] = value if contract.to_move(pos) == FIRST else -value
        root.path_key += contract.trace(pos)
        contract.play(pos, moves[ply])


@kernel(release_gil=True)
def _play_game(worker: Worker, start: Any, buffer: _GameBuffer) -> int:
    """Play one game into `buffer`, and return the result."""
    pos, root = clone(start), worker.stack[0]
    choices = _MAX_RANDOM_PLIES - _MIN_RANDOM_PLIES + 1
    random_plies = _MIN_RANDOM_PLIES + below(buffer.rng, choices)
    win_plies = root.path_key = last_leader = 0
    # An evaluation that has never left the draw margin knows nothing, so it adjudicates no draw.
    draw_plies = -MAX_PLIES
    for ply in range(MAX_PLIES):
        buffer.length = worker.root_index = root.plies_from_null = ply
        if ply < random_plies:
            move, value = _random_move(worker, pos, buffer.rng)
        else:
            move, value = _best_move(worker, pos, buffer.nodes)
        leader = contract.to_move(pos) ^ (value < 0)
        if move == NO_MOVE:
            return win_for(leader) if value else DRAW
        buffer.moves[ply], buffer.values[ply], buffer.length = move, UNSEARCHED, ply + 1
        if value != UNSEARCHED:
            buffer.values[ply] = abs(value) if leader == FIRST else -abs(value)
            win_plies = (
                win_plies * (leader == last_leader) + 1 if abs(value) >= buffer.win_margin else 0
            )
            last_leader = leader
            draw_plies = draw_plies + 1 if abs(value) <= buffer.draw_margin else 0
            if win_plies >= _WIN_PLIES or abs(value) >= LIKELY_WIN:
                return win_for(leader)
            if draw_plies >= _DRAW_PLIES and ply >= _DRAW_FROM_PLY:
                return DRAW
        root.path_key += contract.trace(pos)
        contract.play(pos, move)
    return ONGOING


@kernel
def _random_move(worker: Worker, pos: Any, rng: Chance) -> tuple[int, int]:
    """Returns a move and UNSEARCHED, or if the game is over, NO_MOVE and its value."""
    value = node.terminal_value(worker, pos, 0)
    if value != node.NOT_TERMINAL:
        return NO_MOVE, value
    count = node.generate_moves(worker, pos, 0)
    if count == 0:
        return NO_MOVE, node.no_moves_value(pos, 0)
    return worker.moves[below(rng, count)], UNSEARCHED


@kernel
def _best_move(worker: Worker, pos: Any, nodes: int) -> tuple[int, int]:
    """The best move, or NO_MOVE if the game is over, and the value."""
    worker.tt.generation = (worker.tt.generation + 1) % GENERATIONS
    node_target, value = worker.nodes + nodes, 0
    for depth in range(1, _MAX_DEPTH + 1):
        worker.root_depth = depth
        value = search(worker, pos, depth, 0, -INFINITY, INFINITY)
        if worker.stopped or worker.stack[0].pv_length == 0:
            return NO_MOVE, value
        if worker.nodes >= node_target or abs(value) >= LIKELY_WIN:
            break
    return worker.pv[0][0], value
