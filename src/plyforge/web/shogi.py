"""Shogi moves in the Western notation of books, whose squares are those on the board's edges."""

from plyforge.core.game import State
from plyforge.games.shogi.sfen import Move
from plyforge.records.shogi.japanese import board_of


def label(state: State, text: str) -> str:
    """`P-7f`, `Bx2b+`, `S*5e`; `G6i-5h` if another gold could go; `=` for a declined promotion."""
    usi, legal = state.read_move(text), state.legal_moves()
    if usi == "win" or (move := Move.from_usi(usi)).origin is None:
        return usi
    board = board_of(state).board
    piece = board[move.origin]
    origins = {m[:2] for m in legal if m[2:4] == move.target and board.get(m[:2]) == piece}
    origin = move.origin if len(origins) > 1 else ""
    verb = "x" if move.target in board else "-"
    promotion = "+" if move.promotes else "=" if f"{usi}+" in legal else ""
    return f"{piece.upper()}{origin}{verb}{move.target}{promotion}"
