"""Retrograde analysis of one chess material, one pawn slice (placement of the pawns) at a time.

A zeroing move leads to a slice or a material that is already solved, so its result is probed. Along
the other moves, results propagate backwards a ply at a time. With up to four pieces no DTZ comes
near fifty moves, so no win is cursed.

A position's index has six bits for each piece's square, pawns first, and then the side to move. The
board is reflected to bring the first piece onto the files a to d, and if it is no pawn onto the
ranks 1 to 4. No position is its own reflection, so each move is unmade exactly once.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plyforge.games.chess import board
from plyforge.games.chess.bitboards import KING_ATTACKS
from plyforge.games.chess.board import Position
from plyforge.games.chess.movegen import MAX_MOVES, moves
from plyforge.games.chess.syzygy.layout import BLACK_PIECE, WIN, ChessMaterial, SyzygyDirectory
from plyforge.games.chess.syzygy.probing import is_capture, is_zeroing, probe_wdl
from plyforge.jit import Array, Record, clone, field, kernel, lowest_bit, scratch, words_of
from plyforge.solve.tablebase import retrograde
from plyforge.solve.tablebase.retrograde import DRAWN, distance_of, lost_in, sign_of, won_in

MAX_BUILT_PIECES = 4
# What the best zeroing moves achieve, which a Syzygy table then need not hold.
NO_SHORTCUT, CAPTURE_DRAWS, PAWN_WINS, CAPTURE_WINS = range(4)

_EVERY_SQUARE = 0o1010101 << 1  # times a square's number, it has that in the place of each piece


class ChessEnding(Record):
    count: int
    pawns: int
    pieces: Array[int] = field(int, MAX_BUILT_PIECES)
    pos: Position = field(Position)  # the position being looked at


class SolvedEnding(NamedTuple):
    """The code and the shortcut at each index. `pieces` are in the index's order."""

    ending: ChessEnding
    pieces: list[int]
    codes: NDArray[np.uint8]
    shortcuts: NDArray[np.uint8]


def solve(material: ChessMaterial, directory: SyzygyDirectory) -> SolvedEnding:
    """The directory must have WDL for each material that a capture or a promotion leads to."""
    pieces = sorted(material.pieces, key=lambda piece: piece % BLACK_PIECE != board.PAWN)
    ending = ChessEnding()
    ending.count, ending.pawns = len(pieces), material.pawns
    ending.pieces[: len(pieces)] = pieces
    size = (56 if material.pawns else 32) << 6 * len(pieces) - 5
    codes, shortcuts, unresolved = np.zeros((3, size), np.uint8)
    length = min(2 << 6 * (len(pieces) - material.pawns), size)
    for number in _pawn_placements(pieces[: material.pawns]):
        start = number * length
        _solve_range(directory, ending, start, start + length, codes, shortcuts, unresolved)
    return SolvedEnding(ending, pieces, codes, shortcuts)


def _pawn_placements(pawns: list[int]) -> list[int]:
    """The pawns' part of each index, the most advanced first."""

    def steps_left(squares: tuple[int, ...]) -> int:
        pairs = zip(squares, pawns, strict=True)
        return sum(square // 8 if pawn > BLACK_PIECE else 7 - square // 8 for square, pawn in pairs)

    placements = sorted(itertools.permutations(range(8, 56), len(pawns)), key=steps_left)
    return [sum(square << 6 * at for at, square in enumerate(p[::-1])) for p in placements]


@kernel(inline=True)
def _shift(ending: ChessEnding, number: int) -> int:
    """Where an index has a piece's square."""
    return 6 * (ending.count - number) - 5


@kernel(inline=True)
def _canonical(ending: ChessEnding, index: int) -> int:
    first = index >> _shift(ending, 0)
    reflection = (7 if first & 4 else 0) | (56 if first & 32 and not ending.pawns else 0)
    return index ^ reflection * _EVERY_SQUARE & (64 << _shift(ending, 0)) - 1


@kernel(inline=False)
def set_up(ending: ChessEnding, index: int) -> bool:
    """Make `ending.pos` the position at an index, if that is a legal one."""
    pos = ending.pos
    words = words_of(pos)
    for word in range(len(words)):
        words[word] = 0
    for number in range(ending.count):
        square, piece = index >> _shift(ending, number) & 63, ending.pieces[number]
        if pos.board[square]:
            return False
        pos.board[square] = piece % BLACK_PIECE
        pos.pieces[piece % BLACK_PIECE] |= 1 << square
        pos.sides[piece // BLACK_PIECE] |= 1 << square
    mover = pos.side = index & 1
    occupied = board.occupied(pos)
    pos.checkers = board.attackers(pos, board.king_square(pos, mover), 1 - mover, occupied)
    return not board.attackers(pos, board.king_square(pos, 1 - mover), mover, occupied)


@kernel
def _index_of(ending: ChessEnding, pos: Position) -> int:
    index, counted = pos.side, 0
    for number in range(ending.count):
        piece = ending.pieces[number]
        squares = pos.pieces[piece % BLACK_PIECE] & pos.sides[piece // BLACK_PIECE] & ~counted
        index |= lowest_bit(squares) << _shift(ending, number)
        counted |= squares & -squares
    return _canonical(ending, index)


@kernel(release_gil=True)
def _solve_range(
    directory: SyzygyDirectory,
    ending: ChessEnding,
    start: int,
    stop: int,
    codes: Array[int],
    shortcuts: Array[int],
    unresolved: Array[int],
) -> None:
    """Solve one pawn slice."""
    for index in range(start, stop):
        if _canonical(ending, index) == index and set_up(ending, index):
            codes[index], shortcuts[index], unresolved[index] = _initial_value(
                directory, ending, codes
            )
    distance, has_spread = 0, True
    while has_spread or distance <= 1:
        has_spread = False
        for index in range(start, stop):
            if distance_of(codes[index]) == distance:
                has_spread = True
                _update_predecessors(ending, index, codes, unresolved)
        distance += 1


@kernel(inline=True)
def _initial_value(
    directory: SyzygyDirectory, ending: ChessEnding, codes: Array[int]
) -> tuple[int, int, int]:
    """A position's code from its zeroing moves, its shortcut, and its unresolved moves."""
    pos, out = ending.pos, scratch(MAX_MOVES)
    count = moves(pos, out)
    quiet, best, best_capture = 0, -1, -1
    for move in out[:count]:
        if is_zeroing(pos, move):
            sign = _sign_after(directory, ending, pos, move, codes)
            best = max(best, sign)
            best_capture = max(best_capture, sign if is_capture(pos, move) else -1)
        else:
            quiet += 1
    if best > 0:
        return won_in(1), CAPTURE_WINS if best_capture > 0 else PAWN_WINS, 0
    shortcut = CAPTURE_DRAWS if best_capture == 0 else NO_SHORTCUT
    if quiet:
        return DRAWN, shortcut, quiet + (best == 0)
    is_lost = best < 0 if count else pos.checkers != 0
    return lost_in(min(count, 1)) if is_lost else DRAWN, shortcut, 0


@kernel(inline=False)
def _sign_after(
    directory: SyzygyDirectory, ending: ChessEnding, pos: Position, move: int, codes: Array[int]
) -> int:
    """1 if a move wins, 0 if it draws and -1 if it loses. It must lead to a finished position."""
    after = clone(pos)
    board.play(after, move)
    if is_capture(pos, move) or board.promotion_of(move):
        return -probe_wdl(directory, after) // WIN
    if not after.en_passant:
        return -sign_of(codes[_index_of(ending, after)])
    out, best = scratch(MAX_MOVES), -1
    for reply in out[: moves(after, out)]:
        best = max(best, _sign_after(directory, ending, after, reply, codes))
    return -best


@kernel(inline=True)
def _update_predecessors(
    ending: ChessEnding, index: int, codes: Array[int], unresolved: Array[int]
) -> None:
    """Unmake each non-zeroing move that leads here, and pass this position's result back."""
    code, blockers = codes[index], 0
    for number in range(ending.count):
        blockers |= 1 << (index >> _shift(ending, number) & 63)
    for number in range(ending.pawns, ending.count):
        if ending.pieces[number] // BLACK_PIECE == index & 1:
            continue
        piece, shift = ending.pieces[number] % BLACK_PIECE, _shift(ending, number)
        square = index >> shift & 63
        reach = (
            KING_ATTACKS[square] if piece == board.KING else board.attacks(piece, square, blockers)
        )
        origins = reach & ~blockers
        while origins:
            before = _canonical(ending, index ^ 1 ^ (square ^ lowest_bit(origins)) << shift)
            origins &= origins - 1
            retrograde.update_predecessor(codes, unresolved, before, code)
