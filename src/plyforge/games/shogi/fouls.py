"""Saying which rule an illegal move breaks."""

from collections.abc import Sequence

from plyforge.games.shogi.bitboards import BETWEEN, NOWHERE, ONLY, rank_for
from plyforge.games.shogi.board import (
    PIECES_TO_DECLARE,
    POINTS_TO_DECLARE,
    Position,
    entered,
)
from plyforge.games.shogi.pieces import GOLD, LETTERS, LIVES_AT, PROMOTES_AT, SLIDES, STEPS
from plyforge.games.shogi.sfen import ShogiMove, ShogiSetup
from plyforge.games.shogi.text import SIDES, SQUARE_NAMES, move_text, name_of, setup_of
from plyforge.rules import IllegalMoveError


def read_move(pos: Position, text: str, legal: Sequence[int]) -> int:
    by_text = {move_text(move).lower(): move for move in legal}
    if text.lower() in by_text:
        return by_text[text.lower()]
    if text.lower() == "win":
        raise IllegalMoveError(_why_no_declaration(pos))
    move, setup = ShogiMove.from_usi(text), setup_of(pos)
    if move.origin is None:
        raise IllegalMoveError(_why_no_drop(pos, setup, move))
    raise IllegalMoveError(_why_no_move(pos, setup, move.origin, move))


def _why_no_declaration(pos: Position) -> str:
    king = int(pos.kings[pos.turn])
    if king == NOWHERE or rank_for(pos.turn, king) >= 3:
        return "to declare, the king must be in the promotion zone"
    if any(pos.checkers):
        return "a player in check cannot declare"
    pieces, points = entered(pos, pos.turn)
    return (
        f"to declare, {SIDES[pos.turn]} needs {PIECES_TO_DECLARE} other pieces in the promotion "
        f"zone and {POINTS_TO_DECLARE[pos.turn]} points, and has {pieces} and {points}"
    )


def _why_no_drop(pos: Position, setup: ShogiSetup, move: ShogiMove) -> str:
    piece = str(move.drop).lower() if pos.turn else str(move.drop)
    if piece not in setup.hands:
        return f"{SIDES[pos.turn]} has no {name_of(piece)} in hand"
    if move.target in setup.board:
        return f"{move.target} is occupied"
    target = SQUARE_NAMES.index(move.target)
    if not LIVES_AT[LETTERS.index(piece)][target]:
        return f"a {name_of(piece)} on {move.target} could never move"
    file = move.target[0]
    if move.drop == "P" and any(s[0] == file and p == piece for s, p in setup.board.items()):
        return f"{SIDES[pos.turn]} already has a pawn on file {file}"
    checkers = [square for square in range(81) if any(ONLY[square] & pos.checkers)]
    blocks = len(checkers) == 1 and any(BETWEEN[pos.kings[pos.turn]][checkers[0]] & ONLY[target])
    return "it leaves the king in check" if checkers and not blocks else "a pawn drop may not mate"


def _why_no_move(pos: Position, setup: ShogiSetup, origin_name: str, move: ShogiMove) -> str:
    letter = setup.board.get(origin_name)
    if letter is None or letter.islower() != pos.turn:
        return f"{SIDES[pos.turn]} has no piece on {origin_name}"
    piece, name = LETTERS.index(letter), name_of(letter)
    origin, target = SQUARE_NAMES.index(origin_name), SQUARE_NAMES.index(move.target)
    if not any((STEPS[piece][origin] | SLIDES[piece][origin]) & ONLY[target]):
        return f"a {name} cannot move from {origin_name} to {move.target}"
    way = BETWEEN[origin][target]
    if any(way & pos.sides[0] | (way | ONLY[target]) & pos.sides[pos.turn] | way & pos.sides[1]):
        return f"the way of the {name} is blocked"
    if move.promotes and LETTERS.index(letter.upper()) >= GOLD:
        return f"a {name} cannot promote"
    if move.promotes and not PROMOTES_AT[piece][origin] | PROMOTES_AT[piece][target]:
        return "a move that promotes must start or end in the farthest three ranks"
    if not move.promotes and not LIVES_AT[piece][target]:
        return f"a {name} must promote on {move.target}"
    return "it leaves the king in check"
