"""Chess moves as text: UCI's `e2e4`, and standard algebraic notation (SAN), loosely read."""

import functools
import re
from collections.abc import Sequence

from plyforge.errors import AmbiguousMoveError, IllegalMoveError, UnreadableMoveError
from plyforge.games.chess import board
from plyforge.games.chess.board import KING, PAWN, Position
from plyforge.games.chess.fen import PIECE_LETTERS, SQUARE_NAMES
from plyforge.games.chess.movegen import MAX_MOVES, moves
from plyforge.rules import clone, kernel, scratch

NULL_MOVES = ("0000", "--", "Z0")

# Figurines, typesetters' signs, and the Cyrillic letters that look like files, x and O.
_SYMBOLS = str.maketrans("♘♗♖♕♔♞♝♜♛♚×–—−‑асехОо", "NBRQKNBRQKx----acexOo", "♙♟\ufe0e\ufe0f")
MARK = r"[+#!?†‡≠=.,]|\(=\)|\(?e\.? ?p\.?\)?|(?:dbl|dis)\.? ?ch|(?:check)?mate|check|ch"
"""What may follow a move: a check, a mate, an opinion, an offer of a draw, en passant."""
_MARKS = re.compile(rf"(?:{MARK}|\s)+$")
_CASTLING = re.compile(r"[Oo0]-?[Oo0](-?[Oo0])?")
_PROMOTION = r"[=/(]?([NBRQnbrq])?\)?"
_ALGEBRAIC = re.compile(rf"([PNBRQKnrqk])?([a-h])?([1-8])?[-x:]?([a-h][1-8]){_PROMOTION}[x:]?")
_FILE_TAKES_FILE = re.compile(rf"([a-h])[x:]?([a-h]){_PROMOTION}[x:]?")
_FILES = "abcdefgh"
_FILE_BITS, _RANK_BITS = 0o07, 0o70


def _fields(move: int) -> tuple[int, int, int, int]:
    """The piece, the origin, the target and the promotion."""
    piece, promotion = move >> board.PIECE_SHIFT & 7, move >> board.PROMOTION_SHIFT & 7
    return piece, move & 63, move >> board.TARGET_SHIFT & 63, promotion


def move_text(move: int) -> str:
    _, origin, target, promotion = _fields(move)
    letter = PIECE_LETTERS[promotion].lower() if promotion else ""
    return SQUARE_NAMES[origin] + SQUARE_NAMES[target] + letter


def read_move(pos: Position, text: str, legal: Sequence[int]) -> int:
    if not patterns(text):
        raise UnreadableMoveError("write a move like e4, Nf3, O-O, e8=Q or g1f3")
    for mask, bits in patterns(text):
        matches = [move for move in legal if move & mask == bits]
        if len(matches) > 1:
            choices = " or ".join(move_label(pos, move, legal) for move in matches)
            raise AmbiguousMoveError(f"it is ambiguous, and could be {choices}")
        if matches:
            return matches[0]
    raise IllegalMoveError("it is illegal" + (", and the king is in check" if pos.checkers else ""))


@functools.lru_cache(maxsize=16384)
def patterns(text: str) -> list[tuple[int, int]]:
    """The ways to read a text, likeliest first: a move fits if `move & mask == bits`.

    Castling has three: White's, Black's, and either side's in Chess960.
    """
    text = _MARKS.sub("", text[:40].translate(_SYMBOLS))
    if castling := _CASTLING.fullmatch(text):
        wing, file = (board.LONG, "c") if castling[1] else (board.SHORT, "g")
        king_moves = [_pattern(f"Ke{rank}{file}{rank}") for rank in "18"]
        return [*king_moves, (3 << board.WING_SHIFT, wing << board.WING_SHIFT)]
    if capture := _FILE_TAKES_FILE.fullmatch(text):
        origin, target = _FILES.index(capture[1]), _FILES.index(capture[2])
        mask = 7 << board.PIECE_SHIFT | _FILE_BITS << board.TARGET_SHIFT | _FILE_BITS
        bits = PAWN << board.PIECE_SHIFT | target << board.TARGET_SHIFT | origin
        return [_with_promotion(mask, bits, capture[3])] if abs(target - origin) == 1 else []
    readings = [text]
    if text.startswith("b"):
        readings.append("B" + text[1:])
    if text.isupper():
        readings += [text[0] + text[1:].lower(), text.lower()]
    readings = [reading for reading in readings if _ALGEBRAIC.fullmatch(reading)]
    return [*map(_pattern, readings), *(p for r in readings for p in _as_castling(r))]


def _pattern(text: str) -> tuple[int, int]:
    parts = _ALGEBRAIC.fullmatch(text)
    assert parts is not None
    piece, file, rank, target, promotion = parts.groups()
    mask, bits = 63 << board.TARGET_SHIFT, SQUARE_NAMES.index(target) << board.TARGET_SHIFT
    if piece or not (file and rank):
        mask |= 7 << board.PIECE_SHIFT
        bits |= PIECE_LETTERS.index((piece or "P").upper()) << board.PIECE_SHIFT
    if not piece and not file and "x" not in text and ":" not in text:
        file = target[0]  # a pawn's step, and never a capture onto that square
    if file:
        mask, bits = mask | _FILE_BITS, bits | _FILES.index(file)
    if rank:
        mask, bits = mask | _RANK_BITS, bits | 8 * (int(rank) - 1)
    return _with_promotion(mask, bits, promotion)


def _with_promotion(mask: int, bits: int, letter: str | None) -> tuple[int, int]:
    if letter is None:
        return mask, bits
    piece = PIECE_LETTERS.index(letter.upper())
    return mask | 7 << board.PROMOTION_SHIFT, bits | piece << board.PROMOTION_SHIFT


def _as_castling(text: str) -> list[tuple[int, int]]:
    """Castling as the other variant spells it: e1h1 in standard chess, and e1g1 in Chess960."""
    if onto_rook := re.fullmatch(r"(?:K?e([18])[-x:]?|K[x:])([ah])((?(1)\1|[18]))", text):
        _, file, rank = onto_rook.groups()
        mask, bits = _pattern(f"Ke{rank}{'g' if file == 'h' else 'c'}{rank}")
        return [(mask | 3 << board.WING_SHIFT, bits)]
    if onto_square := re.fullmatch(r"K?([a-h]([18]))-?([cg])\2", text):
        wing = board.SHORT if onto_square[3] == "g" else board.LONG
        origin = SQUARE_NAMES.index(onto_square[1])
        return [(3 << board.WING_SHIFT | 63, wing << board.WING_SHIFT | origin)]
    return []


def move_label(pos: Position, move: int, legal: Sequence[int]) -> str:
    piece, origin, target, promotion = _fields(move)
    mark = ("", "+", "#")[_check_or_mate(pos, move)]
    if piece == KING and (abs(target - origin) == 2 or move >> board.WING_SHIFT):
        return ("O-O" if target > origin else "O-O-O") + mark
    if piece == PAWN:
        capture = SQUARE_NAMES[origin][0] + "x" if (origin ^ target) & _FILE_BITS else ""
        promoted = "=" + PIECE_LETTERS[promotion] if promotion else ""
        return capture + SQUARE_NAMES[target] + promoted + mark
    capture = "x" if pos.board[target] else ""
    mover = PIECE_LETTERS[piece] + _disambiguator(move, legal)
    return mover + capture + SQUARE_NAMES[target] + mark


def _disambiguator(move: int, legal: Sequence[int]) -> str:
    """The origin's file, rank or both, as needed when a like piece can reach the same square."""
    differences = [move ^ other for other in legal if 0 < move ^ other < 64]
    name = SQUARE_NAMES[move & 63]
    if not differences:
        return ""
    if all(difference & _FILE_BITS for difference in differences):
        return name[0]
    return name[1] if all(difference & _RANK_BITS for difference in differences) else name


@kernel
def _check_or_mate(pos: Position, move: int) -> int:
    """1 if the move checks, 2 if it mates, otherwise 0."""
    after = clone(pos)
    board.play(after, move)
    if not after.checkers:
        return 0
    return 1 if moves(after, scratch(MAX_MOVES)) else 2
