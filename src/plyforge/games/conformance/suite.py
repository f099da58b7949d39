"""The conformance suite: playing a game in many ways, and checking invariants at every state."""

import inspect
import itertools
import random
import textwrap
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game, State
from plyforge.errors import CompileError, OptionError, PlyforgeError
from plyforge.games.catalog import as_game
from plyforge.games.conformance import invariants
from plyforge.games.conformance.invariants import Invariant, KeyInvariants, after_moves, games_end
from plyforge.games.conformance.kernel_invariants import KernelInvariants
from plyforge.games.conformance.shrinking import breadth_first, shrink
from plyforge.jit import announcing, bounds_checked

DEFAULT_POSITIONS = 5000
LONGEST_GAME = 20_000
_CHECKED_PLIES = 1000


@dataclass(frozen=True)
class Failure:
    """An invariant that failed, stated as a `promise`.

    `moves` lead to it from the start; if `is_shortest`, no fewer do.
    """

    promise: str
    problem: str
    moves: list[str]
    is_shortest: bool

    def __str__(self) -> str:
        extent = "No shorter line does this." if self.is_shortest else "A shorter line may exist."
        lines = [f"Promise: {self.promise}", f"Broken {after_moves(self.moves)}: {self.problem}"]
        return "\n".join([*lines, extent] if self.moves else lines)


@dataclass(frozen=True)
class Report:
    """What `check` found, in so many positions and finished games."""

    game: str
    positions: int
    games: int
    failure: Failure | None

    @property
    def passed(self) -> bool:
        return self.failure is None

    def to_json(self) -> dict[str, object]:
        return {"passed": self.passed, **asdict(self)}

    def __str__(self) -> str:
        if self.failure is None:
            return f"{self.game} passes, in {self.positions:,} positions and {self.games:,} games."
        return f"{self.game} fails.\n{textwrap.indent(str(self.failure), '  ')}"


def check(game: Game | str, *, positions: int = DEFAULT_POSITIONS, seed: int = 0) -> Report:
    """Test a game's rules, with bounds checks on, in about this many positions.

    A fifth are those nearest the start, and the rest come from whole random games.
    """
    game = as_game(game)
    if positions < 1:
        raise OptionError(f"positions must be at least 1, not {positions}")
    with bounds_checked(), announcing(f"the checks of {game.name}"):
        if isinstance(game, CompiledGame):  # a new one, since a game keeps its compiled entries
            game = CompiledGame(game.origin, game.rules)
        run = _ConformanceRun(game)
        try:
            run.explore(positions, random.Random(seed))
        except _Violation as violation:
            return Report(game.spec, run.positions, run.games, violation.failure(game))
        return Report(game.spec, run.positions, run.games, None)


def _can_be_played(state: State) -> None:
    """The game starts, and every legal move can be played."""


class _Violation(Exception):
    def __init__(self, invariant: Invariant, moves: list[str], cause: Exception) -> None:
        self.invariant, self.moves, self.cause = invariant, moves, cause

    def failure(self, game: Game) -> Failure:
        causes = {tuple(self.moves): self.cause}

        def recurs(state: State, move: str) -> bool:
            try:
                _check_all(_step(state, move), [self.invariant])
            except _Violation as violation:
                causes[tuple(violation.moves)] = violation.cause
                return violation.invariant == self.invariant
            return False

        moves, is_shortest = shrink(game.start(), self.moves, recurs) if self.moves else ([], True)
        cause = causes[tuple(moves)]
        kind = "" if isinstance(cause, PlyforgeError) else f"{type(cause).__name__}: "
        return Failure(inspect.getdoc(self.invariant) or "", f"{kind}{cause}", moves, is_shortest)


@contextmanager
def _checking(invariant: Invariant, state: State | None, *moves: str) -> Iterator[None]:
    """Report any error as a violation of `invariant`, after these `moves` from `state`."""
    try:
        yield
    except CompileError:
        raise
    except Exception as error:
        raise _Violation(invariant, [*(state.moves if state else []), *moves], error) from error


def _step(state: State, move: str) -> State:
    with _checking(_can_be_played, state, move):
        return state.play(move)


def _check_all(state: State, wanted: list[Invariant]) -> None:
    for invariant in wanted:
        with _checking(invariant, state):
            invariant(state)


def _plain_signature(state: State) -> Hashable:
    return state.to_move, frozenset(state.legal_moves()), invariants.odds_of(state)


class _ConformanceRun:
    def __init__(self, game: Game) -> None:
        self._game = game
        self.positions = self.games = 0
        compiled = KernelInvariants(game) if isinstance(game, CompiledGame) else None
        self._keys = KeyInvariants(compiled.signature if compiled else _plain_signature)
        self._essential = [*(compiled.essential if compiled else []), invariants.moves_are_words]
        self._essential += [invariants.outcomes_have_probabilities] * game.has_chance
        further = [*(compiled.further if compiled else []), *invariants.STATE_INVARIANTS]
        self._invariants = [*self._essential, self._keys.tell_positions_apart, *further]

    def explore(self, positions: int, rng: random.Random) -> None:
        with _checking(_can_be_played, None):
            start = self._game.start()
        self._examine(start)
        for state, move in itertools.islice(breadth_first(start), positions // 5):
            self._examine(_step(state, move))
        while self.games == 0 or (self.positions < positions and start.outcome is None):
            self._play_out(start, positions, rng)
        _check_all(start, [self._keys.are_well_mixed])

    def _examine(self, state: State) -> None:
        self.positions += 1
        _check_all(state, self._invariants)

    def _play_out(self, state: State, positions: int, rng: random.Random) -> None:
        """Play a random game to its end, though all of a very long one is not examined."""
        for ply in range(LONGEST_GAME):
            if state.outcome is not None:
                self.games += 1
                self._examine(state)
                return
            move = state.roll(rng) if state.is_chance else rng.choice(state.legal_moves())
            state = _step(state, move)
            if ply < _CHECKED_PLIES and self.positions < positions:
                self._examine(state)
            else:
                _check_all(state, self._essential)
        for earlier in state.history()[:_CHECKED_PLIES]:
            _check_all(earlier, [games_end])
        raise _Violation(games_end, [], PlyforgeError(f"a game lasted {LONGEST_GAME:,} plies"))
