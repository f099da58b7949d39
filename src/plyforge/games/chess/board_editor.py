"""Setting up a chess position by hand.

A right is named by a square: that of the rook that may castle, or the target of a capture en
passant. FEN's reader takes any number of pieces, so the counts are checked here.
"""

from collections import Counter

from plyforge.core.board_editor import BoardEditor, Placement
from plyforge.core.board_view import CHESSMEN, Piece
from plyforge.errors import PositionError
from plyforge.games.chess.board import Position
from plyforge.games.chess.fen import PIECE_LETTERS, SIDES, SQUARE_NAMES, read_position

_FILES = "abcdefgh"
_COLOURS = ("white", "black")
_LETTERS = {
    f"{colour} {kind}": letter if colour == "white" else letter.lower()
    for colour in _COLOURS
    for kind, letter in zip(CHESSMEN, PIECE_LETTERS[1:], strict=True)
}
_AT_THE_START = {"knight": 2, "bishop": 2, "rook": 2, "queen": 1}
_PAWNS = 8


def _write(pos: Position, placement: Placement) -> None:
    pieces = placement.pieces
    ranks = ("".join(_LETTERS.get(pieces.get(f + r, ""), "1") for f in _FILES) for r in "87654321")
    rooks = [square for square in placement.rights if square[1] in "18"]
    castling = "".join(rook[0].upper() if rook[1] == "1" else rook[0] for rook in rooks)
    targets = [square for square in placement.rights if square not in rooks]
    if len(targets) > 1:
        raise PositionError("only the pawn that has just moved can be taken en passant")
    fields = "/".join(ranks), "wb"[placement.side], castling or "-", "".join(targets) or "-"
    read_position(pos, " ".join(fields), bool(pos.chess960))
    for colour in _COLOURS:
        _check_numbers(colour, Counter(pieces.values()))
    if (checkers := (int(pos.checkers) % 2**64).bit_count()) > 2:
        raise PositionError(f"{SIDES[pos.side]} is in check from {checkers} pieces at once")


def _check_numbers(colour: str, counts: Counter[str]) -> None:
    side, pawns = colour.capitalize(), counts[f"{colour} pawn"]
    if pawns > _PAWNS:
        raise PositionError(f"{side} has {pawns} pawns, and a side has at most {_PAWNS}")
    extra = {kind: counts[f"{colour} {kind}"] - usual for kind, usual in _AT_THE_START.items()}
    promoted = {kind: count for kind, count in extra.items() if count > 0}
    if pawns + sum(promoted.values()) > _PAWNS:
        listed = " and ".join(f"{counts[f'{colour} {kind}']} {kind}s" for kind in promoted)
        raise PositionError(f"{side} has {listed}, but too few pawns are gone to have promoted")


def _offered_rights(pos: Position, placement: Placement) -> dict[str, str]:
    rights = {}
    for colour, rank in zip(_COLOURS, "18", strict=True):
        home = {file: placement.pieces.get(file + rank) for file in _FILES}
        king_files, rook_files = (_FILES, _FILES) if pos.chess960 else ("e", "ah")
        king = next((file for file in king_files if home[file] == f"{colour} king"), None)
        for file in reversed(rook_files):
            if king is not None and home[file] == f"{colour} rook":
                wing = "kingside" if file > king else "queenside"
                way = f"with the rook on {file}{rank}" if pos.chess960 else wing
                rights[file + rank] = f"{colour.capitalize()} may castle {way}"
    return rights | _en_passant_rights(placement)


def _en_passant_rights(placement: Placement) -> dict[str, str]:
    """The targets behind each pawn that may just have run past one of the mover's."""
    pieces, side = placement.pieces, placement.side
    origin, target, rank = (("7", "6", "5"), ("2", "3", "4"))[side]
    return {
        file + target: f"The pawn on {file}{rank} may be taken en passant"
        for number, file in enumerate(_FILES)
        if pieces.get(file + rank) == f"{_COLOURS[1 - side]} pawn"
        and pieces.keys().isdisjoint([file + origin, file + target])
        and any(
            pieces.get(beside + rank) == f"{_COLOURS[side]} pawn"
            for beside in _FILES[max(number - 1, 0) : number + 2]
        )
    }


def _held_rights(pos: Position) -> list[str]:
    rooks = [name for square, name in enumerate(SQUARE_NAMES) if pos.castling_rooks >> square & 1]
    return [*rooks, SQUARE_NAMES[pos.en_passant]] if pos.en_passant else rooks


BOARD_EDITOR = BoardEditor(
    pieces=[Piece.named(name, _COLOURS.index(name.split()[0])) for name in _LETTERS],
    write=_write,
    offered_rights=_offered_rights,
    held_rights=_held_rights,
)
