"""Refusing a user's rules unless they are deterministic: the same moves give the same game.

Proofs, tables and saved games all rest on that. There are three ways to break it:

- The rules draw random numbers or read a clock. That shows in their source.
- The file does so as it loads, and the rules use the result. It is loaded twice more, to compare.
- Plain rules keep something outside the position. Some of their games are played twice, to compare.
  Compiled code cannot change a global.

A heuristic, such as `evaluate`, is not held to this, since no result depends on it.
"""

import ast
import inspect
import random
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import is_dataclass
from types import ModuleType
from typing import Any

import numpy as np

from plyforge.core.game import State
from plyforge.errors import PlyforgeError, RulesError
from plyforge.games.user.chance import uses_chance
from plyforge.games.user.error_location import locating_errors, location_of
from plyforge.games.user.source_analysis import (
    RandomUse,
    SourceAnalyzer,
    SourceLocation,
    statements,
)
from plyforge.jit import Record
from plyforge.jit.diagnosis import source_line

_RULE_FUNCTIONS = [
    "__init__", "__post_init__", "copy", "moves", "play", "to_move", "outcome", "no_moves",
    "claimable", "draw_distance", "repetition", "drop_repeats", "lookback",
    "threatened", "forcing_moves", "pass_turn", "cannot_possibly_win",
]  # fmt: skip
_TRIAL_PLIES = 100
_SAME_GAME = "The same moves must always give the same game"
_DICE = (
    "To roll dice, let to_move() return CHANCE from plyforge.rules: "
    "moves() then lists the outcomes, and play() is given the one that comes up."
)


def require_deterministic(rules: ModuleType, load_again: Callable[[], ModuleType]) -> None:
    """Refuse rules that use random numbers or a clock, as they are played or as they load."""
    analyzer = _analyzed(rules)
    for use in analyzer.findings:
        remedy = f"{_SAME_GAME}." if use.is_clock else f"{_SAME_GAME}. {_DICE}"
        raise _error_at(use.location, use.cause, remedy)
    at_loading = list(_findings_at_loading(rules))
    for use, assigned in at_loading:
        if use.is_clock and assigned & analyzer.read:  # two loads may see the same time
            raise _error_at(use.location, use.cause, f"{_SAME_GAME}. Use an option instead.")
    if uses := [use for use, _ in at_loading]:
        one, other = (_as_loaded(load_again()) for _ in range(2))
        for name in (name for name in one if one[name] != other.get(name)):
            use = next((use for use in uses if name in source_line(*use.location)), uses[0])
            cause = f"{name} differs from run to run, since {use.cause}"
            remedy = "Use a fixed seed, as in random.Random(1), or hash_keys() for Zobrist keys."
            raise _error_at(use.location, cause, remedy)


def _error_at(location: SourceLocation, cause: str, remedy: str) -> RulesError:
    problem = f"the rules are not repeatable: {cause}{source_line(*location)}"
    return RulesError(f"{location.file}:{location.line}: {problem}\n{remedy}")


def _is_compiled(rules: ModuleType) -> bool:
    return issubclass(rules.Position, Record)


def _analyzed(rules: ModuleType) -> SourceAnalyzer:
    analyzer = SourceAnalyzer(rules.Position)
    for name in _RULE_FUNCTIONS + ["weight"] * uses_chance(rules):
        analyzer.start_at(getattr(rules if _is_compiled(rules) else rules.Position, name, None))
    return analyzer


def _modules(rules: ModuleType) -> list[ModuleType]:
    """The game's module, and those beside it that it has imported."""
    package = f"{rules.__name__.rpartition('.')[0]}."
    found = (module for name, module in list(sys.modules.items()) if name.startswith(package))
    return [module for module in found if getattr(module, "__file__", None)]


def _findings_at_loading(rules: ModuleType) -> Iterator[tuple[RandomUse, set[tuple[str, str]]]]:
    """Each use of randomness or a clock as the game loads, with the globals that it assigns to."""
    for module in _modules(rules):
        for statement in statements(module):
            analyzer = SourceAnalyzer()
            analyzer.start_in(module, statement)
            is_direct = isinstance(statement, ast.Assign | ast.AnnAssign)
            for finding in analyzer.findings:
                is_here = is_direct and finding.location == (module.__file__, statement.lineno)
                yield finding, {(module.__name__, name) for name in analyzer.written if is_here}
    if _is_compiled(rules):
        analyzer = SourceAnalyzer()
        analyzer.start_at(rules.start)
        yield from ((finding, set()) for finding in analyzer.findings)


def _as_loaded(rules: ModuleType) -> dict[str, str]:
    """The first position, and each table or number that the rules read, as text."""
    found = {}
    if _is_compiled(rules):
        locating_errors(rules.start, str(rules.__file__), "start")(pos := rules.Position())
        found["the first position"] = repr(pos)
    analyzer = _analyzed(rules)
    values = {name: getattr(sys.modules[owner], name, None) for owner, name in analyzer.read}
    values |= _class_attributes(analyzer)
    data = (name for name in sorted(values) if _is_data(values[name]))
    return {name: canonical(values[name]) for name in data} | found


def _class_attributes(analyzer: SourceAnalyzer) -> dict[str, Any]:
    attributes = (item for cls in analyzer.classes for item in vars(cls).items())
    return {name: value for name, value in attributes if name[0] != "_" and _is_data(value)}


def _is_data(value: object) -> bool:
    """Whether it is a number or a collection, which reading cannot use up."""
    return not callable(value) and (isinstance(value, int | float) or hasattr(value, "__len__"))


def try_replaying(start: Callable[[], State], rules: ModuleType) -> None:
    """Play a random game of plain rules, and then the same moves again.

    A mistake of another kind is left to show when a command meets it.
    """
    rng, states = random.Random(0), []
    with suppress(PlyforgeError):
        state = start()
        for _ in range(_TRIAL_PLIES):
            _observable(state)
            states.append(state)
            if state.outcome is not None:
                break
            state = state.play(rng.choice(sorted(state.legal_moves())))
    if states:
        require_same_replay(states[-1], start, rules)


def require_same_replay(last: State, start: Callable[[], State], rules: ModuleType) -> None:
    """Replay a game of plain rules from a new start, and then from the one that it had."""
    states = last.history()
    if not _replays(states, start):
        raise _not_replayed(rules, "play")
    if not _replays(states, lambda: states[0]):
        raise _not_replayed(rules, "copy" if hasattr(rules.Position, "copy") else "play")


def _observable(state: State) -> Hashable:
    """What a search can see. A position's other attributes, such as a cache, may differ."""
    moves = frozenset(state.legal_moves())
    return state.outcome or (state.to_move, moves, frozenset(state.probabilities().items()))


def _replays(states: list[State], start: Callable[[], State]) -> bool:
    expected = [_observable(state) for state in states]
    try:
        again = start()
        for state, observed in zip(states, expected, strict=True):
            again = again if state.last_move is None else again.play(state.last_move)
            if _observable(again) != observed:
                return False
    except PlyforgeError:
        return False
    return True


def _not_replayed(rules: ModuleType, suspect: str) -> RulesError:
    """An error at the first line that changes something which all positions share.

    If there is no such line, it is at the method that is the `suspect`.
    """
    analyzer = _analyzed(rules)
    shared = {name for _, name in analyzer.read} | _class_attributes(analyzer).keys()
    for method in filter(inspect.isfunction, vars(rules.Position).values()):
        parameters = inspect.signature(method).parameters.values()
        shared |= {each.name for each in parameters if isinstance(each.default, list | dict | set)}
    remedy = f"{_SAME_GAME}. Keep all that changes in attributes that __init__ sets."
    for name, location in analyzer.written.items():
        if name in shared and suspect != "copy":
            return _error_at(location, f"{name} is changed, and all positions share it", remedy)
    file, _, line = (location_of(getattr(rules.Position, suspect)) or ":0").rpartition(":")
    location = SourceLocation(file or str(rules.__file__), int(line))
    if suspect == "copy":
        cause = "playing on a copy changes the original"
        return _error_at(location, cause, "Copy each list and array too, or leave copy() out.")
    return _error_at(location, "a second try of the same moves gave another game", remedy)


def overrides(value: object, method: str) -> bool:
    """Whether a value's class replaces one of the methods of `object`."""
    return getattr(type(value), method) is not getattr(object, method)


def canonical(value: Any) -> str:
    """Text that is the same for equal data in every process, as `repr` and `hash` are not."""
    if isinstance(value, str | bytes | int | float | None):
        return repr(value)
    if isinstance(value, np.ndarray | np.generic):
        return canonical(value.tolist())
    if isinstance(value, Mapping):
        items = (f"{canonical(name)}: {canonical(item)}" for name, item in value.items())
        return "{" + ", ".join(sorted(items)) + "}"
    if isinstance(value, Set):
        return "{" + ", ".join(sorted(map(canonical, value))) + "}"
    if isinstance(value, Iterable) and not hasattr(value, "__dict__"):
        return "[" + ", ".join(map(canonical, value)) + "]"
    is_position = hasattr(value, "to_move")
    if is_position or is_dataclass(value) or not overrides(value, "__repr__"):
        return canonical(object.__getstate__(value))
    return repr(value)
