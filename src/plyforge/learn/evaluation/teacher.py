"""Knowledge distillation: labels from a teacher, which is any player, or an outside engine.

The teacher is asked about several moves from a position, and each gives a label for the position
that it leads to. An engine at depth 1 answers for all of them in one search (MultiPV), which costs
little more than one. The moves are drawn at random, since a search evaluates what follows bad moves
too.
"""

import math
from typing import Any, cast

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame
from plyforge.core.contract import ONGOING
from plyforge.core.limits import Limits
from plyforge.core.player import Player
from plyforge.core.rng import Chance, below
from plyforge.errors import OptionError
from plyforge.jit import Array, clone, kernel
from plyforge.learn.evaluation.datagen import UNSEARCHED, SearchedGame, TeacherLabels, start_of
from plyforge.players.catalog import player

_PLIES_APART = 5  # neighbouring positions would teach much the same
_NEARLY_SURE = 0.9999


def make_teacher(spec: str, game: CompiledGame, seed: int) -> Player:
    teacher = player(spec, game, seed=seed)
    if teacher.caps == Limits():
        raise OptionError(f"the teacher {spec} needs a limit, such as depth=1 or nodes=1000")
    return teacher


def ask_teacher(
    teacher: Player, played: SearchedGame, moves: int, rng: Chance, halt: Any
) -> TeacherLabels:
    """Labels for up to so many `moves` from every few quiet positions of a game, until `halt`."""
    game = cast(CompiledGame, teacher.game)
    state = start_of(game, played)
    scale, room = game.constants.evaluation_scale, np.zeros((2, game.max_moves), np.int64)
    labels, next_ply = [], 0
    for ply, (move, value) in enumerate(zip(played.moves.tolist(), played.values, strict=True)):
        if halt[0]:
            break
        if ply >= next_ply and value != UNSEARCHED and (legal := state.legal_codes()):
            room[0, : len(legal)] = legal
            count = _draw_moves(state.record, move, room[0, : len(legal)], room[1], moves, rng)
            if asked := {game.move_text(code): code for code in room[0, :count].tolist()}:
                unit = scale if state.to_move == "first" else -scale
                for text, forecast in teacher._values_after(state, list(asked)).items():
                    forecast = max(-_NEARLY_SURE, min(forecast, _NEARLY_SURE))
                    labels.append((ply, asked[text], round(unit * math.atanh(forecast))))
                next_ply = ply + _PLIES_APART
        state = state.play_code(move)
    plies, codes, values = np.array(labels, np.int64).reshape(-1, 3).T
    values = values.clip(-contract.EVALUATION_LIMIT, contract.EVALUATION_LIMIT)
    return TeacherLabels(plies.astype(np.int16), codes.copy(), values.astype(np.int16))


@kernel
def _draw_moves(
    pos: Any, played: int, legal: Array[int], replies: Array[int], wanted: int, rng: Chance
) -> int:
    """Bring to the front up to `wanted` moves that lead to quiet positions, and count them.

    There are none if the game's own move was forced or noisy, since few others would be quiet.
    """
    if contract.threatened(pos) or contract.noise(pos, played):
        return 0
    count = 0
    for index in range(len(legal)):
        drawn = index + below(rng, len(legal) - index)
        move, legal[drawn] = legal[drawn], legal[index]
        after = clone(pos)
        contract.play(after, move)
        if _is_quiet(after, replies):
            legal[count] = move
            count += 1
            if count == wanted:
                break
    return count


@kernel
def _is_quiet(pos: Any, replies: Array[int]) -> bool:
    """Whether the game goes on, with no check to answer and no material to win."""
    if contract.outcome(pos) != ONGOING or contract.threatened(pos):
        return False
    for index in range(contract.noisy_moves(pos, replies)):
        if contract.gains(pos, replies[index], 1):
            return False
    return True
