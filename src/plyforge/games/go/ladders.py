"""Ladder reading. A ladder (shicho) is a chase in which every move of the attacker is atari.

The defender may extend, or capture an adjacent chain, and has escaped once it has three liberties.
A ladder that cannot be read within a fixed number of moves counts as an escape.

The private kernels play on the position that they are given, and copy it only where they branch.
"""

from plyforge.games.go.board import EMPTY, Position, count_beside, liberties_at, other
from plyforge.games.go.points import NOWHERE, SIDEWAYS, STRIDE
from plyforge.games.go.rules import is_playable, play
from plyforge.games.go.tactics import two_liberties
from plyforge.rules import Array, clone, kernel, scratch

_MAX_MOVES = 400


@kernel
def is_ladder_captured(pos: Position, stone: int) -> bool:
    """Whether a chain dies in a ladder. It moves first if it has one liberty, and second if two."""
    return _read(clone(pos), stone)


@kernel(inline=False)
def is_ladder_captured_after(pos: Position, move: int, stone: int) -> bool:
    """Whether a chain dies in a ladder after a legal move: its own extension, or an atari on it."""
    after = clone(pos)
    play(after, move)
    return after.colour[stone] == EMPTY or _read(after, stone)


@kernel
def _read(pos: Position, stone: int) -> bool:
    moves_left = scratch(1)
    moves_left[0] = _MAX_MOVES
    if liberties_at(pos, stone) == 1:
        return not _defence_works(pos, stone, moves_left)
    return _attack_works(pos, stone, moves_left)


@kernel(inline=False)
def _attack_works(pos: Position, stone: int, moves_left: Array[int]) -> bool:
    head = pos.head[stone]
    if pos.liberties[head] != 2:
        return pos.liberties[head] < 2
    first, second = two_liberties(pos, head)
    if _gains_three(pos, first, second):
        return not _gains_three(pos, second, first) and _atari_works(pos, stone, first, moves_left)
    if not _gains_three(pos, second, first) and _atari_works(clone(pos), stone, first, moves_left):
        return True
    return _atari_works(pos, stone, second, moves_left)


@kernel
def _gains_three(pos: Position, liberty: int, atari: int) -> bool:
    """Whether extending to one liberty, after an atari on the other, plainly gives three."""
    is_beside = abs(liberty - atari) == 1 or abs(liberty - atari) == STRIDE
    return count_beside(pos, liberty, EMPTY) - is_beside >= 3


@kernel
def _atari_works(pos: Position, stone: int, atari: int, moves_left: Array[int]) -> bool:
    is_played = _try_move(pos, atari, other(pos.colour[stone]), moves_left)
    return is_played and not _defence_works(pos, stone, moves_left)


@kernel(inline=False)
def _defence_works(pos: Position, stone: int, moves_left: Array[int]) -> bool:
    member = head = pos.head[stone]
    if pos.liberties[head] > 1 or count_beside(pos, pos.liberty_xor[head], EMPTY) >= 3:
        return True
    for _ in range(pos.stones[head]):
        for step in SIDEWAYS:
            attacker = pos.head[member + step]
            is_weak = attacker != NOWHERE and attacker != head and pos.liberties[attacker] == 1
            if is_weak and _escape_works(clone(pos), stone, pos.liberty_xor[attacker], moves_left):
                return True
        member = pos.next_stone[member]
    return _escape_works(pos, stone, pos.liberty_xor[head], moves_left) or moves_left[0] < 0


@kernel
def _escape_works(pos: Position, stone: int, move: int, moves_left: Array[int]) -> bool:
    is_played = _try_move(pos, move, pos.colour[stone], moves_left)
    return is_played and pos.colour[stone] != EMPTY and not _attack_works(pos, stone, moves_left)


@kernel(inline=False)
def _try_move(pos: Position, move: int, colour: int, moves_left: Array[int]) -> bool:
    """Play for a colour, if the move is legal and the reading may go on."""
    if pos.mover != colour:
        pos.mover, pos.ko = colour, NOWHERE
    moves_left[0] -= 1
    if moves_left[0] < 0 or not is_playable(pos, move):
        return False
    play(pos, move)
    return True
