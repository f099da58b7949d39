"""Refusing a user's rules if the same moves need not give the same game.

Proofs, tables and saved games all rest on that. There are three ways to break it:

- The rules draw random numbers or read a clock. That shows in their source.
- The file does so as it loads, and the rules use the result. It is loaded twice more, to compare.
- Plain rules keep something outside the position. Some of their games are played twice, to compare.
  Compiled code cannot change a global.

Advice to a search, such as `evaluate`, is not held to this, since no result depends on it.
"""

import ast
import inspect
import random
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

from plyforge.core.game import State
from plyforge.errors import PlyforgeError, RulesError
from plyforge.games.user.canonical import canonical
from plyforge.games.user.error_location import locating_errors, location_of
from plyforge.games.user.source_analysis import (
    Nondeterminism,
    SourceAnalyzer,
    SourceLocation,
    statements,
)
from plyforge.jit import Record
from plyforge.jit.diagnosis import source_line

_RULES = (
    *("__init__", "__post_init__", "copy", "moves", "play", "to_move", "outcome", "no_moves"),
    *("claimable", "draw_distance", "repetition", "drop_repeats", "lookback"),
    *("threatened", "forcing_moves", "pass_turn", "cannot_possibly_win"),
)
_TRIAL_PLIES = 100
_SAME_GAME = "The same moves must always give the same game"


def require_deterministic(rules: ModuleType, load_again: Callable[[], ModuleType]) -> None:
    """Refuse rules that use random numbers or a clock, as they are played or as they load."""
    inspection = _inspected(rules)
    for draw in inspection.draws:
        raise _refusal(draw.place, _cause(draw), f"{_SAME_GAME}, so dice cannot be rolled here.")
    at_loading = list(_draws_at_loading(rules))
    for draw, assigned in at_loading:
        if draw.is_clock and assigned & inspection.read:  # two loads may see the same time
            raise _refusal(draw.place, _cause(draw), f"{_SAME_GAME}. Use an option instead.")
    if at_loading:
        one, other = (_as_loaded(load_again()) for _ in range(2))
        for name in (name for name in one if one[name] != other.get(name)):
            draws = [draw for draw, _ in at_loading]
            draw = next((draw for draw in draws if name in source_line(*draw.place)), draws[0])
            cause = f"{name} differs from run to run, since {_cause(draw)}"
            remedy = "Use a fixed seed, as in random.Random(1), or hash_keys() for Zobrist keys."
            raise _refusal(draw.place, cause, remedy)


def _cause(draw: Nondeterminism) -> str:
    return f"{draw.name} {'reads the clock' if draw.is_clock else 'gives random numbers'}"


def _refusal(place: SourceLocation, cause: str, remedy: str) -> RulesError:
    problem = f"the rules are not repeatable: {cause}{source_line(*place)}"
    return RulesError(f"{place.file}:{place.line}: {problem}\n{remedy}")


def _is_compiled(rules: ModuleType) -> bool:
    return issubclass(rules.Position, Record)


def _inspected(rules: ModuleType) -> SourceAnalyzer:
    inspection = SourceAnalyzer(rules.Position)
    for name in _RULES:
        inspection.start_at(getattr(rules if _is_compiled(rules) else rules.Position, name, None))
    return inspection


def _modules(rules: ModuleType) -> list[ModuleType]:
    """The game's module, and those beside it that it has imported."""
    package = f"{rules.__name__.rpartition('.')[0]}."
    found = (module for name, module in list(sys.modules.items()) if name.startswith(package))
    return [module for module in found if getattr(module, "__file__", None)]


def _draws_at_loading(rules: ModuleType) -> Iterator[tuple[Nondeterminism, set[tuple[str, str]]]]:
    """Each, with the globals that its statement assigns to."""
    for module in _modules(rules):
        for statement in statements(module):
            inspection = SourceAnalyzer()
            inspection.start_in(module, statement)
            is_direct = isinstance(statement, ast.Assign | ast.AnnAssign)
            for draw in inspection.draws:
                is_here = is_direct and draw.place == (module.__file__, statement.lineno)
                yield draw, {(module.__name__, name) for name in inspection.written if is_here}
    if _is_compiled(rules):
        inspection = SourceAnalyzer()
        inspection.start_at(rules.start)
        yield from ((draw, set()) for draw in inspection.draws)


def _as_loaded(rules: ModuleType) -> dict[str, str]:
    """The first position, and each table or number that the rules read, as text."""
    found = {}
    if _is_compiled(rules):
        locating_errors(rules.start, str(rules.__file__), "start")(pos := rules.Position())
        found["the first position"] = repr(pos)
    inspection = _inspected(rules)
    values = {name: getattr(sys.modules[owner], name, None) for owner, name in inspection.read}
    values |= _class_attributes(inspection)
    data = (name for name in sorted(values) if _is_data(values[name]))
    return {name: canonical(values[name]) for name in data} | found


def _class_attributes(inspection: SourceAnalyzer) -> dict[str, Any]:
    attributes = (item for cls in inspection.classes for item in vars(cls).items())
    return {name: value for name, value in attributes if name[0] != "_" and _is_data(value)}


def _is_data(value: object) -> bool:
    """Whether it is a number or a collection, which reading cannot use up."""
    return not callable(value) and (isinstance(value, int | float) or hasattr(value, "__len__"))


def try_replaying(start: Callable[[], State], rules: ModuleType) -> None:
    """Play a random game of plain rules, and then the same moves again.

    A mistake of another kind is left to show when a command meets it.
    """
    chance, states = random.Random(0), []
    with suppress(PlyforgeError):
        state = start()
        for _ in range(_TRIAL_PLIES):
            _facts(state)
            states.append(state)
            if state.outcome is not None:
                break
            state = state.play(chance.choice(sorted(state.legal_moves())))
    if states:
        require_same_replay(states[-1], start, rules)


def require_same_replay(last: State, start: Callable[[], State], rules: ModuleType) -> None:
    """Replay a game of plain rules from a new start, and then from the one that it had."""
    states = last.history()
    if not _replays(states, start):
        raise _not_replayed(rules, "play")
    if not _replays(states, lambda: states[0]):
        raise _not_replayed(rules, "copy" if hasattr(rules.Position, "copy") else "play")


def _facts(state: State) -> Hashable:
    """What a search can see. A position's other attributes, such as a cache, may differ."""
    return state.outcome or (state.to_move, frozenset(state.legal_moves()))


def _replays(states: list[State], start: Callable[[], State]) -> bool:
    expected = [_facts(state) for state in states]
    try:
        again = start()
        for state, facts in zip(states, expected, strict=True):
            again = again if state.last_move is None else again.play(state.last_move)
            if _facts(again) != facts:
                return False
    except PlyforgeError:
        return False
    return True


def _not_replayed(rules: ModuleType, suspect: str) -> RulesError:
    """Blame the first line that changes something which all positions share, or else a method."""
    inspection = _inspected(rules)
    shared = {name for _, name in inspection.read} | _class_attributes(inspection).keys()
    for method in filter(inspect.isfunction, vars(rules.Position).values()):
        parameters = inspect.signature(method).parameters.values()
        shared |= {each.name for each in parameters if isinstance(each.default, list | dict | set)}
    remedy = f"{_SAME_GAME}. Keep all that changes in attributes that __init__ sets."
    for name, place in inspection.written.items():
        if name in shared and suspect != "copy":
            return _refusal(place, f"{name} is changed, and all positions share it", remedy)
    file, _, line = (location_of(getattr(rules.Position, suspect)) or ":0").rpartition(":")
    place = SourceLocation(file or str(rules.__file__), int(line))
    if suspect == "copy":
        cause = "playing on a copy changes the original"
        return _refusal(place, cause, "Copy each list and array too, or leave copy() out.")
    return _refusal(place, "a second try of the same moves gave another game", remedy)
