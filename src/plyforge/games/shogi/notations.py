"""Reading a move in USI, Western or Japanese notation, and saying why an illegal one is so."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Self

from plyforge.core.compiled import CompiledState
from plyforge.games.shogi import board, japanese, western
from plyforge.games.shogi.bitboards import BETWEEN, NO_SQUARE, SQUARE_BB, rank_for
from plyforge.games.shogi.board import Position
from plyforge.games.shogi.pieces import CAN_PROMOTE_AT, CAN_STAY_AT, GOLD, LETTERS, SLIDES, STEPS
from plyforge.games.shogi.sfen import ShogiMove, ShogiSetup
from plyforge.games.shogi.text import SIDES, SQUARE_NAMES, move_text, name_of, setup_of
from plyforge.rules import IllegalMoveError

NOTATIONS = ("auto", "western", "japanese", "usi")
_DECLARATION = "入玉宣言"
_MARKS = "".join(japanese.TURN_MARKS)
# A space does not end `同 歩`, and the mark of a side may start a move without one.
_WRITTEN = re.compile(rf"(?:[{_MARKS}]\s*)?(?:[^\s{_MARKS}]*[同仝]\s*)?[^\s{_MARKS}]+|\S")
_MOVE_NUMBER = re.compile(r"(?<!\S)[0-9]+\.+")


class ShogiState(CompiledState):
    """These notations may refer to the move before, so a position alone cannot read them."""

    __slots__ = ()

    def play_all(self, moves: str | Iterable[str]) -> Self:
        if isinstance(moves, str):
            moves = _WRITTEN.findall(_MOVE_NUMBER.sub(" ", moves))
        return super().play_all(moves)

    def _parse_move(self, text: str) -> int:
        plain = unicodedata.normalize("NFKC", text.strip()[:40]).rstrip("!?")
        if parts := western.MOVE.fullmatch(plain.lower()):
            plain = western.read(self, parts)
        elif plain.lstrip(_MARKS) == _DECLARATION:
            plain = "win"
        elif japanese.MOVE.fullmatch(plain):
            plain = japanese.read(self, plain)
        return _read_usi(self.record, plain, self.legal_codes())

    def label(self, move: str) -> str:
        usi, notation = self.read_move(move), self.game.display.get("notation")
        if usi == "win":
            return _DECLARATION if notation == "japanese" else usi
        if notation == "japanese":
            # A record pads `同　歩` to the width of other moves, but a label is one word.
            return "".join(japanese.without_origin(self, usi).split())
        return usi if notation == "usi" else western.label(self, usi)


def _read_usi(pos: Position, text: str, legal: Sequence[int]) -> int:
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
    if king == NO_SQUARE or rank_for(pos.turn, king) >= 3:
        return "to declare, the king must be in the promotion zone"
    if any(pos.checkers):
        return "a player in check cannot declare"
    pieces, points = board.declaration_counts(pos, pos.turn)
    needed = board.POINTS_TO_DECLARE[pos.turn]
    return (
        f"to declare, {SIDES[pos.turn]} needs {board.PIECES_TO_DECLARE} other pieces in the "
        f"promotion zone and {needed} points, and has {pieces} and {points}"
    )


def _why_no_drop(pos: Position, setup: ShogiSetup, move: ShogiMove) -> str:
    piece = str(move.drop).lower() if pos.turn else str(move.drop)
    if piece not in setup.hands:
        return f"{SIDES[pos.turn]} has no {name_of(piece)} in hand"
    if move.target in setup.board:
        return f"{move.target} is occupied"
    target = SQUARE_NAMES.index(move.target)
    if not CAN_STAY_AT[LETTERS.index(piece)][target]:
        return f"a {name_of(piece)} on {move.target} could never move"
    file = move.target[0]
    if move.drop == "P" and any(s[0] == file and p == piece for s, p in setup.board.items()):
        return f"{SIDES[pos.turn]} already has a pawn on file {file}"
    checkers = [square for square in range(81) if any(SQUARE_BB[square] & pos.checkers)]
    to_king = BETWEEN[pos.kings[pos.turn]]
    blocks = len(checkers) == 1 and any(to_king[checkers[0]] & SQUARE_BB[target])
    return "it leaves the king in check" if checkers and not blocks else "a pawn drop may not mate"


def _why_no_move(pos: Position, setup: ShogiSetup, origin_name: str, move: ShogiMove) -> str:
    letter = setup.board.get(origin_name)
    if letter is None or letter.islower() != pos.turn:
        return f"{SIDES[pos.turn]} has no piece on {origin_name}"
    piece, name = LETTERS.index(letter), name_of(letter)
    origin, target = SQUARE_NAMES.index(origin_name), SQUARE_NAMES.index(move.target)
    if not any((STEPS[piece][origin] | SLIDES[piece][origin]) & SQUARE_BB[target]):
        return f"a {name} cannot move from {origin_name} to {move.target}"
    path = BETWEEN[origin][target]
    if any(path & pos.sides[0] | path & pos.sides[1] | SQUARE_BB[target] & pos.sides[pos.turn]):
        return f"the way of the {name} is blocked"
    if move.promotes and LETTERS.index(letter.upper()) >= GOLD:
        return f"a {name} cannot promote"
    if move.promotes and not CAN_PROMOTE_AT[piece][origin] | CAN_PROMOTE_AT[piece][target]:
        return "a move that promotes must start or end in the farthest three ranks"
    if not move.promotes and not CAN_STAY_AT[piece][target]:
        return f"a {name} must promote on {move.target}"
    return "it leaves the king in check"
