"""Checkers as text: moves such as `9-14` and `9x18x27`, and PDN's FEN, `B:W21-32:B1-12`."""

import re
from collections.abc import Iterator, Sequence

from plyforge.errors import AmbiguousMoveError, IllegalMoveError, PositionError, UnreadableMoveError
from plyforge.games.checkers import board
from plyforge.games.checkers.board import BOTTOM_ROW, DIRECTIONS, PIECES_A_SIDE, TOP_ROW, Position

SIDES = ("Black", "White")

_COLOURS = "BW"
_CROWNING_ROWS = (BOTTOM_ROW, TOP_ROW)
_SQUARES = range(1, 33)
_MOVE = re.compile(r"[0-9]{1,3}(\s*[-–x×:]\s*[0-9]{1,3})+", re.IGNORECASE)
_PIECES = re.compile(r"(K?)([0-9]{1,3})(?:-K?([0-9]{1,3}))?")
_COUNTER = re.compile(r"[HF][0-9]{1,6}")


def path_of(move: int) -> list[int]:
    """The squares that a move starts on, passes through and ends on."""
    bits, route = [board.target_of.function(move)], board.route_of.function(move)
    for hop in range(board.captured_by.function(move).bit_count() - 1):
        bits.append(bits[-1] - 2 * DIRECTIONS[route >> 2 * hop & 3])
    return [board.square_of(bit) for bit in [board.origin_of.function(move), *reversed(bits)]]


def move_text(move: int) -> str:
    return ("x" if board.captured_by.function(move) else "-").join(map(str, path_of(move)))


def read_move(pos: Position, text: str, legal: Sequence[int]) -> int:
    """Either sign joins the squares, and a jump may leave out any but its first and last."""
    if not _MOVE.fullmatch(text):
        raise UnreadableMoveError("a move is written like 9-14, or 9x18x27 for a jump")
    named = [int(number) for number in re.findall("[0-9]+", text)]
    if stray := [square for square in named if square not in _SQUARES]:
        raise UnreadableMoveError(f"the squares are numbered 1 to 32, so there is no {stray[0]}")
    matches = [move for move in legal if path_of(move) == named]
    matches = matches or [move for move in legal if _is_abbreviation(named, path_of(move))]
    if len(matches) > 1:
        raise AmbiguousMoveError(f"it could be {' or '.join(map(move_text, matches))}")
    if not matches:
        choice = " ".join(map(move_text, legal))
        raise IllegalMoveError(f"{_why_illegal(pos, named, legal)}the legal moves are {choice}")
    return matches[0]


def _is_abbreviation(named: list[int], path: list[int]) -> bool:
    passed = iter(path[1:-1])
    same_ends = (named[0], named[-1]) == (path[0], path[-1])
    return same_ends and all(square in passed for square in named[1:-1])


def _why_illegal(pos: Position, named: list[int], legal: Sequence[int]) -> str:
    if not pos.mine & board.squares(named[0]):
        return f"{SIDES[pos.turn]} has no piece on {named[0]}; "
    if any(path_of(move)[: len(named)] == named for move in legal):
        return "a jump must be completed; "
    return "capturing is compulsory; " if board.captured_by.function(legal[0]) else ""


def _squares_in(bitboard: int) -> list[int]:
    return [square for square in _SQUARES if bitboard & board.squares(square)]


def position_text(pos: Position) -> str:
    black, white = (
        ",".join(f"K{n}" if pos.kings & board.squares(n) else str(n) for n in _squares_in(pieces))
        for pieces in board.pieces_by_colour.function(pos)
    )
    return f"{_COLOURS[pos.turn]}:W{white}:B{black}"


def read_position(pos: Position, text: str) -> None:
    """After the pieces may come `:H` and the count of quiet plies, and `:F` and a move number."""
    turn, *fields = "".join(text.upper().split()).strip('"').removesuffix(".").split(":")
    lists = {field[:1]: field[1:] for field in fields[:2]}
    if turn not in tuple(_COLOURS) or set(lists) != set(_COLOURS):
        raise PositionError(
            "a position is the side to move and each side's squares, as in B:W18,K27:B9-12"
        )
    if stray := [field for field in fields[2:] if not _COUNTER.fullmatch(field)]:
        raise PositionError(f"{':' + stray[0]!r} cannot follow the two lists of squares")
    placed, pos.kings = [0, 0], 0
    for side, colour in enumerate(_COLOURS):
        for square, is_king in _read_pieces(lists[colour]):
            if (placed[0] | placed[1]) & board.squares(square):
                raise PositionError(f"there are two pieces on square {square}")
            placed[side] |= board.squares(square)
            pos.kings |= board.squares(square) * is_king
    pos.turn = _COLOURS.index(turn)
    pos.mine, pos.theirs = placed[pos.turn], placed[1 - pos.turn]
    pos.quiet = next((int(field[1:]) for field in fields[2:] if field[0] == "H"), 0)
    _check_playable(pos)


def _read_pieces(listed: str) -> Iterator[tuple[int, bool]]:
    for item in filter(None, listed.split(",")):
        match = _PIECES.fullmatch(item)
        if match is None:
            raise PositionError(f"{item[:20]!r} is not a square such as 18, K27 or 9-12")
        first, last = int(match[2]), int(match[3] or match[2])
        if stray := [square for square in (first, last) if square not in _SQUARES]:
            raise PositionError(f"the squares are numbered 1 to 32, so there is no {stray[0]}")
        if first > last:
            raise PositionError(f"the range {item} runs backwards")
        yield from ((square, bool(match[1])) for square in range(first, last + 1))


def _check_playable(pos: Position) -> None:
    sides = board.pieces_by_colour.function(pos)
    for name, pieces, row in zip(SIDES, sides, _CROWNING_ROWS, strict=True):
        if pieces.bit_count() > PIECES_A_SIDE:
            raise PositionError(
                f"{name} has {pieces.bit_count()} pieces, and a side has at most {PIECES_A_SIDE}"
            )
        if uncrowned := _squares_in(pieces & row & ~pos.kings):
            raise PositionError(
                f"{name}'s man on {uncrowned[0]} would have been crowned: write K{uncrowned[0]}"
            )
    if not pos.theirs:
        raise PositionError(f"{SIDES[1 - pos.turn]} has no pieces, so cannot have moved last")


def draw(pos: Position) -> str:
    """The board, and beside it the numbers of the squares. Capitals are kings."""
    black, white = board.pieces_by_colour.function(pos)

    def mark(square: int) -> str:
        here = board.squares(square)
        letter = "b" if black & here else "w" if white & here else "·"
        return letter.upper() if pos.kings & here else letter

    lines = []
    for row in range(8):
        numbers = _SQUARES[4 * row : 4 * row + 4]
        indent = "" if row % 2 else "  "
        pieces = indent + "   ".join(map(mark, numbers))
        lines.append(f" {pieces:<20}{indent}" + "  ".join(f"{number:>2}" for number in numbers))
    return "\n".join(lines)


def reason(pos: Position, ending: str) -> str:
    if ending == "no-moves":
        return "blocked" if pos.mine else "no-pieces"
    return "forty-moves" if ending == "no-progress" else ending


def counters(pos: Position) -> int:
    return pos.quiet
