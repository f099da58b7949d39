"""The mate search: can one side force a win within so many plies?

It does no forward pruning and evaluates nothing, so both of its answers are proofs. It finds the
zugzwangs that null-move pruning hides, and it alone can show that a win is the quickest.
"""

from typing import Any

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.contract import NO_MOVE, ONGOING, win_for
from plyforge.core.evaluator import RulesEvaluator
from plyforge.core.game import SIDES
from plyforge.core.rng import mix
from plyforge.jit import clone, kernel, offers
from plyforge.search.alphabeta import history, node, ordering
from plyforge.search.alphabeta import transposition as tt
from plyforge.search.alphabeta.proofs import MateQuery
from plyforge.search.alphabeta.transposition import EXACT, MISS
from plyforge.search.alphabeta.values import INFINITY
from plyforge.search.alphabeta.worker import Worker, must_stop, set_root, worker_class


class MateSearch:
    """The caller sets up `worker`, with its own key salt. Once it has stopped, ignore answers."""

    def __init__(self, game: CompiledGame) -> None:
        worker_type = worker_class(RulesEvaluator, game.max_moves)
        self.worker = worker_type()
        if not game.has_chance:  # with dice it is never asked
            self._entry = wins_within.entry(worker_type, game.Position, int, int, int)

    def answer(self, root: CompiledState, query: MateQuery) -> list[int] | None:
        """None if the answer is no. Otherwise the best play after the move, to the mate.

        The line is cut short if the worker stops on the way.
        """
        attacker = SIDES.index(root.to_move) ^ (not query.wins)
        state, line = root.play_code(query.move), []
        if not self._wins(state, attacker, query.plies - 1):
            return None
        for plies in range(query.plies - 1, 0, -1):
            move = self._best_move(state, attacker, plies)
            if self.worker.stopped:
                break
            line.append(move)
            state = state.play_code(move)
        return line

    def _best_move(self, state: CompiledState, attacker: int, plies: int) -> int:
        """A move that keeps the distance to mate, in a position that is won in exactly `plies`."""
        attacks = SIDES.index(state.to_move) == attacker
        *moves, last = state.legal_codes()
        for move in moves:
            if self._wins(state.play_code(move), attacker, plies - 2 + attacks) == attacks:
                return move
        return last

    def _wins(self, state: CompiledState, attacker: int, plies: int) -> bool:
        set_root(self.worker, state)
        worker, pos = self.worker._memory, state.record._memory
        return plies >= 0 and self._entry(worker, pos, attacker, plies, 0)


@kernel(inline=False, release_gil=True)
def wins_within(worker: Worker, pos: Any, attacker: int, plies: int, ply: int) -> bool:
    """Whether `attacker` can force a win within `plies` of `pos`. False if the worker stops."""
    # 1. The game may be over. With `cycles` off, a repetition ends it only as the rules say.
    if must_stop(worker):
        return False
    attacks = contract.to_move(pos) == attacker
    value = node.terminal_value(worker, pos, ply)
    if value != node.NOT_TERMINAL:
        return value > 0 if attacks else value < 0

    # 2. TT cutoff. An entry holds the longest depth known not to win, and the shortest that wins.
    uses_tt = plies > 1 and _uses_tt(worker, pos)
    key = _tt_key(worker, pos, attacker, plies, ply) if uses_tt else 0
    entry = tt.probe(worker.tt, key) if uses_tt else MISS
    no_win_in, win_in = 0, INFINITY
    if entry != MISS:
        no_win_in, win_in = tt.value_of(entry), tt.eval_of(entry)
        if plies <= no_win_in or plies >= win_in:
            return plies >= win_in

    # 3. The move loop. The attacker needs one move that wins, and the defender one that does not.
    first = worker.stack[ply].moves_start
    end = worker.stack[ply + 1].moves_start = first + node.generate_moves(worker, pos, ply)
    if first == end or plies == 0:
        return first == end and contract.no_moves(pos) == win_for(attacker)
    guesses, tt_move = worker.guesses, tt.move_of(entry)
    move = _first_success(worker, pos, attacker, plies, ply, tt_move)
    if worker.stopped:
        return False
    is_won = (move != NO_MOVE) == attacks

    # 4. The TT store. A result that rests on a repetition is left out: it holds only on this path.
    if uses_tt and worker.guesses == guesses:
        no_win_in, win_in = (no_win_in, plies) if is_won else (plies, win_in)
        tt_move = tt_move if move == NO_MOVE else tt.move_code(move)
        entry = tt.pack(no_win_in, win_in, tt_move, plies, EXACT, False)
        tt.store(worker.tt, key, entry)
    return is_won


@kernel(inline=True)
def _first_success(
    worker: Worker, pos: Any, attacker: int, plies: int, ply: int, tt_move: int
) -> int:
    """One of the listed moves that gets the side to move what it wants, or NO_MOVE."""
    attacks = contract.to_move(pos) == attacker
    first, end = worker.stack[ply].moves_start, worker.stack[ply + 1].moves_start
    if plies > 1:
        history.note_threats(worker, pos, ply)
        ordering.begin_generated(worker, ply, tt_move)
    for index in range(first, end):
        if plies > 1:
            ordering.pick(worker, pos, ply, index, skips_quiets=False)
        move, child = worker.moves[index], clone(pos)
        node.make_move(worker, pos, move, child, ply)
        is_won = plies > 1 or _may_be_won(child, attacker)
        if (is_won and wins_within(worker, child, attacker, plies - 1, ply + 1)) == attacks:
            if plies > 1:
                history.update_on_cutoff(worker, pos, ply, plies, first, index)
            return move
    return NO_MOVE


@kernel(inline=True)
def _may_be_won(pos: Any, attacker: int) -> bool:
    """A test that generates no moves. In chess it leaves only the checks of the last ply."""
    result = contract.outcome(pos)
    if result != ONGOING:
        return result == win_for(attacker)
    return offers(pos, contract.repetition) or contract.no_moves(pos) == win_for(attacker)


@kernel(inline=True)
def _uses_tt(worker: Worker, pos: Any) -> bool:
    """Where a repetition can win, a position that holds on one path may not on another."""
    return worker.use.table and not offers(pos, contract.repetition)


@kernel(inline=True)
def _tt_key(worker: Worker, pos: Any, attacker: int, plies: int, ply: int) -> int:
    """The draw counter is part of the key if it could run out in time to matter."""
    distance = contract.draw_distance(pos)
    count = distance if distance <= plies else 0
    return mix(node.tt_key(worker, pos, ply)) + mix(2 * count + attacker)
