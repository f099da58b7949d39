"""Kernels that wrap a user's, and check each value that those return.

The searches use sides, results, counts and moves as indices without checking them, so one that is
out of range would otherwise crash the process.
"""

import inspect
from typing import Any

from plyforge.core import contract
from plyforge.errors import RulesError
from plyforge.games.user.error_location import accepts_arguments, location_of
from plyforge.jit import Array, Hook, Kernel, kernel, words_at
from plyforge.jit.results import WholeNumberKernel, WholeNumbersKernel

AnyKernel = Kernel[Any, Any]

LISTING_HOOKS = (contract.moves, contract.noisy_moves, contract.forcing_moves)
"""A user may implement these as a function of `pos` alone that returns a list."""

_RESULT = (contract.FIRST_WINS, contract.DRAW, "FIRST_WINS, SECOND_WINS or DRAW")
_OTHER_TURNS = (
    ". A third player is not supported; for a roll of dice, return the CHANCE of plyforge.rules"
)
RANGES: dict[Hook[Any, Any], tuple[int, int, str]] = {
    contract.to_move: (contract.FIRST, contract.SECOND, "FIRST (0) or SECOND (1)"),
    contract.outcome: (contract.ONGOING, contract.DRAW, f"ONGOING, {_RESULT[2]}"),
    contract.no_moves: _RESULT,
    contract.repetition: _RESULT,
    contract.unfinished: _RESULT,
    contract.lookback: (0, 2**62, "zero or more"),
    contract.staleness: (0, 256, "0 to 256"),
    contract.noise: (0, 30_000, "0 to 30,000"),
    contract.move_slot: (0, contract.MOVE_SLOTS - 1, f"0 to {contract.MOVE_SLOTS - 1}"),
    contract.threat_slot: (0, contract.THREAT_SLOTS - 1, f"0 to {contract.THREAT_SLOTS - 1}"),
    contract.feature_view: (0, 2**62, "zero or more"),
}
"""The least and the most that a hook may return, and that range in words."""


def out_of_range(hook: Hook[Any, Any], found: str = "") -> str:
    """What to say, after its name, of a hook that leaves its range. `found` is what it gave."""
    advice = _OTHER_TURNS if hook is contract.to_move else ""
    return f"must return {RANGES[hook][2]}{found and f', not {found}'}{advice}"


def guarded(hook: Hook[Any, Any], inner: AnyKernel, max_moves: int) -> AnyKernel:
    """A user's function for a hook, behind whatever guard that hook needs."""
    subject = f"{location_of(inner)}: {hook.name}()"
    as_integer = WholeNumberKernel(inner.function, inner.inline)
    if hook in LISTING_HOOKS:
        takes_out = accepts_arguments(inner, 2)
        writer = as_integer if takes_out else _copying_to_out(inner, max_moves, subject)
        return _guarded_move_list(writer, max_moves, subject)
    if hook is contract.play:
        return _guarded_play(inner, subject)
    if hook is contract.drop_repeats:
        return _guarded_drop_repeats(as_integer, subject)
    if hook in RANGES:
        low, high, _ = RANGES[hook]
        arity = len(inspect.signature(hook.function).parameters)
        return _in_range(as_integer, arity, low, high, f"{subject} {out_of_range(hook)}")
    return inner


def guarded_index(inner: AnyKernel, name: str, arity: int, count: int) -> AnyKernel:
    """A user's function that gives one of `count` indices, such as `move_index`."""
    message = f"{location_of(inner)}: {name}() must return 0 to {count - 1}"
    return _in_range(WholeNumberKernel(inner.function, inner.inline), arity, 0, count - 1, message)


def guarded_features(inner: AnyKernel, count: int) -> AnyKernel:
    """A user's `piece_features`, which either lists the features or sets their bits."""
    message = f"{location_of(inner)}: piece_features() must give features from 0 to {count - 1}"
    listed = WholeNumbersKernel(inner.function, inner.inline)

    @kernel
    def from_list(pos: Any, out: Array[int]) -> None:
        for feature in listed(pos):
            if feature < 0 or feature >= count:
                raise RulesError(message)
            out[feature >> 6] |= 1 << (feature & 63)

    @kernel
    def from_bits(pos: Any, out: Array[int]) -> None:
        inner(pos, out)
        if count & 63 and out[count >> 6] >> (count & 63):
            raise RulesError(message)

    from_list.is_ours = False  # only a user's kernel can hold a list
    return from_bits if accepts_arguments(inner, 2) else from_list


def _in_range(inner: AnyKernel, arity: int, low: int, high: int, message: str) -> AnyKernel:
    """A kernel of `arity` arguments that raises unless `inner` returns from `low` to `high`."""

    @kernel(inline=True)
    def checked(value: int) -> int:
        if value < low or value > high:
            raise RulesError(message)
        return value

    @kernel
    def of_position(pos: Any) -> int:
        return checked(inner(pos))

    @kernel
    def of_move(pos: Any, move: int) -> int:
        return checked(inner(pos, move))

    @kernel
    def of_feature(pos: Any, view: int, feature: int) -> int:
        return checked(inner(pos, view, feature))

    by_arity: list[AnyKernel] = [of_position, of_move, of_feature]
    return by_arity[arity - 1]


def _guarded_play(inner: AnyKernel, subject: str) -> AnyKernel:
    """Moves are checked here, since checking whole lists would double the cost of making them."""
    message = f"{subject} is given a negative move, but moves count from zero"

    @kernel
    def play(pos: Any, move: int) -> None:
        if move < 0:
            raise RulesError(message)
        inner(pos, move)

    return play


def _guarded_drop_repeats(inner: AnyKernel, subject: str) -> AnyKernel:
    message = f"{subject} must return a number from 0 to `count`"

    @kernel
    def drop_repeats(pos: Any, past: Array[int], out: Array[int], count: int) -> int:
        left: int = inner(pos, past, out[:count], count)
        if left < 0 or left > count:
            raise RulesError(message)
        return left

    return drop_repeats


def _guarded_move_list(inner: AnyKernel, max_moves: int, subject: str) -> AnyKernel:
    bad_count = f"{subject} must return how many moves it wrote, at most MAX_MOVES = {max_moves}"

    @kernel
    def listing(pos: Any, out: Array[int]) -> int:
        # Unlike a slice, this is known to have no owner, so a user's kernel counts no references.
        room = words_at(out.ctypes.data, min(len(out), max_moves))  # type: ignore[attr-defined]
        count: int = inner(pos, room)
        if count < 0 or count > max_moves:
            raise RulesError(bad_count)
        return count

    return listing


def _copying_to_out(inner: AnyKernel, max_moves: int, subject: str) -> AnyKernel:
    too_many = f"{subject} lists more than MAX_MOVES = {max_moves} moves; set MAX_MOVES higher"
    listed = WholeNumbersKernel(inner.function, inner.inline)

    @kernel
    def write_out(pos: Any, out: Array[int]) -> int:
        found = listed(pos)
        if len(found) > len(out):  # tested once, so that the copy can be vectorised
            raise RulesError(too_many)
        count = 0
        for move in found:
            out[count] = move
            count += 1
        return count

    write_out.is_ours = False  # only a user's kernel can hold a list
    return write_out
