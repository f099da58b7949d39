"""Bitboard geometry, laid out as in `plyforge.games.connect4.board`.

The capitalised hooks are numbers that `constants` gives for one size of board, so each size is
compiled with its own shifts and masks. Nothing here branches: the search runs these kernels for
all columns side by side in vector registers.
"""

from typing import Any

from plyforge.jit import Hook, hook, kernel, shift_right, signed


@hook
def WIDTH(shape: Any) -> int:
    raise NotImplementedError


@hook
def HEIGHT(shape: Any) -> int:
    raise NotImplementedError


@hook
def BOTTOM(shape: Any) -> int:
    """The lowest cell of each column."""
    raise NotImplementedError


def constants(width: int, height: int) -> dict[Hook[Any, Any], int]:
    bottom = sum(1 << column * (height + 1) for column in range(width))
    return {WIDTH: width, HEIGHT: height, BOTTOM: signed(bottom)}


@kernel(inline=True)
def stride(shape: Any) -> int:
    return HEIGHT(shape) + 1


@kernel(inline=True)
def board(shape: Any) -> int:
    return BOTTOM(shape) * ((1 << HEIGHT(shape)) - 1)


@kernel(inline=True)
def playable(shape: Any, filled: int) -> int:
    """The lowest empty cell of each column."""
    return (filled + BOTTOM(shape)) & board(shape)


@kernel(inline=True)
def beneath(shape: Any, cells: int) -> int:
    """In each column, all that lies under the lowest of `cells`, or the whole column."""
    ceilings = cells | BOTTOM(shape) << HEIGHT(shape)
    return (ceilings - BOTTOM(shape)) & ~ceilings


@kernel(inline=True)
def mirrored(shape: Any, bits: int) -> int:
    image = 0
    for _ in range(WIDTH(shape)):
        image = image << stride(shape) | bits & ((1 << stride(shape)) - 1)
        bits = shift_right(bits, stride(shape))
    return image


@kernel(inline=True)
def lines_within(cells: int, step: int) -> int:
    """The first cell of each line of four, in one direction, that lies wholly in `cells`."""
    pairs = cells & shift_right(cells, step)
    return pairs & shift_right(pairs, 2 * step)


@kernel(inline=True)
def lines_touching(cells: int, step: int) -> int:
    """The first cell of each line of four, in one direction, that includes any of `cells`."""
    pairs = cells | shift_right(cells, step)
    return pairs | shift_right(pairs, 2 * step)


@kernel(inline=True)
def holds_four(shape: Any, cells: int) -> bool:
    across = stride(shape)
    straight = lines_within(cells, 1) | lines_within(cells, across)
    return (straight | lines_within(cells, across - 1) | lines_within(cells, across + 1)) != 0


@kernel(inline=True)
def threats_of(shape: Any, discs: int, filled: int) -> int:
    """The empty cells that would give `discs` four in a row."""
    across = stride(shape)
    sloping = _completing(discs, across - 1) | _completing(discs, across + 1)
    upright = (discs & discs << 1 & discs << 2) << 1
    return (upright | _completing(discs, across) | sloping) & (board(shape) ^ filled)


@kernel(inline=True)
def _completing(discs: int, step: int) -> int:
    pairs = discs & shift_right(discs, step)
    pair_behind = pairs << 2 * step & (discs << 3 * step | shift_right(discs, step))
    return pair_behind | shift_right(pairs, step) & (shift_right(discs, 3 * step) | discs << step)


@kernel(inline=True)
def safe_moves(shape: Any, filled: int, danger: int) -> int:
    """The cells to play in after which the opponent, whose threats are `danger`, cannot win."""
    moves = playable(shape, filled)
    forced = moves & danger
    moves = moves if forced == 0 else forced
    moves = moves if forced & (forced - 1) == 0 else 0
    return moves & ~shift_right(danger, 1)
