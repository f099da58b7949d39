"""The mate search: can one side force a win within so many plies?

It prunes nothing on a guess and evaluates nothing, so its no is as sure as its yes. It finds the
zugzwangs that a null move hides, and it alone can show that a win is the quickest.
"""

from typing import Any

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.contract import NO_MOVE, ONGOING, win_for
from plyforge.core.evaluator import RulesEvaluator
from plyforge.core.game import SIDES
from plyforge.core.rng import mix
from plyforge.jit import clone, kernel, offers
from plyforge.search.alphabeta import endings, ordering, table
from plyforge.search.alphabeta.endings import GOES_ON
from plyforge.search.alphabeta.horizon import descend
from plyforge.search.alphabeta.proofs import Question
from plyforge.search.alphabeta.table import EXACT, MISS
from plyforge.search.alphabeta.values import INFINITY
from plyforge.search.alphabeta.worker import Worker, must_stop, set_history, worker_class


class MateSearch:
    """Its caller sets up `worker`, with a salt of its own. No answer counts once that stops."""

    def __init__(self, game: CompiledGame) -> None:
        kind = worker_class(RulesEvaluator, game.max_moves)
        self.worker = kind()
        self._entry = _ask.entry(kind, game.Position, int, int)

    def answer(self, root: CompiledState, question: Question) -> list[int] | None:
        """None for no. Otherwise the best play after the move, which ends in no fewer plies.

        The line is cut short if the worker stops on the way.
        """
        attacker = SIDES.index(root.to_move) ^ (not question.wins)
        state, line = root.play_code(question.move), []
        if not self._wins(state, attacker, question.plies - 1):
            return None
        for plies in range(question.plies - 1, 0, -1):
            move = self._best_move(state, attacker, plies)
            if self.worker.stopped:
                break
            line.append(move)
            state = state.play_code(move)
        return line

    def _best_move(self, state: CompiledState, attacker: int, plies: int) -> int:
        """In a position that is won in just so many plies: one that is no slower, or no quicker."""
        attacks = SIDES.index(state.to_move) == attacker
        *moves, last = state.legal_codes()
        for move in moves:
            if self._wins(state.play_code(move), attacker, plies - 2 + attacks) == attacks:
                return move
        return last

    def _wins(self, state: CompiledState, attacker: int, plies: int) -> bool:
        set_history(self.worker, state)
        return plies >= 0 and self._entry(
            self.worker._memory, state.record._memory, attacker, plies
        )


@kernel(release_gil=True)
def _ask(worker: Worker, pos: Any, attacker: int, plies: int) -> bool:
    return wins_within(worker, pos, attacker, plies, 0)


@kernel(inline=False)
def wins_within(worker: Worker, pos: Any, attacker: int, plies: int, ply: int) -> bool:
    """Whether `attacker` can force a win within `plies` of `pos`. False if the worker stops."""
    # 1. The game may be over. With `cycles` off, a repetition ends it only as the rules say.
    if must_stop(worker):
        return False
    attacks = contract.to_move(pos) == attacker
    value = endings.final_value(worker, pos, ply)
    if value != GOES_ON:
        return value > 0 if attacks else value < 0

    # 2. An entry's value is the plies that are known not to win, and its evaluation those that do.
    has_table = plies > 1 and _has_table(worker, pos)
    key = _table_key(worker, pos, attacker, plies, ply) if has_table else 0
    known = table.probe(worker.table, key) if has_table else MISS
    held_for, won_in = 0, INFINITY
    if known != MISS:
        held_for, won_in = table.value_of(known), table.evaluation_of(known)
        if plies <= held_for or plies >= won_in:
            return plies >= won_in

    # 3. The attacker needs one move that wins, and the defender one that does not.
    first = worker.frames[ply].first_move
    end = worker.frames[ply + 1].first_move = first + endings.list_moves(worker, pos, ply)
    if first == end or plies == 0:
        return first == end and contract.no_moves(pos) == win_for(attacker)
    guesses, best_digest = worker.guesses, table.digest_of(known)
    move = _first_success(worker, pos, attacker, plies, ply, best_digest)
    if worker.stopped:
        return False
    is_won = (move != NO_MOVE) == attacks

    # 4. What rests on a repetition holds only on this path.
    if has_table and worker.guesses == guesses:
        held_for, won_in = (held_for, plies) if is_won else (plies, won_in)
        best_digest = best_digest if move == NO_MOVE else table.digest(move)
        data = table.entry(held_for, won_in, best_digest, plies, EXACT, False)
        table.store(worker.table, key, data)
    return is_won


@kernel(inline=True)
def _first_success(
    worker: Worker, pos: Any, attacker: int, plies: int, ply: int, table_digest: int
) -> int:
    """One of the listed moves that gets the side to move what it wants, or NO_MOVE."""
    attacks = contract.to_move(pos) == attacker
    first, end = worker.frames[ply].first_move, worker.frames[ply + 1].first_move
    if plies > 1:
        unranked = first + (table_digest and ordering.promote(worker, first, end, table_digest))
        ordering.rank_moves(worker, pos, ply, unranked, end)
    for index in range(first, end):
        if plies > 1:
            ordering.pick(worker, index, end)
        move, child = worker.moves[index], clone(pos)
        descend(worker, pos, move, child, ply)
        is_won = plies > 1 or _may_be_won(child, attacker)
        if (is_won and wins_within(worker, child, attacker, plies - 1, ply + 1)) == attacks:
            if plies > 1:
                ordering.learn(worker, pos, ply, plies, first, index)
            return move
    return NO_MOVE


@kernel(inline=True)
def _may_be_won(pos: Any, attacker: int) -> bool:
    """A test that lists no moves, and spares most of the last ply: in chess, all but checks."""
    result = contract.outcome(pos)
    if result != ONGOING:
        return result == win_for(attacker)
    return offers(pos, contract.repetition) or contract.no_moves(pos) == win_for(attacker)


@kernel(inline=True)
def _has_table(worker: Worker, pos: Any) -> bool:
    """Where a repetition can win, a position that holds on one path may not on another."""
    return worker.use.table and not offers(pos, contract.repetition)


@kernel(inline=True)
def _table_key(worker: Worker, pos: Any, attacker: int, plies: int, ply: int) -> int:
    """A counter is part of the key if it could run out in time to matter."""
    distance = contract.draw_distance(pos)
    count = distance if distance <= plies else 0
    return mix(endings.table_key(worker, pos, ply)) + mix(2 * count + attacker)
