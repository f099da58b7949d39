"""Polyglot chess books, as Michel Van den Bergh's "Polyglot book format" specifies them.

A file is big-endian entries of 16 bytes, in order of key. A move is

    bit  14     12 11     6 5      0
        | promotion | origin | target |

with squares numbered as ours are, and castling written as the king taking its own rook.
"""

import bisect
import functools
from collections import Counter
from pathlib import Path

import numpy as np

from plyforge.core.compiled import CompiledState
from plyforge.core.game import Game, State
from plyforge.errors import InputError
from plyforge.files import os_errors_as
from plyforge.games.chess.bitboards import PAWN_ATTACKS, WHITE
from plyforge.games.chess.board import PAWN
from plyforge.players.books.book import Book

_KEYS = Path(__file__).parent / "data" / "polyglot-keys.txt"
_ENTRY = np.dtype([("key", ">u8"), ("move", ">u2"), ("weight", ">u2"), ("learn", ">u4")])
_CASTLING, _EN_PASSANT, _TURN = 768, 772, 780  # where their numbers begin, after the pieces'
_PROMOTIONS = ("", "n", "b", "r", "q", "k", "k", "k")  # the last three make no legal move
_SQUARES = [file + rank for rank in "12345678" for file in "abcdefgh"]


class PolyglotBook(Book):
    def __init__(self, path: Path, game: Game) -> None:
        if game.origin.source != "chess":
            raise InputError(f"{path} is taken for a Polyglot book, and those are of chess only")
        super().__init__(game)
        with os_errors_as(f"cannot read {path}"):
            raw = path.read_bytes()
        wrong_format = "or not a Polyglot book"
        if not raw or len(raw) % _ENTRY.itemsize:
            raise InputError(f"{path} is cut short, {wrong_format}: it has {len(raw)} bytes")
        self._entries = np.frombuffer(raw, _ENTRY)
        keys = self._entries["key"]
        if (keys[1:] < keys[:-1]).any():
            raise InputError(f"{path} is damaged, {wrong_format}: its keys are out of order")

    def _weights(self, state: State) -> Counter[str]:
        assert isinstance(state, CompiledState)
        key, keys = polyglot_key(state), self._entries["key"]
        first, end = bisect.bisect_left(keys, key), bisect.bisect_right(keys, key)
        weights = Counter[str]()
        for _, move, weight, _ in self._entries[first:end].tolist():
            weights[_move_text(move)] += weight
        return weights


def _move_text(move: int) -> str:
    origin, target = move >> 6 & 63, move & 63
    return _SQUARES[origin] + _SQUARES[target] + _PROMOTIONS[move >> 12 & 7]


@functools.cache
def _numbers() -> list[int]:
    _, *rows = _KEYS.read_text("utf-8").splitlines()
    return [int(word, 16) for row in rows for word in row.split()]


def polyglot_key(state: CompiledState) -> int:
    pos = state.record
    indices = [
        64 * (2 * (int(piece) - PAWN) + (int(pos.sides[WHITE]) >> square & 1)) + square
        for square, piece in enumerate(pos.board)
        if piece
    ]
    indices += [_CASTLING + bit for bit in range(4) if pos.castling >> bit & 1]
    indices += [_TURN] if pos.side == WHITE else []
    if passed := pos.en_passant or _passed_square(state):
        indices.append(_EN_PASSANT + int(passed) % 8)
    return functools.reduce(int.__xor__, (_numbers()[index] for index in indices))


def _passed_square(state: CompiledState) -> int:
    """The format counts en passant even if the capture is illegal, which a position forgets."""
    pos, move = state.record, state.last_move
    if move is None or state.game.is_null_move(move):
        return 0
    origin, target = _SQUARES.index(move[:2]), _SQUARES.index(move[2:4])
    if pos.board[target] != PAWN or origin ^ target != 16:
        return 0
    beside = PAWN_ATTACKS[1 - pos.side][target ^ 8] & pos.pieces[PAWN] & pos.sides[pos.side]
    return target ^ 8 if beside else 0
