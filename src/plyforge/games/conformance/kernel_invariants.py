"""The invariants of a compiled game's kernels, which `core.contract` specifies."""

import math
import random
from collections import Counter
from collections.abc import Hashable
from typing import Any

from plyforge.core import chance, contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.contract import DRAW, FIRST, FIRST_WINS, NO_MOVE, ONGOING, SECOND, SECOND_WINS
from plyforge.games.conformance.hook_caller import UNWRITTEN, HookCaller
from plyforge.games.conformance.invariants import has_choice, odds_of, require, require_read_back
from plyforge.games.conformance.network_invariants import FeatureInvariants, PlaneInvariants
from plyforge.jit import Hook

_RESULTS = (FIRST_WINS, SECOND_WINS, DRAW)
_MAX_NOISE, _MAX_SLOT = 30_000, contract.MOVE_SLOTS - 1
_LONGEST_NOISY_LINE = 200
_LONGEST_CYCLE = 40
_THRESHOLDS = (-1000, -100, 0, 1, 100, 1000)
_DRAWS_PER_MOVE = 30


class KernelInvariants:
    """Each public method but `signature` is an invariant, as `invariants` describes them.

    A state cannot be used at all unless the `essential` ones hold.
    """

    def __init__(self, game: CompiledGame) -> None:
        self._game = game
        self._hooks = HookCaller(game)
        self._call = self._hooks.call
        self.essential: list[Any] = [
            self.sides_and_outcomes_are_known,
            self.moves_are_listed,
            self.endings_have_results,
        ]
        self.further: list[Any] = [
            self.history_is_kept,
            self.position_texts_read_back,
            self.draws_are_foreseen,
            self.evaluation_is_in_range,
            self.moves_are_rated,
            self.noisy_moves_are_legal,
            self.noisy_moves_run_out,
            self.forcing_moves_are_listed,
            self.passing_changes_the_turn,
            self.random_moves_are_uniform,
        ]
        if game.constants.mover_wins and not game.has_chance:
            self.further.append(self.only_the_mover_wins)
        if contract.surely_legal in game.hooks and not game.has_chance:
            self.further.append(self.only_legal_moves_are_sure)
        if game.planes:
            planes = PlaneInvariants(game)
            self.further.append(planes.features_are_numbers)
            self.further += [planes.symmetries_keep_the_moves, planes.symmetries_keep_the_results]
        if contract.piece_features in game.hooks and not game.has_chance:
            self.further.append(FeatureInvariants(game).features_feed_inputs)

    def _moves(self, pos: Any) -> list[int]:
        """The moves of a position, whatever its history."""
        is_over = self._call(contract.outcome, pos) != ONGOING
        return [] if is_over else self._hooks.move_list(contract.moves, pos)

    def signature(self, state: Any) -> Hashable:
        """What must be the same in two positions that have one key."""
        pos = state.record
        is_ongoing = self._call(contract.outcome, pos) == ONGOING
        return state.to_move, is_ongoing, hash(frozenset(self._moves(pos))), odds_of(state)

    def _require_one_of(self, allowed: tuple[int, ...], hook: Hook[Any, Any], pos: Any) -> None:
        result = self._call(hook, pos)
        require(result in allowed, f"{hook.name}() returns {result}")

    def sides_and_outcomes_are_known(self, state: CompiledState) -> None:
        """to_move() gives FIRST or SECOND, and outcome() a result or ONGOING."""
        self._require_one_of((FIRST, SECOND), contract.to_move, state.record)
        self._require_one_of((ONGOING, *_RESULTS), contract.outcome, state.record)

    def endings_have_results(self, state: CompiledState) -> None:
        """no_moves() and unfinished() give FIRST_WINS, SECOND_WINS or DRAW."""
        pos = state.record
        if self._call(contract.outcome, pos) == ONGOING:
            hook = contract.unfinished if self._moves(pos) else contract.no_moves
            self._require_one_of(_RESULTS, hook, pos)

    def moves_are_listed(self, state: CompiledState) -> None:
        """moves() lists distinct numbers, none negative, and no more than MAX_MOVES."""
        pos = state.record
        moves = self._moves(pos)
        require(UNWRITTEN not in moves, f"moves() returns {len(moves)}, more than it wrote")
        require(min(moves, default=0) >= 0, f"moves() lists {min(moves, default=0)}")
        require(len(set(moves)) == len(moves), "moves() lists a move twice")
        require(self._moves(pos) == moves, "moves() lists other moves when asked again")

    def only_the_mover_wins(self, state: CompiledState) -> None:
        """With MOVER_WINS the sides take turns, and a game is won by the side that moved last."""
        if state.previous is not None:
            mover = state.previous.to_move
            winner = state.outcome.winner if state.outcome else None
            require(state.to_move != mover, "a side moves twice running, despite MOVER_WINS")
            require(winner in (None, mover), "a side loses by its own move, despite MOVER_WINS")

    def history_is_kept(self, state: CompiledState) -> None:
        """A position has one key, and lookback() reaches every position that can arise again."""
        pos = state.record
        require(self._call(contract.key, pos) == state.key, "key() changes when asked again")
        lookback = self._call(contract.lookback, pos)
        require(lookback >= 0, f"lookback() returns {lookback}")
        if self._game.constants.repetitions and contract.lookback in self._game.hooks:
            trace = self._call(contract.trace, pos)
            forgotten = state.history()[-len(state.past) - 2 :: -1] if state.previous else []
            for span, earlier in enumerate(forgotten[:_LONGEST_CYCLE], len(state.past) + 1):
                is_repeat = self._hooks.call_mutating(contract.trace, earlier.record) == trace
                require(not is_repeat, f"it arose {span} plies ago, beyond what lookback() kept")

    def position_texts_read_back(self, state: CompiledState) -> None:
        """The text from position_text() reads back as that position, with the same key."""
        text = self._game.notation.position_text(state.record)
        if text is not None:
            require_read_back(state, text)
            again = self._game.notation.position_text(self._game.position(text).record)
            require(again == text, f"{text!r} reads back as {again!r}")

    def draws_are_foreseen(self, state: CompiledState) -> None:
        """draw_distance() falls by at most one a move, and at zero a draw is claimable."""
        pos = state.record
        hash(self._game.notation.counters(pos))
        if self._call(contract.outcome, pos) != ONGOING:
            return
        distance = self._call(contract.draw_distance, pos)
        is_claimable = self._call(contract.claimable, pos)
        require(distance > 0 or is_claimable, f"it is {distance}, but claimable() is false")
        if state.previous is not None:
            before = self._call(contract.draw_distance, state.previous.record)
            require(distance >= before - 1, f"it fell from {before} to {distance}")

    def evaluation_is_in_range(self, state: CompiledState) -> None:
        """evaluate() stays within +-20,000, and rollout_limit() is not negative."""
        if has_choice(state):
            pos = state.record
            self._call(contract.threatened, pos)
            self._call(contract.skeleton, pos)
            value = self._call(contract.evaluate, pos)
            require(abs(value) <= contract.EVALUATION_LIMIT, f"evaluate() returns {value}")
            limit = self._call(contract.rollout_limit, pos)
            require(limit >= 0, f"rollout_limit() returns {limit}")

    def moves_are_rated(self, state: CompiledState) -> None:
        """noise() and move_slot() stay in range, and gains() is consistent."""
        if state.previous is None or state.last_move is None or state.previous.is_chance:
            return
        pos, move = state.previous.record, state.previous.code_of(state.last_move)
        for hook, top in (contract.noise, _MAX_NOISE), (contract.move_slot, _MAX_SLOT):
            value = self._call(hook, pos, move)
            require(0 <= value <= top, f"{hook.name}() of the last move is {value}, not 0 to {top}")
        self._call(contract.move_bias, pos, move)
        if not self._game.has_chance:
            self._call(contract.threatens, pos, move)
        gains = [self._call(contract.gains, pos, move, threshold) for threshold in _THRESHOLDS]
        require(gains == sorted(gains, reverse=True), "the last move gains much but not a little")

    def only_legal_moves_are_sure(self, state: CompiledState) -> None:
        """surely_legal() is true of no move from the last few plies that is illegal now."""
        if has_choice(state):
            pos = state.record
            earlier = {move for each in state.history()[-3:] for move in each.legal_codes()}
            for move in earlier.difference(self._moves(pos)):
                is_sure = move < 2**15 and self._call(contract.surely_legal, pos, move)
                require(not is_sure, f"it is true of {move}, which moves() does not list")

    def _noisy_moves(self, state: CompiledState) -> list[int]:
        pos = state.record
        is_quiet = has_choice(state) and not self._call(contract.threatened, pos)
        return self._hooks.move_list(contract.noisy_moves, pos) if is_quiet else []

    def noisy_moves_are_legal(self, state: CompiledState) -> None:
        """noisy_moves() lists only legal moves, each once."""
        if noisy := self._noisy_moves(state):
            stray = sorted(set(noisy) - set(self._moves(state.record)))
            require(not stray, f"it lists {stray}, which moves() does not")
            require(len(set(noisy)) == len(noisy), "it lists a move twice")

    def noisy_moves_run_out(self, state: CompiledState) -> None:
        """A line of noisy moves soon comes to an end."""
        choose = random.Random(state.key).choice
        state = state.play_on()
        for _ in range(_LONGEST_NOISY_LINE):
            noisy = [move for move in self._noisy_moves(state) if move in state.legal_codes()]
            if not noisy:
                return
            state = state.play_code(choose(noisy))
        require(False, f"there are still noisy moves after {_LONGEST_NOISY_LINE} of them")

    def forcing_moves_are_listed(self, state: CompiledState) -> None:
        """forcing_moves() lists just the legal moves that leave the opponent threatened."""
        is_used = contract.forcing_moves in self._game.hooks and not self._game.has_chance
        if is_used and state.outcome is None:
            listed = self._hooks.move_list(contract.forcing_moves, state.record)
            moves = self._moves(state.record)
            after = {move: state.play_code(move).record for move in moves}
            forcing = [move for move in moves if self._call(contract.threatened, after[move])]
            require(sorted(listed) == sorted(forcing), f"it lists {listed}, and not {forcing}")

    def passing_changes_the_turn(self, state: CompiledState) -> None:
        """Where can_pass() is true, pass_turn() changes the side to move and the key."""
        pos = state.record
        is_quiet = has_choice(state) and not self._call(contract.threatened, pos)
        if is_quiet and not self._game.has_chance and self._call(contract.can_pass, pos):
            self._hooks.call_mutating(contract.pass_turn, pos)
            passed = self._game.state_at(pos)
            require(passed.to_move != state.to_move, "the same side is to move after pass_turn()")
            require(passed.key != state.key, "the key is the same after pass_turn()")
            self._moves(pos)

    def random_moves_are_uniform(self, state: CompiledState) -> None:
        """random_move() gives each legal move equally often, and NO_MOVE if there is none."""
        pos = state.record
        if (
            contract.random_move not in self._game.hooks
            or self._call(contract.outcome, pos) != ONGOING
            or (state.is_chance and chance.weight in self._game.hooks)
        ):
            return
        moves = self._moves(pos) or [NO_MOVE]
        is_thorough = state.previous is None or state.key % (4 * len(moves)) == 0
        self._hooks.chance.seed = state.key
        draws = _DRAWS_PER_MOVE * len(moves) if is_thorough else 4
        counts = Counter(self._hooks.call_mutating(contract.random_move, pos) for _ in range(draws))
        stray = sorted(set(counts) - set(moves))
        require(not stray, f"it gives {stray}, which moves() does not list")
        require(self._game.state_at(pos).key == state.key, "it changes the position")
        if is_thorough:
            rarest, commonest = min(moves, key=counts.__getitem__), counts.most_common(1)[0][0]
            require(
                counts[rarest] and _is_plausibly_even([counts[move] for move in moves]),
                f"in {draws} draws it gives the move {commonest} {counts[commonest]} times, "
                f"and the move {rarest} {counts[rarest]} times",
            )


def _is_plausibly_even(counts: list[int]) -> bool:
    """A chi-squared test that a fair choice fails less than once in a billion times.

    The bound is from Laurent and Massart, "Adaptive estimation of a quadratic functional by model
    selection" (2000).
    """
    expected, freedom, surprise = sum(counts) / len(counts), len(counts) - 1, math.log(1e9)
    statistic = sum((count - expected) ** 2 for count in counts) / expected
    return statistic <= freedom + 2 * math.sqrt(freedom * surprise) + 2 * surprise
