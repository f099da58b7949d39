"""Playing a game many ways, and holding every position to its promises."""

import inspect
import itertools
import random
import textwrap
from collections.abc import Hashable
from dataclasses import asdict, dataclass

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game, State
from plyforge.errors import CompileError, OptionError, PlyforgeError
from plyforge.games.catalog import as_game
from plyforge.games.conformance.invariants import (
    STATE_PROMISES,
    Keys,
    Promise,
    games_end,
    moves_are_words,
    shown,
)
from plyforge.games.conformance.kernel_invariants import CompiledPromises
from plyforge.games.conformance.shrinking import breadth_first, shorten
from plyforge.jit import announcing, bounds_checked

DEFAULT_POSITIONS = 5000
LONGEST_GAME = 20_000
_CHECKED_PLIES = 1000


@dataclass(frozen=True)
class Failure:
    """A broken promise. `moves` lead to it from the start; if `is_shortest`, no fewer do."""

    promise: str
    problem: str
    moves: list[str]
    is_shortest: bool

    def __str__(self) -> str:
        extent = "No shorter line does this." if self.is_shortest else "A shorter line may exist."
        lines = [f"Promise: {self.promise}", f"Broken {shown(self.moves)}: {self.problem}"]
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
        except _Breach as breach:
            return Report(game.spec, run.positions, run.games, breach.failure(game))
        return Report(game.spec, run.positions, run.games, None)


def _can_be_played(state: State) -> None:
    """The game starts, and every legal move can be played."""


class _Breach(Exception):
    def __init__(self, promise: Promise, moves: list[str], cause: Exception) -> None:
        self.promise, self.moves, self.cause = promise, moves, cause

    def failure(self, game: Game) -> Failure:
        causes = {tuple(self.moves): self.cause}

        def recurs(state: State, move: str) -> bool:
            try:
                _hold(_step(state, move), [self.promise])
            except _Breach as breach:
                causes[tuple(breach.moves)] = breach.cause
                return breach.promise == self.promise
            return False

        moves, is_shortest = shorten(game.start(), self.moves, recurs) if self.moves else ([], True)
        cause = causes[tuple(moves)]
        kind = "" if isinstance(cause, PlyforgeError) else f"{type(cause).__name__}: "
        return Failure(inspect.getdoc(self.promise) or "", f"{kind}{cause}", moves, is_shortest)


def _step(state: State, move: str) -> State:
    try:
        return state.play(move)
    except CompileError:
        raise
    except Exception as error:
        raise _Breach(_can_be_played, [*state.moves, move], error) from error


def _hold(state: State, promises: list[Promise]) -> None:
    for promise in promises:
        try:
            promise(state)
        except CompileError:
            raise
        except Exception as error:
            raise _Breach(promise, state.moves, error) from error


def _plain_meaning(state: State) -> Hashable:
    return state.to_move, frozenset(state.legal_moves())


class _ConformanceRun:
    def __init__(self, game: Game) -> None:
        self._game = game
        self.positions = self.games = 0
        compiled = CompiledPromises(game) if isinstance(game, CompiledGame) else None
        self._keys = Keys(compiled.meaning if compiled else _plain_meaning)
        self._essential = [*(compiled.essential if compiled else []), moves_are_words]
        further = [*(compiled.further if compiled else []), *STATE_PROMISES]
        self._promises = [*self._essential, self._keys.tell_positions_apart, *further]

    def explore(self, positions: int, chance: random.Random) -> None:
        try:
            start = self._game.start()
        except CompileError:
            raise
        except Exception as error:
            raise _Breach(_can_be_played, [], error) from error
        self._examine(start)
        for state, move in itertools.islice(breadth_first(start), positions // 5):
            self._examine(_step(state, move))
        while self.games == 0 or (self.positions < positions and start.outcome is None):
            self._play_out(start, positions, chance)
        _hold(start, [self._keys.are_well_mixed])

    def _examine(self, state: State) -> None:
        self.positions += 1
        _hold(state, self._promises)

    def _play_out(self, state: State, positions: int, chance: random.Random) -> None:
        """Play a random game to its end, though all of a very long one is not examined."""
        for ply in range(LONGEST_GAME):
            if state.outcome is not None:
                self.games += 1
                self._examine(state)
                return
            state = _step(state, chance.choice(state.legal_moves()))
            if ply < _CHECKED_PLIES and self.positions < positions:
                self._examine(state)
            else:
                _hold(state, self._essential)
        for earlier in state.history()[:_CHECKED_PLIES]:
            _hold(earlier, [games_end])
        raise _Breach(games_end, [], PlyforgeError(f"a game lasted {LONGEST_GAME:,} plies"))
