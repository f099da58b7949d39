"""Probing WDL and DTZ, with the short searches that make up for what the tables leave out.

To compress better, WDL may hold any lower result where a capture is best, and DTZ may hold anything
where the game is drawn or a zeroing move wins. DTZ holds only one side to move, and neither knows
of en passant. Results are for the side to move, with the fifty-move counter at zero and no
castling.
"""

from typing import Any

from plyforge.core.evaluator import NOT_KNOWN
from plyforge.games.chess import board
from plyforge.games.chess.board import Position
from plyforge.games.chess.movegen import MAX_MOVES, moves
from plyforge.games.chess.syzygy import layout
from plyforge.games.chess.syzygy.decoding import DAMAGED, mapped, value_at
from plyforge.games.chess.syzygy.indexing import file_of, index_of
from plyforge.games.chess.syzygy.layout import DRAW, LOSS, WIN, SyzygyDirectory, SyzygyTable
from plyforge.jit import clone, kernel, popcount, scratch

NO_DISTANCE = -1
_OTHER_SIDE = -2  # in place of a distance: DTZ has the other side to move


@kernel(inline=True)
def probe_tables(evaluator: Any, pos: Position) -> int:
    """The hook `probe_tablebase`. The evaluator's `tables` is a directory's address, or 0."""
    if pos.clock or pos.castling or not evaluator.tables:
        return NOT_KNOWN
    result = probe_wdl(layout.directory_at(evaluator.tables), pos)
    return result if result == NOT_KNOWN else (result == WIN) - (result == LOSS)


@kernel(inline=True)
def probe_wdl(directory: SyzygyDirectory, pos: Position) -> int:
    """From LOSS to WIN, or NOT_KNOWN if a table is missing."""
    if popcount(board.occupied(pos)) > directory.pieces:
        return NOT_KNOWN
    return _wdl(directory, pos, LOSS, WIN)


@kernel
def probe_dtz(directory: SyzygyDirectory, position: Position) -> tuple[int, int, bool]:
    """The result, its distance, and whether that is rounded, and so may be one more.

    The distance is 0 in checkmate, over 100 if the result is cursed or blessed, and NO_DISTANCE in
    a draw or without the table.
    """
    pos = clone(position)
    pos.castling = 0
    result = probe_wdl(directory, pos)
    if result in (NOT_KNOWN, DRAW):
        return result, NO_DISTANCE, False
    distance, is_rounded = _dtz(directory, pos, result)
    if distance == _OTHER_SIDE:
        distance, is_rounded = _dtz_by_one_ply_search(directory, pos, result)
    return result, distance, is_rounded


@kernel(inline=True)
def is_capture(pos: Position, move: int) -> bool:
    return pos.board[board.target_of(move)] != board.EMPTY or board.is_en_passant(pos, move)


@kernel(inline=True)
def is_zeroing(pos: Position, move: int) -> bool:
    return pos.board[board.target_of(move)] != board.EMPTY or board.piece_of(move) == board.PAWN


@kernel(inline=False)
def _wdl(directory: SyzygyDirectory, pos: Position, alpha: int, beta: int) -> int:
    """Alpha-beta over the captures, in which the table's value stands for all the other moves."""
    if board.is_insufficient_material(pos):
        return DRAW
    out, best, captures = scratch(MAX_MOVES), LOSS, 0
    count = moves(pos, out)
    for index in range(count):
        if is_capture(pos, out[index]):
            after = clone(pos)
            board.play(after, out[index])
            reply = _wdl(directory, after, -beta, -max(alpha, best))
            if reply == NOT_KNOWN:
                return NOT_KNOWN
            best, captures = max(best, -reply), captures + 1
            if best >= beta:
                return best
    if captures and captures == count:  # but for en passant, it might have been stalemate
        return best
    stored = _stored_wdl(directory, pos)
    return stored if stored == NOT_KNOWN else max(best, stored)


@kernel(inline=True)
def _flip(table: SyzygyTable, pos: Position) -> int:
    """1 if the table's White is the position's Black."""
    return pos.side if table.is_symmetric else int(table.material != layout.material_key(pos))


@kernel(inline=True)
def _stored_wdl(directory: SyzygyDirectory, pos: Position) -> int:
    address = directory.tables[layout.slot_of(directory, layout.material_key(pos))][layout.WDL]
    if not address:
        return NOT_KNOWN
    table = layout.table_at(address)
    flip = _flip(table, pos)
    section = table.sections[file_of(table, pos, flip)][pos.side ^ flip]
    value = value_at(section, index_of(section, pos, flip))
    if value == DAMAGED or value > WIN - LOSS:
        directory.damaged = address
        return NOT_KNOWN
    return LOSS + value


@kernel(inline=True)
def _zeroing_dtz(result: int) -> int:
    """The DTZ of a position in which a zeroing move is best."""
    return 1 if abs(result) == WIN else board.FIFTY_MOVES + 1


@kernel(inline=False)
def _dtz(directory: SyzygyDirectory, pos: Position, result: int) -> tuple[int, bool]:
    """As `probe_dtz` for a position that is not drawn, but it may answer _OTHER_SIDE."""
    out, zeroing = scratch(MAX_MOVES), 0
    count = moves(pos, out)
    for index in range(count):
        if is_zeroing(pos, out[index]):
            zeroing += 1
            if result > DRAW:
                after = clone(pos)
                board.play(after, out[index])
                reply = _wdl(directory, after, LOSS, WIN)
                if reply == NOT_KNOWN:
                    return NO_DISTANCE, False
                if -reply == result:
                    return _zeroing_dtz(result), False
    if zeroing == count:
        return _zeroing_dtz(result) if count else 0, False
    if pos.en_passant:
        without = clone(pos)
        without.en_passant = 0
        if _wdl(directory, without, LOSS, WIN) != result:  # only that capture gives a blessed loss
            return _zeroing_dtz(result), False
    return _stored_dtz(directory, pos, result)


@kernel(inline=True)
def _stored_dtz(directory: SyzygyDirectory, pos: Position, result: int) -> tuple[int, bool]:
    address = directory.tables[layout.slot_of(directory, layout.material_key(pos))][layout.DTZ]
    if not address:
        return NO_DISTANCE, False
    table = layout.table_at(address)
    flip = _flip(table, pos)
    section = table.sections[file_of(table, pos, flip)][0]
    if section.flags & layout.BLACK_TO_MOVE != pos.side ^ flip and not table.is_symmetric:
        return _OTHER_SIDE, False
    which = (result < DRAW) + 2 * (abs(result) != WIN)
    value = mapped(section, which, value_at(section, index_of(section, pos, flip)))
    if value == DAMAGED:
        directory.damaged = address
        return NO_DISTANCE, False
    in_plies = layout.WIN_IN_PLIES if result == WIN else layout.LOSS_IN_PLIES
    is_rounded = abs(result) != WIN or not section.flags & in_plies
    return _zeroing_dtz(result) + (2 * value if is_rounded else value), is_rounded


@kernel(inline=True)
def _dtz_by_one_ply_search(
    directory: SyzygyDirectory, pos: Position, result: int
) -> tuple[int, bool]:
    """The winner's quickest way or the loser's slowest. No zeroing move wins here."""
    out, is_rounded = scratch(MAX_MOVES), False
    best = _zeroing_dtz(result) if result < DRAW else NO_DISTANCE
    for index in range(moves(pos, out)):
        if is_zeroing(pos, out[index]):
            continue
        after = clone(pos)
        board.play(after, out[index])
        reply = _wdl(directory, after, LOSS, WIN)
        if reply == NOT_KNOWN:
            return NO_DISTANCE, False
        if reply * result >= 0:
            continue
        distance, is_reply_rounded = _dtz(directory, after, reply)
        if distance < 0:
            return NO_DISTANCE, False
        if distance == 0:
            return 1, False
        is_rounded |= is_reply_rounded
        is_better = best == NO_DISTANCE or distance < best if result > DRAW else distance >= best
        best = distance + 1 if is_better else best
    return best, is_rounded
