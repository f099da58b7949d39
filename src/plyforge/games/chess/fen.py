"""Chess positions as text: FEN, with X-FEN and Shredder-FEN for Chess960, EPD and diagrams."""

import re

import numpy as np

from plyforge.games.chess.board import Position, finish_setup, is_insufficient_material
from plyforge.games.grid import draw_grid
from plyforge.rules import PositionError, signed

START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
SIDES = ("White", "Black")
PIECE_LETTERS = ".PNBRQK"
SQUARE_NAMES = [file + rank for rank in "12345678" for file in "abcdefgh"]

_LETTERS = np.array([list(PIECE_LETTERS), list(PIECE_LETTERS.lower())], "S1")  # [side][piece]
_STANDARD_ROOKS = {"K": 7, "Q": 0, "k": 63, "q": 56}
_FIGURINES = str.maketrans(".PNBRQKpnbrqk", "·♙♘♗♖♕♔♟♞♝♜♛♚")
_MAX_COUNTER = 10**6
_FIELDS = re.compile(r"(\S+)\s*([^\s;]*)\s*([^\s;]*)\s*([^\s;]*)((?:\s+\d+\b){0,2})(.*)", re.DOTALL)


def read_position(pos: Position, text: str, chess960: bool = False) -> None:
    """Read FEN or EPD. Rights to castle or take en passant that the board denies are dropped.

    The position is one of Chess960 if `chess960` says so, or if its castling rights plainly do.
    """
    fields = _FIELDS.fullmatch(START if text == "startpos" else text)
    if fields is None:
        raise PositionError("it is empty")
    placement, side, castling, en_passant, counters, rest = fields.groups()
    letters = _read_placement(placement)
    if side.lower() not in ("w", "b"):
        raise PositionError(f"the side to move must be w or b, not {side!r}")
    operations = _read_operations(rest)
    defaults = [operations.get("hmvc", "0"), operations.get("fmvn", "1")]
    clock, number = map(_read_counter, counters.split() + defaults[len(counters.split()) :])

    pos._memory[:] = bytes(len(pos._memory))
    pos.board[:] = [PIECE_LETTERS.index(letter) for letter in letters.upper()]
    pos.side = "wb".index(side.lower())
    rooks, pos.chess960 = _read_castling(castling, letters, chess960)
    pos.castling_rooks = signed(sum(1 << rook for rook in rooks))
    pos.clock, pos.ply = clock, 2 * (max(number, 1) - 1) + pos.side
    black = sum(1 << square for square, letter in enumerate(letters) if letter.islower())
    if not finish_setup(pos, signed(black), _read_en_passant(en_passant, letters, pos.side)):
        raise PositionError(f"{SIDES[1 - pos.side]} is in check, but {SIDES[pos.side]} is to move")


def _read_placement(placement: str) -> str:
    """A letter or a dot for each square, from a1."""
    if stray := re.search(r"[^1-8/PNBRQKpnbrqk]", placement):
        raise PositionError(f"{stray[0]!r} is neither a piece nor a number of empty squares")
    ranks = re.sub(r"\d", lambda run: "." * int(run[0]), placement).split("/")[::-1]
    if len(ranks) != 8:
        raise PositionError(f"a board has 8 ranks, not {len(ranks)}")
    for number, rank in enumerate(ranks, 1):
        if len(rank) != 8:
            raise PositionError(f"rank {number} has {len(rank)} squares, not 8")
    letters = "".join(ranks)
    for king, side in zip("Kk", SIDES, strict=True):
        if (kings := letters.count(king)) != 1:
            raise PositionError(f"{side} has {kings} kings" if kings else f"{side} has no king")
    if "p" in (ranks[0] + ranks[7]).lower():
        raise PositionError("a pawn stands on the first or the last rank")
    return letters


def _read_castling(field: str, letters: str, chess960: bool) -> tuple[set[int], bool]:
    """The squares of the rooks that may castle, and whether they do so as in Chess960."""
    if not re.fullmatch(r"-?|[KQkqA-Ha-h]+", field):
        raise PositionError(
            f"castling rights are some of KQkq, the rooks' files, or '-', not {field!r}"
        )
    named = {right: _named_rook(right, letters) for right in field.strip("-")}
    for right, rook in named.items():
        if rook is None and right not in _STANDARD_ROOKS:
            raise PositionError(f"the castling right {right} needs a king and that rook at home")
    rooks = {rook for rook in named.values() if rook is not None}
    kings = {rook: letters.index("K" if rook < 8 else "k") for rook in rooks}
    if len({(king, rook > king) for rook, king in kings.items()}) < len(rooks):
        raise PositionError(f"the castling rights {field} name two rooks on one side of a king")

    standard = {r for r, king in kings.items() if king % 8 == 4 and r in _STANDARD_ROOKS.values()}
    # KQkq is often left standing after a king or rook has moved. That seldom mirrors both sides.
    files = {square % 8 for square in (*rooks, *kings.values())}
    is_mirrored = len(named) == len(rooks) >= 3 and len(files) == 3
    names_files = not named.keys() <= _STANDARD_ROOKS.keys()
    if chess960 or (rooks != standard and (names_files or is_mirrored)):
        return rooks, True
    return standard, False


def _named_rook(right: str, letters: str) -> int | None:
    """K and Q name the outermost rook on that side of the king, and other letters its file."""
    corner, king, rook = (0, "K", "R") if right.isupper() else (56, "k", "r")
    home = letters[corner : corner + 8]
    if king not in home:
        return None
    wings = {"k": range(7, home.index(king), -1), "q": range(home.index(king))}
    files = wings.get(right.lower(), ["abcdefgh".find(right.lower())])
    return next((corner + file for file in files if home[file] == rook), None)


def _read_en_passant(field: str, letters: str, side: int) -> int:
    if field in ("", "-"):
        return 0
    rank = "63"[side]
    if field not in SQUARE_NAMES or field[1] != rank:
        raise PositionError(f"the en passant square must be on rank {rank}, or '-', not {field!r}")
    target = SQUARE_NAMES.index(field)
    has_just_passed = letters[target ^ 8] == "pP"[side] and letters[target] == "."
    return target if has_just_passed else 0


def _read_counter(field: str) -> int:
    if not re.fullmatch(r"[0-9]{1,7}", field) or int(field) > _MAX_COUNTER:
        raise PositionError(f"a move counter must be from 0 to {_MAX_COUNTER}, not {field!r}")
    return int(field)


def _read_operations(text: str) -> dict[str, str]:
    if ";" not in text and not re.match(r"\s*$|\s*(am|bm|dm|id|c\d|hmvc|fmvn)\s", text):
        raise PositionError(f"{text.strip()!r} is neither a move counter nor an EPD operation")
    found = re.findall(r'([A-Za-z]\w*)((?:"[^"]*"|[^;])*)', text)
    return {opcode: operands.strip() for opcode, operands in found}


def _ranks(pos: Position) -> list[str]:
    """The board's ranks from the eighth, a letter or a dot for each square."""
    black = np.unpackbits(np.array([pos.sides[1]], "<i8").view(np.uint8), bitorder="little")
    letters = _LETTERS[black, np.asarray(pos.board)].tobytes().decode()
    return [letters[first : first + 8] for first in range(56, -1, -8)]


def position_text(pos: Position, chess960: bool = False) -> str:
    """FEN that `read_position` reads back with the same `chess960`."""
    placement = "/".join(_ranks(pos))
    for empty in range(8, 0, -1):
        placement = placement.replace("." * empty, str(empty))
    castling = _castling_text(pos, chess960) or "-"
    en_passant = SQUARE_NAMES[pos.en_passant] if pos.en_passant else "-"
    return f"{placement} {'wb'[pos.side]} {castling} {en_passant} {pos.clock} {pos.ply // 2 + 1}"


def _castling_text(pos: Position, chess960: bool) -> str:
    """X-FEN, which names a rook by its file only if another stands outside it.

    Where that would be taken for standard chess it is Shredder-FEN, which names them all so.
    """
    rights = "".join(letter for bit, letter in enumerate("KQkq") if pos.castling >> bit & 1)
    if not pos.chess960:
        return rights
    letters = "".join(reversed(_ranks(pos)))
    rooks = [s for s in (*range(7, -1, -1), *range(63, 55, -1)) if pos.castling_rooks >> s & 1]
    files = "".join("ABCDEFGH"[rook] if rook < 8 else SQUARE_NAMES[rook][0] for rook in rooks)
    x_fen = "".join(
        right if _named_rook(right, letters) == rook else file
        for right, rook, file in zip(rights, rooks, files, strict=True)
    )
    return x_fen if _read_castling(x_fen, letters, chess960)[0] == set(rooks) else files


def draw(pos: Position) -> str:
    return draw_grid([rank.translate(_FIGURINES) for rank in _ranks(pos)], "abcdefgh", "87654321")


def reason(pos: Position, ending: str) -> str:
    if ending == "no-moves":
        return "checkmate" if pos.checkers else "stalemate"
    if ending == "no-progress":
        return "insufficient-material" if is_insufficient_material(pos) else "fifty-moves"
    return ending


def counters(pos: Position) -> tuple[int, bool]:
    """The halfmove clock, and whether castling is still to be written as in Chess960."""
    return pos.clock, bool(pos.chess960 and pos.castling)
