"""Chance in a user's game: finding out whether it has any, and guarding the functions for it.

`CHANCE` and `weight` are not reserved names. A game has chance only if it uses the `CHANCE` of
`plyforge.rules`, and only then is its `weight` part of the contract.
"""

import ast
import inspect
import linecache
import math
import symtable
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from plyforge.core import contract
from plyforge.core.contract import CHANCE, FIRST, SECOND
from plyforge.errors import RulesError
from plyforge.games.user.error_location import accepts_arguments, definition_error, location_of
from plyforge.games.user.guards import AnyKernel, out_of_range
from plyforge.jit import Array, Kernel, kernel
from plyforge.jit.results import WholeNumberKernel

WEIGHT_RANGE = "must return a finite number, zero or more"
NO_OUTCOME = "lists no outcome for a roll, or none with a weight above zero"


def uses_chance(rules: ModuleType) -> bool:
    """Whether a game's files, or the one that it has its `to_move` from, use plyforge's CHANCE."""
    to_move = getattr(rules, "to_move", None) or getattr(vars(rules).get("Position"), "to_move", 0)
    package, home = f"{rules.__name__.rpartition('.')[0]}.", getattr(to_move, "__module__", "")
    sources = {
        module: source
        for name, module in list(sys.modules.items())
        if (name.startswith(package) or name == home)
        and "CHANCE" in (source := "".join(linecache.getlines(vars(module).get("__file__") or "")))
    }
    if any(_names_it_in_full(module, source) for module, source in sources.items()):
        return True
    # That leaves a star import, unless the name is the game's own.
    symbols = [
        (module, symbol)
        for module, source in sources.items()
        for symbol in _global_symbols(symtable.symtable(source, module.__name__, "exec"))
        if symbol.get_name() == "CHANCE" and vars(module).get("CHANCE") is CHANCE
    ]
    is_own = any(symbol.is_assigned() for _, symbol in symbols)
    is_read = any(symbol.is_referenced() for _, symbol in symbols)
    return not is_own and (is_read or any(map(_takes_it_from_a_module, sources, sources.values())))


def _names_it_in_full(module: ModuleType, source: str) -> bool:
    """Whether a file imports CHANCE from `plyforge.rules`, or reads it as an attribute of that."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.ImportFrom("plyforge.rules", names) if "CHANCE" in [n.name for n in names]:
                return True
            case ast.Attribute(ast.Attribute(attr="rules") | ast.Name() as owner, "CHANCE"):
                first, dot, _ = ast.unparse(owner).partition(".")
                named = getattr(vars(module).get(first), "__name__", None)
                if named == ("plyforge" if dot else "plyforge.rules"):
                    return True
    return False


def _takes_it_from_a_module(module: ModuleType, source: str) -> bool:
    """Whether a file has `helper.CHANCE` or `from helper import CHANCE as ROLL`, with its value."""
    names = vars(module)
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.alias("CHANCE", str(name)) if names.get(name) is CHANCE:
                return True
            case ast.Attribute(ast.Name(name), "CHANCE") if inspect.ismodule(names.get(name)):
                if vars(names[name]).get("CHANCE") is CHANCE:
                    return True
    return False


def _global_symbols(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from (symbol for symbol in table.get_symbols() if symbol.is_global())
    for child in table.get_children():
        yield from _global_symbols(child)


def guard_chance(guarded: ModuleType, rules: ModuleType) -> None:
    """Let the `guarded` copy of compiled rules return CHANCE, and check its outcomes."""
    weight = _guarded_weight(rules) if "weight" in vars(rules) else None
    to_move = _guarded_to_move(rules.to_move)
    moves = _without_zero_weights(guarded.moves, to_move, weight) if weight else guarded.moves
    no_outcome = f"{location_of(rules.moves)}: moves() {NO_OUTCOME}"

    @kernel
    def no_moves(pos: Any) -> int:
        mover: int = to_move(pos)
        if mover == CHANCE:
            raise RulesError(no_outcome)
        return contract.win_for(1 - mover)

    vars(guarded).update(to_move=to_move, moves=moves, weight=weight)
    vars(guarded).setdefault("no_moves", no_moves)


def _guarded_to_move(function: Any) -> AnyKernel:
    inner: AnyKernel = WholeNumberKernel(getattr(function, "function", function))
    message = f"{location_of(function)}: to_move() {out_of_range(contract.to_move)}"

    @kernel
    def to_move(pos: Any) -> int:
        mover: int = inner(pos)
        if mover != FIRST and mover != SECOND and mover != CHANCE:
            raise RulesError(message)
        return mover

    return to_move


def _guarded_weight(rules: ModuleType) -> AnyKernel:
    function = rules.weight
    is_function = inspect.isfunction(function) or isinstance(function, Kernel)
    if not (is_function and accepts_arguments(function, 2)):
        problem = "in a game with chance, weight must be a function weight(pos, move)"
        raise definition_error(
            rules, "weight", f"{problem}. If yours is something else, rename it."
        )
    inner = function if isinstance(function, Kernel) else kernel(function)
    message = f"{location_of(function)}: weight() {WEIGHT_RANGE}"

    @kernel
    def weight(pos: Any, move: int) -> float:
        value = float(inner(pos, move))
        if not 0 <= value < math.inf:
            raise RulesError(message)
        return value

    return weight


def _without_zero_weights(listed: AnyKernel, to_move: AnyKernel, weight: AnyKernel) -> AnyKernel:
    """An outcome that cannot happen, such as a card that has run out, is not a legal move."""

    @kernel
    def moves(pos: Any, out: Array[int]) -> int:
        count: int = listed(pos, out)
        if to_move(pos) != CHANCE:
            return count
        kept = 0
        for move in out[:count]:
            out[kept] = move
            kept += weight(pos, move) > 0
        return kept

    return moves
